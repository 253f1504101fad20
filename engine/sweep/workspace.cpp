#include "engine/sweep/workspace.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <utility>

#include "engine/base/units.h"
#include "engine/sweep/fingerprint.h"
#include "engine/sweep/index.h"
#include "engine/sweep/inputs.h"
#include "support/draft.h"
#include "support/files.h"
#include "support/output.h"
#include "support/process.h"
#include "support/reach.h"

namespace warpsight::sweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* fingerprint_file = ".warpsight/fingerprint";

/// Empty if the file is missing.
std::string first_word_in(const Path& path) {
  std::string word;
  std::ifstream{path} >> word;
  return word;
}

Path client_libraries(const Path& simulator) { return simulator.parent_path().parent_path() / "lib/warpsight"; }

std::string fingerprint_of_build(const Path& simulator) {
  return fingerprint_of_text(fingerprint_of_contents(simulator) + fingerprint_of_files(client_libraries(simulator)));
}

SlurmTask job_in(const Path& point_folder) {
  const Path file = point_folder / Workspace::job_file;
  SlurmTask job;
  std::ifstream{file} >> job.id >> job.cluster;
  // A group may share a sweep, and whoever submitted a point made this file.
  struct stat status = {};
  job.user = stat(file.c_str(), &status) == 0 ? status.st_uid : getuid();
  return job;
}

bool is_own_file(const Path& name, const Point& point) {
  return name == Workspace::script || name == Workspace::errors || name == "stdout.txt" ||
         name == point.log().filename();
}

Path checkpoint_name(const Point& point) { return point.log().filename().concat(".checkpoint"); }

/// For a folder that has just been emptied.
void write_new_file(const Path& path, std::string_view text) {
  std::ofstream file{path, std::ios::binary};
  file << text;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

Workspace::Workspace(const Path& folder, Path simulator, const SweepFile& sweep, const std::vector<Point>& points)
    : folder_(fs::absolute(folder)),
      simulator_(std::move(simulator)),
      options_(sweep.options),
      plugins_(sweep.plugins) {
  for (const std::string& place : allowed_paths()) options_.push_back("--allow=" + place);
  std::error_code error;
  const std::pair<const char*, FileKind> tables[] = {
      {"results.csv", files_starting_with("a sweep's table", {"benchmark,", "\"benchmark\",", "benchmark;"})},
      {index_file, {"a sweep's list of points", [](const std::string& path) {
                      return files_marked_by("", "\"benchmark\"").matches(path) || first_word_in(path) == "[]";
                    }}}};
  for (const auto& [name, kind] : tables) {
    const Path table = folder / name;
    if (fs::exists(table, error) && !fs::exists(own_folder(), error))
      throw InputError({table}, "no sweep wrote this, so it is not replaced; choose another -o");
    check_output(table, kind);
    // A link may lead to a table that is kept elsewhere, but it makes no new file there.
    if (fs::is_symlink(table, error) && (!fs::exists(table, error) || fs::is_empty(table, error)))
      Reach{folder_}.require(table, {table});
  }
  if (fs::is_directory(folder_, error)) check_links(points);
  check_inputs(sweep, points);
  fs::create_directories(own_folder(), error);
  if (error) throw InputError({folder}, "cannot be used as a folder: " + error.message());
  build_ = fingerprint_of_build(simulator_);
  lock_ = Descriptor::open(own_folder() / "lock", O_RDWR | O_CREAT, 0666);
  // Some cluster file systems have no locks, which is no reason to refuse.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError({folder}, "another `warpsight sweep` is using this folder");
  }
}

/// The folder may be someone else's, and a sweep removes and writes much in it.
void Workspace::check_links(const std::vector<Point>& points) const {
  const Reach reach{folder_};
  const auto check = [&](const Path& path) {
    if (std::error_code ignored; fs::is_symlink(path, ignored)) reach.require(path, {path});
  };
  for (const char* name : {"", "/lock", "/builds", "/slurm", "/slurm/array.sh"}) check(own_folder().string() + name);
  for (const Point& point : points) {
    const Path folder = folder_of(point);
    for (const Path& path : {folder.parent_path(), folder, folder / ".warpsight", folder / fingerprint_file,
                             folder / job_file, folder / exit_file, folder / errors, folder_ / point.log()}) {
      check(path);
    }
  }
}

void Workspace::check_inputs(const SweepFile& sweep, const std::vector<Point>& points) const {
  std::set<Path> replaced{real_path(folder_ / "results.csv"), real_path(folder_ / index_file), real_path(own_folder())};
  for (const Point& point : points) replaced.insert(real_path(folder_of(point)));
  const auto check = [&](const Path& input, const Location& where) {
    for (Path outer = real_path(input); outer.has_relative_path(); outer = outer.parent_path()) {
      if (!replaced.contains(outer)) continue;
      throw InputError(where, fmt::format("the sweep reads {}, and would replace it; move it, or choose another -o",
                                          input.string()));
    }
  };
  check(sweep.path, {sweep.path});
  for (const std::string& plugin : sweep.plugin_files) check(plugin, {sweep.path});
  for (const MachineEntry& machine : sweep.machines) {
    for (const std::string& gpu : machine.gpus) check(gpu, machine.where);
  }
  for (const Axis& axis : sweep.axes) {
    for (const std::string& value : axis.key == "gpu" ? axis.values : Words{})
      check(sweep.gpu_source(value), axis.where);
  }
  for (const Benchmark& benchmark : sweep.benchmarks) {
    std::set<Path> inputs;
    try {
      inputs = inputs_of_target(benchmark);
    } catch (const InputError&) {
      inputs = {benchmark.command.front()};  // Its points fail alone.
    }
    if (!benchmark.input.empty()) inputs.insert(benchmark.input);
    for (const auto& file : benchmark.files) {
      inputs.insert(file.second);
      if (!lies_in(real_path(folder_), real_path(file.second))) continue;
      throw InputError(
          benchmark.where,
          fmt::format("the results would lie in {}, which is in `files`; choose another -o", file.second.string()));
    }
    for (const Path& input : inputs) check(input, benchmark.where);
  }
}

FolderState Workspace::progress(const Point& point) const {
  const Path folder = folder_of(point);
  FolderState progress{.current = first_word_in(folder / fingerprint_file) == point.fingerprint + build_,
                       .job = job_in(folder)};
  if (int status = 0; std::ifstream{folder / exit_file} >> status) progress.exit_status = status;
  return progress;
}

std::vector<SlurmTask> Workspace::all_jobs() const {
  std::vector<SlurmTask> jobs;
  std::error_code ignored;
  for (const fs::directory_entry& benchmark : fs::directory_iterator(folder_, ignored)) {
    for (const fs::directory_entry& point : fs::directory_iterator(benchmark, ignored)) {
      if (SlurmTask job = job_in(point); !job.id.empty()) jobs.push_back(std::move(job));
    }
  }
  return jobs;
}

Path Workspace::kept_simulator() {
  const Path kept = own_folder() / "builds" / build_;
  // It is going to be run, so its name is not taken on trust.
  build_is_kept_ = build_is_kept_ || (!fs::is_symlink(kept) && fs::is_regular_file(kept / "bin/warpsight") &&
                                      fingerprint_of_build(kept / "bin/warpsight") == build_);
  if (!std::exchange(build_is_kept_, true)) {
    fs::remove_all(kept);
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

Path Workspace::kept_plugin(const plugins::Plugin& plugin) {
  Path kept = own_folder() / "builds" / build_ / "plugins" / plugin.hash / Path{plugin.name}.replace_extension(".so");
  Reach{folder_}.require(kept, {kept});
  if (fs::is_regular_file(kept) && fingerprint_of_contents(kept) == plugin.hash) return kept;
  const std::string library = read_file(plugin.library, std::numeric_limits<Bytes>::max());
  if (fingerprint_of_text(library) != plugin.hash)
    throw InputError({plugin.library}, "this plug-in has changed since the sweep began; run the sweep again");
  fs::create_directories(kept.parent_path());
  replace_file(kept, library);
  return kept;
}

std::vector<Path> Workspace::old_builds() const {
  std::vector<Path> builds;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(own_folder() / "builds", ignored)) {
    if (entry.path().filename() != build_) builds.push_back(entry);
  }
  return builds;
}

void Workspace::set_up(const Point& point, const std::string& ticket) {
  const Path folder = folder_of(point);
  const Benchmark& benchmark = *point.benchmark;
  if (std::error_code error;
      !fs::exists(folder / ".warpsight", error) &&
      ((fs::exists(folder, error) && !fs::is_empty(folder)) || fs::is_regular_file(folder.parent_path()))) {
    throw InputError({folder}, "something that no sweep made is in the way; choose another -o");
  }
  for (const auto& file : benchmark.files) {
    const Path top = *file.first.begin();
    if (top == ".warpsight" || is_own_file(top, point)) {
      throw InputError(benchmark.where,
                       fmt::format("a point has a {} of its own, so that cannot be in `files`", top.string()));
    }
  }
  // Status 2 is that of a run that was refused, which would be again.
  const FolderState before = progress(point);
  const bool resumes = before.current && before.exit_status != 2 && before.exit_status != 0 &&
                       fs::exists(folder / checkpoint_name(point) / "state") && fs::exists(folder_ / point.log());
  // The folder itself stays, with its permissions and any link to it, and so does its mark until the last.
  fs::create_directories(folder / ".warpsight");
  fs::remove(folder / fingerprint_file);
  std::map<Path, fs::perms> permissions;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const Path name = entry.path().filename();
    if (name == ".warpsight" || (resumes && (name == point.log().filename() || name == checkpoint_name(point))))
      continue;
    if (entry.is_regular_file() && is_own_file(name, point)) permissions[entry] = entry.status().permissions();
    fs::remove_all(entry);
  }
  // What the user has made private stays so.
  for (const auto& [file, mode] : permissions) {
    write_new_file(file, "");
    fs::permissions(file, mode | fs::perms::owner_write);
  }
  fs::remove_all(folder / ".warpsight");
  fs::create_directories(folder / ".warpsight/gpu");

  // The settings are written out whole, so that a queued point does not follow later edits of a GPU file.
  const Path gpu = Path(".warpsight/gpu") / (point.variant->gpu_name + ".toml");
  write_new_file(folder / gpu, point.variant->gpu_toml);
  const Path simulator = kept_simulator().lexically_relative(folder);  // First, as it makes the plug-ins' folder anew.
  Words command{"-o", point.log().filename(), "--gpu", gpu};
  for (const plugins::Plugin& plugin : plugins_)
    command.insert(command.end(), {"--plugin", kept_plugin(plugin).lexically_relative(folder)});
  // Points that run at once must not write one file.
  if (benchmark.command.front().ends_with(".toml")) command.insert(command.end(), {"--save-to", "."});
  command.insert(command.end(), point.variant->options.begin(), point.variant->options.end());
  command.insert(command.end(), options_.begin(), options_.end());
  command.insert(command.end(), benchmark.command.begin(), benchmark.command.end());
  std::string text = "#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit 1\n";
  text += fmt::format("exec >stdout.txt 2>{}\n", errors) + lines_to_copy_files(benchmark);
  for (const std::string& variable : benchmark.environment) text += "export " + shell_line({variable}) + '\n';
  text += fmt::format("set --\n[ ! -e {} ] || set -- {}\n", shell_line({checkpoint_name(point) / "state"}),
                      shell_line({"--resume", point.log().filename()}));
  text += fmt::format("exec {} run \"$@\" {} <{}\n", shell_line({simulator}), shell_line(command),
                      shell_line({benchmark.input.empty() ? "/dev/null" : benchmark.input}));
  write_new_file(folder / script, text);
  if (!benchmark.files.empty())
    write_new_file(folder / tidy_script, "cd \"$(dirname \"$0\")/..\" || exit 0\n" + lines_to_drop_copies(benchmark));
  if (!ticket.empty()) write_new_file(folder / ticket_file, ticket);
  write_new_file(folder / fingerprint_file, point.fingerprint + build_);
}

void Workspace::record_exit(const Point& point, int status) const {
  if (status == 0) fs::remove_all(folder_of(point) / checkpoint_name(point));
  if (!point.benchmark->files.empty()) answer_of({"sh", folder_of(point) / tidy_script});
  write_new_file(folder_of(point) / exit_file, std::to_string(status));
}

void Workspace::record_job(const Point& point, const SlurmTask& job) const {
  write_new_file(folder_of(point) / job_file, job.id + ' ' + job.cluster);
}

}  // namespace warpsight::sweep
