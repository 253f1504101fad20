#include "support/output.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "support/error.h"

namespace warpsight {
namespace {

std::string head_of(const std::string& path) {
  std::string head(1024, '\0');
  std::ifstream file{path, std::ios::binary};
  file.read(head.data(), static_cast<std::streamsize>(head.size()));
  head.resize(static_cast<std::size_t>(file.gcount()));
  return head.starts_with("\xEF\xBB\xBF") ? head.substr(3) : head;
}

}  // namespace

FileKind files_starting_with(std::string name, std::vector<std::string> starts) {
  return {std::move(name), [starts = std::move(starts)](const std::string& path) {
            const std::string head = head_of(path);
            return std::ranges::any_of(starts, [&](const std::string& start) { return head.starts_with(start); });
          }};
}

FileKind files_marked_by(std::string name, std::string mark) {
  return {std::move(name),
          [mark = std::move(mark)](const std::string& path) { return head_of(path).find(mark) != std::string::npos; }};
}

void check_output(const std::string& path, const FileKind& kind, const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  const auto refuse = [&](const std::string& why) {
    throw InputError({path}, "this file " + why + ", so it is not replaced; choose another name");
  };
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return;
  if (!fs::is_regular_file(path, ignored) || (fs::file_size(path, ignored) != 0 && !kind.matches(path)))
    refuse("is not " + kind.name);
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, ignored)) refuse("is one of the command's inputs");
  }
  if (access(path.c_str(), W_OK) != 0) refuse("is write-protected");
}

void write_output(const std::string& path, const FileKind& kind, std::string_view contents) {
  check_output(path, kind);
  Draft draft{path};
  draft.write(contents);
  draft.publish();
}

}  // namespace warpsight
