#include "engine/sweep/fingerprint.h"

#include <fmt/core.h>

#include <limits>
#include <set>
#include <sstream>

#include "engine/launch/launch_file.h"
#include "engine/sweep/shell.h"
#include "engine/trace/command_list.h"
#include "support/files.h"
#include "support/text.h"

namespace warpsight::sweep {
namespace {

/// A larger file is known by its size and time, since reading a whole data set would hold up each resumption.
constexpr Bytes largest_read = 64_MiB;

void add_with_includes(const Path& source, std::set<Path>& inputs) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source, ignored) || !inputs.insert(std::filesystem::canonical(source)).second)
    return;
  std::istringstream lines{read_text_file(source, largest_read)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t open = line.find('"'), close = line.find('"', open + 1);
    if (trim(line).starts_with('#') && line.find("include") < open && close != std::string::npos) {
      add_with_includes(source.parent_path() / line.substr(open + 1, close - open - 1), inputs);
    }
  }
}

std::set<Path> inputs_of_target(const Benchmark& benchmark) {
  const Path target = benchmark.command.front();
  std::set<Path> inputs;
  if (!target.is_absolute()) {
    const std::optional<Path> found = find_on_path(target);
    if (!found)
      throw InputError(fmt::format("\"{}\" is neither a file beside this one nor a command", target.string()));
    return {*found};
  }
  if (!std::filesystem::exists(target)) throw InputError("there is no file " + target.string());
  if (target.extension() == ".cu") {
    add_with_includes(target, inputs);
  } else if (target.extension() == ".toml") {
    const launch::LaunchFile file = launch::read_launch_file(target);
    inputs.insert(file.ptx.begin(), file.ptx.end());
    for (const launch::BufferEntry& buffer : file.buffers) {
      if (!buffer.load.empty()) inputs.insert(buffer.load);
    }
  } else if (trace::is_trace(target)) {
    trace::CommandList commands{target};
    while (const std::optional<trace::Command> command = commands.next()) {
      if (const auto* kernel = std::get_if<trace::LaunchCommand>(&*command)) inputs.insert(kernel->path);
    }
  }
  inputs.insert(std::filesystem::is_directory(target) ? target / "kernelslist.g" : target);
  return inputs;
}

}  // namespace

std::string fingerprint_of_text(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

std::string fingerprint_of_contents(const Path& file) {
  return fingerprint_of_text(read_file(file, std::numeric_limits<Bytes>::max()));
}

std::string fingerprint_of_files(const Path& path) {
  namespace fs = std::filesystem;
  if (fs::is_directory(path)) {
    std::set<std::string> members;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (entry.is_regular_file())
        members.insert(entry.path().lexically_relative(path).string() + fingerprint_of_files(entry));
    }
    return fingerprint_of_text(join(Words(members.begin(), members.end())));
  }
  if (!fs::is_regular_file(path)) return "";
  if (fs::file_size(path) <= largest_read) return fingerprint_of_contents(path);
  return fingerprint_of_text(
      fmt::format("{} {}", fs::file_size(path), fs::last_write_time(path).time_since_epoch().count()));
}

std::string fingerprint_of(const Benchmark& benchmark) {
  // Paths are left out, so that a sweep can be moved with its results.
  Words parts = benchmark.command;
  parts.front() = Path(parts.front()).filename();
  parts.insert(parts.end(), benchmark.environment.begin(), benchmark.environment.end());
  for (const Path& input : inputs_of_target(benchmark)) parts.push_back(fingerprint_of_files(input));
  for (const auto& file : benchmark.files) parts.push_back(file.first.string() + fingerprint_of_files(file.second));
  parts.push_back(fingerprint_of_files(benchmark.input));
  return fingerprint_of_text(shell_line(parts));
}

}  // namespace warpsight::sweep
