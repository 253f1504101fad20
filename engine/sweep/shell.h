#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/sweep/sweep_file.h"

namespace warpsight::sweep {

/// A line from which a POSIX shell gets exactly these words.
std::string shell_line(const Words& words);

std::optional<Path> find_on_path(const std::string& command);

/// What a command prints. Its errors go to ours, and if it fails this throws std::runtime_error.
std::string output_of(const Words& command);

/// Replaces the file at once, so that no reader sees half of it. Throws std::system_error.
void replace_file(const Path& path, std::string_view text);

}  // namespace warpsight::sweep
