#include "engine/sweep/inputs.h"

#include <fmt/core.h>

#include <sstream>

#include "engine/capture/contents.h"
#include "engine/launch/launch_file.h"
#include "engine/trace/command_list.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace warpsight::sweep {
namespace {

constexpr Bytes largest_source = 64_MiB;

void add_with_includes(const Path& source, std::set<Path>& inputs) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source, ignored) || !inputs.insert(std::filesystem::canonical(source)).second)
    return;
  std::istringstream lines{read_text_file(source, largest_source)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t open = line.find('"'), close = line.find('"', open + 1);
    if (trim(line).starts_with('#') && line.find("include") < open && close != std::string::npos) {
      add_with_includes(source.parent_path() / line.substr(open + 1, close - open - 1), inputs);
    }
  }
}

}  // namespace

std::set<Path> inputs_of_target(const Benchmark& benchmark) {
  const Path target = benchmark.command.front();
  std::set<Path> inputs;
  if (!target.is_absolute()) {
    const std::optional<Path> found = target.has_parent_path() ? std::nullopt : find_on_path(target);
    if (!found)
      throw InputError(fmt::format("\"{}\" is neither a file beside this one nor a command", target.string()));
    return {*found};
  }
  if (!std::filesystem::exists(target)) throw InputError("there is no file " + target.string());
  if (capture::is_capture(target)) return {capture::file_in(target)};
  if (target.extension() == ".cu") {
    add_with_includes(target, inputs);
  } else if (target.extension() == ".toml") {
    const launch::LaunchFile file = launch::read_launch_file(target, ".");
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

std::string lines_to_copy_files(const Benchmark& benchmark) {
  std::string lines;
  for (const auto& [name, original] : benchmark.files) {
    const std::string copy = shell_line({"." / name});
    // What a file system can share, it does not copy. The times stay, for programs that compare them.
    lines += fmt::format(
        "rm -rf {0} && mkdir -p {1} && cp -RL --reflink=auto --preserve=timestamps {2} {0} && chmod -R u+w {0} || exit "
        "1\n",
        copy, shell_line({("." / name).parent_path()}), shell_line({original}));
  }
  return lines;
}

std::string lines_to_drop_copies(const Benchmark& benchmark) {
  constexpr const char* link_unchanged = R"(copy=$1; shift; for file; do original=$0${file#"$copy"}; )"
                                         R"(if cmp -s "$file" "$original"; then ln -sf "$original" "$file"; fi; done)";
  std::string lines;
  for (const auto& [name, original] : benchmark.files) {
    const Path copy = "." / name;
    lines += shell_line({"find", copy, "-type", "f", "-exec", "sh", "-c", link_unchanged, original, copy, "{}", "+"});
    lines += " 2>/dev/null\n";
  }
  return lines + "exit 0\n";
}

}  // namespace warpsight::sweep
