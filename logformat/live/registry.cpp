#include "logformat/live/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "logformat/live/private_folder.h"
#include "logformat/store/codec.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr const char* status_suffix = ".run";
constexpr const char* socket_suffix = ".socket";

struct ListedRun {
  std::string stem;
  RunStatus status;
};

void remove_entry(const std::string& stem) {
  std::remove((stem + status_suffix).c_str());
  std::remove((stem + socket_suffix).c_str());
}

std::optional<RunStatus> read_entry(const std::string& stem) {
  // The run may be rewriting the file, or removing it.
  for (int attempt = 0; attempt < 20; ++attempt) {
    try {
      if (!LiveProbe{stem + status_suffix}.live()) {
        remove_entry(stem);
        return {};
      }
      auto bytes = Decoder{read_file(stem + status_suffix, 1 << 20)}.next<std::string>();
      remove_checksum(bytes);
      return Decoder{bytes}.next<RunStatus>();
    } catch (const InputError&) {
      return {};
    } catch (const StoreError&) {
      wait_for({}, Milliseconds{1});
    }
  }
  return {};
}

std::vector<ListedRun> listed_runs() {
  std::vector<ListedRun> runs;
  for (const auto& file : std::filesystem::directory_iterator{private_folder()}) {
    if (file.path().extension() != status_suffix) continue;
    const std::string stem = std::filesystem::path{file.path()}.replace_extension().string();
    if (std::optional<RunStatus> status = read_entry(stem)) runs.push_back({stem, std::move(*status)});
  }
  // A name starts with the time.
  std::sort(runs.begin(), runs.end(), [](const ListedRun& a, const ListedRun& b) { return a.stem < b.stem; });
  return runs;
}

Socket connect_to_run(const std::string& log) {
  const bool live = LiveProbe{log}.live();
  for (const ListedRun& run : listed_runs()) {
    std::error_code ignored;
    if (!std::filesystem::equivalent(run.status.log, log, ignored)) continue;
    if (Socket channel = Socket::connect(run.stem + socket_suffix)) return channel;
  }
  throw InputError(Location{log}, live ? "its run belongs to another user or machine, or the log has been moved"
                                       : "no run on this machine is writing it; `warpsight ps` lists the live ones");
}

}  // namespace

RunEntry::RunEntry(const RunStatus& status)
    : stem_(fmt::format("{}/{:016x}-{}", private_folder(), std::chrono::system_clock::now().time_since_epoch().count(),
                        process_id())),
      listener_(Socket::listen(stem_ + socket_suffix)) {
  // It gets its name once it is locked, or `ps` would remove it as a dead run's.
  file_.reset(std::fopen(stem_.c_str(), "we"));
  if (file_ == nullptr) {
    const int cause = errno;
    remove_entry(stem_);
    throw std::system_error(cause, std::generic_category(), "cannot write " + stem_);
  }
  lock_.emplace(stem_);
  publish(status);
  std::filesystem::rename(stem_, stem_ + status_suffix);
}

RunEntry::~RunEntry() { remove_entry(stem_); }

void RunEntry::publish(const RunStatus& status) {
  std::string bytes = encode(status);
  add_checksum(bytes);
  bytes = encode(bytes);
  // If this fails, `ps` shows an older status, which is no reason to stop the run.
  std::rewind(file_.get());
  std::fwrite(bytes.data(), 1, bytes.size(), file_.get());
  std::fflush(file_.get());
}

std::vector<RunStatus> list_local_runs() {
  std::vector<RunStatus> runs;
  for (ListedRun& run : listed_runs()) {
    // An entry is made just before its log.
    std::error_code ignored;
    if (std::filesystem::exists(run.status.log, ignored)) runs.push_back(std::move(run.status));
  }
  return runs;
}

std::string send_local_control(const std::string& log, const std::string& command) {
  if (command.size() >= longest_request || command.find('\n') != std::string::npos) {
    throw InputError("a command is one line of less than 8,192 characters");
  }
  const Socket run = connect_to_run(log);
  std::string answer;
  for (bool open = run.send(command + '\n'); open && !answer.ends_with('\n');) open = run.receive(answer);
  if (!answer.ends_with('\n')) throw std::runtime_error(log + ": the run ended without an answer");
  std::string words{trim(std::string_view{answer}.substr(std::min(answer_done.size(), answer.size())))};
  if (!answer.starts_with(answer_done)) throw InputError(words);
  return words;
}

}  // namespace warpsight::log
