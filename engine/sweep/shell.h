#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/sweep/sweep_file.h"

namespace warpsight::sweep {

/// A line from which a POSIX shell gets exactly these words.
std::string shell_line(const Words& words);

std::optional<Path> find_on_path(const std::string& command);

struct Answer {
  bool succeeded = false;
  std::string text;  ///< What it printed, with its errors.
};

Answer answer_of(const Words& command);
/// Throws std::runtime_error, with the text, if the command fails.
std::string output_of(const Words& command);

/// Writes a file through a Draft, and throws as that does.
void replace_file(const Path& path, std::string_view text);

}  // namespace warpsight::sweep
