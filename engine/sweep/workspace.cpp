#include "engine/sweep/workspace.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "engine/sweep/fingerprint.h"
#include "engine/sweep/index.h"
#include "engine/sweep/shell.h"

namespace warpsight::sweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* fingerprint_file = ".warpsight/fingerprint";
constexpr const char* job_file = ".warpsight/job";

/// Empty if the file is missing.
std::string first_word_in(const Path& path) {
  std::string word;
  std::ifstream{path} >> word;
  return word;
}

Path client_libraries(const Path& simulator) { return simulator.parent_path().parent_path() / "lib/warpsight"; }

}  // namespace

Workspace::Workspace(const Path& folder, Path simulator, Words options)
    : folder_(fs::absolute(folder)), simulator_(std::move(simulator)), options_(std::move(options)) {
  std::error_code error;
  for (const char* name : {"results.csv", index_file}) {
    if (fs::exists(folder_ / name, error) && !fs::exists(own_folder(), error)) {
      throw InputError({folder / name}, "no sweep wrote this, so it is not replaced; choose another -o");
    }
  }
  fs::create_directories(own_folder(), error);
  if (error) throw InputError({folder}, "cannot be used as a folder: " + error.message());
  build_ =
      fingerprint_of_text(fingerprint_of_contents(simulator_) + fingerprint_of_files(client_libraries(simulator_)));
  lock_ = open((own_folder() / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  // Some cluster file systems have no locks, which is no reason to refuse.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw InputError({folder}, "another `warpsight sweep` is using this folder");
  }
}

Workspace::~Workspace() { close(lock_); }

Progress Workspace::progress(const Point& point) const {
  const Path folder = folder_of(point);
  Progress progress{.current = first_word_in(folder / fingerprint_file) == point.fingerprint + build_,
                    .job = first_word_in(folder / job_file)};
  if (int status = 0; std::ifstream{folder / exit_file} >> status) progress.exit_status = status;
  return progress;
}

Path Workspace::kept_simulator() const {
  const Path kept = own_folder() / "builds" / build_;
  if (!fs::exists(kept)) {
    const Path draft = kept.string() + ".new";
    fs::remove_all(draft);
    fs::create_directories(draft / "bin");
    fs::create_directories(draft / "lib");
    fs::copy_file(simulator_, draft / "bin/warpsight");
    if (fs::exists(client_libraries(simulator_))) {
      fs::copy(client_libraries(simulator_), draft / "lib/warpsight",
               fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
    fs::rename(draft, kept);
  }
  return kept / "bin/warpsight";
}

void Workspace::drop_old_builds() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(own_folder() / "builds", ignored)) {
    if (entry.path().filename() != build_) fs::remove_all(entry, ignored);
  }
}

void Workspace::set_up(const Point& point) {
  const Path folder = folder_of(point);
  const Benchmark& benchmark = *point.benchmark;
  if (std::error_code error;
      !fs::exists(folder / ".warpsight", error) &&
      ((fs::exists(folder, error) && !fs::is_empty(folder)) || fs::is_regular_file(folder.parent_path()))) {
    throw InputError({folder}, "something that no sweep made is in the way; choose another -o");
  }
  fs::remove_all(folder);
  fs::create_directories(folder / ".warpsight/gpu");

  // The settings are written out whole, so that a queued point does not follow later edits of a GPU file.
  const Path gpu = Path(".warpsight/gpu") / (point.variant->gpu_name + ".toml");
  replace_file(folder / gpu, point.variant->gpu_toml);
  Words command{kept_simulator().lexically_relative(folder), "run", "-o", point.log().filename(), "--gpu", gpu};
  // Points that run at once must not write one file.
  if (benchmark.command.front().ends_with(".toml")) command.insert(command.end(), {"--save-to", "."});
  command.insert(command.end(), options_.begin(), options_.end());
  command.insert(command.end(), benchmark.command.begin(), benchmark.command.end());
  std::string text = "#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit 1\n";
  for (const std::string& variable : benchmark.environment) text += "export " + shell_line({variable}) + '\n';
  text += fmt::format("exec {} >stdout.txt 2>{} <{}\n", shell_line(command), errors,
                      shell_line({benchmark.input.empty() ? "/dev/null" : benchmark.input}));
  replace_file(folder / script, text);

  for (const auto& file : benchmark.files) {
    const Path top = *file.first.begin();
    if (top == script || top == errors || top == "stdout.txt" || top == ".warpsight" || top == point.log().filename()) {
      throw InputError(benchmark.where,
                       fmt::format("a point has a {} of its own, so that cannot be in `files`", top.string()));
    }
    fs::create_directories((folder / file.first).parent_path());
    fs::create_symlink(file.second, folder / file.first);
  }
  replace_file(folder / fingerprint_file, point.fingerprint + build_);
}

void Workspace::record_exit(const Point& point, int status) const {
  replace_file(folder_of(point) / exit_file, std::to_string(status));
}

void Workspace::record_job(const Point& point, const std::string& job) const {
  replace_file(folder_of(point) / job_file, job);
}

}  // namespace warpsight::sweep
