#include "engine/trace/command_list.h"

#include <filesystem>
#include <utility>

#include "engine/trace/fields.h"
#include "support/text.h"

namespace warpsight::trace {
namespace {

namespace fs = std::filesystem;

constexpr Bytes largest_copy = 1024_GiB;
constexpr const char* raw_output =
    "this is the tracer's raw output; run Accel-Sim's post-traces-processing on it to get kernelslist.g";

/// ".traceg" for "kernel-1.traceg.xz".
std::string kind_of_file(const fs::path& path) {
  const fs::path name = lowercase(path.filename().string());
  return (name.extension() == ".xz" ? name.stem() : name).extension();
}

bool is_raw_list(const fs::path& path) {
  return path.filename().string().starts_with("kernelslist") && kind_of_file(path).empty();
}

bool is_kernel_file(const fs::path& path) {
  const std::string kind = kind_of_file(path);
  return kind == ".traceg" || kind == ".trace" || kind == ".tracez";
}

LaunchCommand launch_of(const fs::path& path, const Location& named_at) {
  const std::string name = path.filename();
  if (kind_of_file(path) == ".tracez" && path.extension() == ".xz")
    throw InputError(named_at, name + ": a .tracez file is compressed already, and must be unpacked from its .xz");
  if (kind_of_file(path) == ".trace") throw InputError(named_at, name + ": " + raw_output);
  // People compress or unpack a folder of kernels and leave its list as it was.
  const fs::path twin = path.extension() == ".xz" ? path.parent_path() / path.stem() : fs::path(path.string() + ".xz");
  for (const fs::path& candidate : {path, kind_of_file(path) == ".tracez" ? path : twin}) {
    if (std::error_code ignored; fs::is_regular_file(candidate, ignored)) return {candidate};
  }
  throw InputError(named_at, "there is no kernel file " + path.string());
}

}  // namespace

bool is_trace(const std::string& path) {
  std::error_code ignored;
  // A bare name may also be a command on the PATH, so only a folder that holds a list counts.
  if (fs::is_directory(path, ignored)) {
    return path.find('/') != std::string::npos || fs::exists(fs::path(path) / "kernelslist.g", ignored) ||
           fs::exists(fs::path(path) / "kernelslist", ignored);
  }
  return kind_of_file(path) == ".g" || is_kernel_file(path) || is_raw_list(path);
}

CommandList::CommandList(const std::string& path) : reach_(path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    const fs::path list = fs::path(path) / "kernelslist.g";
    if (!fs::exists(list, ignored)) {
      throw InputError({path}, fs::exists(fs::path(path) / "kernelslist", ignored)
                                   ? raw_output
                                   : "a folder can be run only if it holds a trace, and this has no kernelslist.g");
    }
    reach_.require(list, {list});
    lines_.emplace(list);
  } else if (is_kernel_file(path)) {
    only_ = launch_of(path, {});
  } else if (is_raw_list(path)) {
    throw InputError({path}, raw_output);
  } else {
    lines_.emplace(path);
  }
}

std::optional<Command> CommandList::next() {
  if (!lines_) return std::exchange(only_, std::nullopt);
  while (const std::optional<std::string_view> line = lines_->next()) {
    const std::string lower = lowercase(*line);
    if (lower.starts_with("memcpyhtod")) {
      Fields fields{*line, lines_->where(), true};
      fields.word("MemcpyHtoD");
      const CopyCommand copy{fields.hex("the copy's address in hex", never - largest_copy),
                             fields.decimal("the copy's size in bytes, at most 1 TiB", largest_copy)};
      return copy;
    }
    if (lower.starts_with("kernel") || (!lower.starts_with('#') && is_kernel_file(lower))) {
      launched_ = true;
      LaunchCommand launch = launch_of(fs::path(lines_->where().file).parent_path() / *line, lines_->where());
      reach_.require(launch.path, lines_->where());
      return launch;
    }
    lines_->pass_over();
  }
  if (!launched_) throw InputError({lines_->where().file}, "this list names no kernel file, such as kernel-1.traceg");
  return std::nullopt;
}

}  // namespace warpsight::trace
