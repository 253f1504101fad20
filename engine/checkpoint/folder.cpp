#include "engine/checkpoint/folder.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace warpsight::checkpoint {

namespace fs = std::filesystem;

void Checkpoint::serialize(Archive& archive) {
  archive(origin.command, origin.directory, origin.setup, folder_number, cycle, launches, calls, journal_bytes,
          journal_pages, log_mark, device);
  memory.resize(archive.exchange(memory.size()));
  for (pack::MemoryImage& image : memory) archive(image.begin, image.end, image.chunks);
}

InputError refusal(const std::string& log_path, std::string_view cause) {
  return {{log_path}, fmt::format("the run cannot be resumed, and its log is unchanged: {}", cause)};
}

std::uint64_t Folder::number() const {
  struct stat status = {};
  return stat(path_.c_str(), &status) == 0 && status.st_uid == geteuid() ? status.st_ino : 0;
}

bool Folder::is_own(const Checkpoint& checkpoint) const {
  return checkpoint.folder_number != 0 && checkpoint.folder_number == number();
}

void Folder::check_free() const {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path_, error))) return;
  const auto is_ours = [&](const std::string& file, const pack::Kind& kind) {
    return !fs::exists(file, error) || fs::is_empty(file, error) || pack::is_pack(file, kind);
  };
  if (!fs::is_directory(path_, error) || !is_ours(state(), state_kind) || !is_ours(next_state(), state_kind) ||
      !is_ours(journal(), journal_kind)) {
    throw InputError({path_}, "checkpoints go here, but something else is in the way; choose another -o");
  }
}

void Folder::create() {
  if (fs::create_directory(path_)) {
    const auto mode = static_cast<unsigned>(fs::status(log_).permissions()) & 0666;
    std::error_code unsupported;
    fs::permissions(path_, static_cast<fs::perms>(0700 | mode | (mode & 0444) >> 2), unsupported);
  }
  if (!lock_) lock();
  for (const std::string& file : {state(), next_state(), journal()}) fs::remove(file);
}

void Folder::lock() {
  lock_ = Descriptor::open(path_, O_RDONLY | O_DIRECTORY);
  // Some cluster file systems have no locks, which is no reason to refuse.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw InputError({log_}, "another run is using this log and its checkpoint");
}

Checkpoint Folder::open(const std::string& build) {
  if (std::error_code ignored; !fs::exists(state(), ignored))
    throw refusal(log_, fmt::format("it has no checkpoint in {}; --checkpoint-every makes them", path_.string()));
  lock();
  Checkpoint checkpoint;
  std::string index;
  try {
    index = pack::Reader{state(), state_kind}.index();
  } catch (const InputError& error) {
    throw refusal(log_, error.what());
  }
  if (!index.starts_with(build)) throw refusal(log_, "another build of Warpsight made its checkpoint");
  Archive archive{std::string_view{index}.substr(build.size())};
  archive(checkpoint);
  checkpoint.origin.build = build;
  return checkpoint;
}

void Folder::remove() const {
  std::error_code ignored;
  if (pack::is_pack(journal(), journal_kind)) fs::remove(journal(), ignored);
  if (pack::is_pack(next_state(), state_kind)) fs::remove(next_state(), ignored);
  if (!pack::is_pack(state(), state_kind)) return;
  for (const std::string& file : {state(), cycle(), path_.string()}) fs::remove(file, ignored);
}

}  // namespace warpsight::checkpoint
