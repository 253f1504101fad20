#pragma once

#include <optional>
#include <string>
#include <variant>

#include "engine/trace/line_reader.h"
#include "support/reach.h"

namespace warpsight::trace {

struct CopyCommand {
  Address destination = 0;
  Bytes bytes = 0;
};

struct LaunchCommand {
  std::string path;  ///< Of a kernel file that exists.
};

using Command = std::variant<CopyCommand, LaunchCommand>;

/// Whether `path` is meant as a trace, even one in a form that is refused.
bool is_trace(const std::string& path);

/// What the host did, in order: a kernelslist.g, the one in a folder, or one kernel file alone. Throws InputError.
class CommandList {
 public:
  explicit CommandList(const std::string& path);

  std::optional<Command> next();

 private:
  Reach reach_;
  std::optional<LineReader> lines_;
  std::optional<Command> only_;
  bool launched_ = false;
};

}  // namespace warpsight::trace
