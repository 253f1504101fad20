#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

/// A line from which a POSIX shell gets exactly these words.
std::string shell_line(const std::vector<std::string>& words);

std::optional<std::filesystem::path> find_on_path(const std::string& command);

struct Answer {
  bool succeeded = false;
  std::string text;  ///< What it printed, with its errors.
};

Answer answer_of(const std::vector<std::string>& command);
/// Throws std::runtime_error, with the text, if the command fails.
std::string output_of(const std::vector<std::string>& command);

}  // namespace warpsight
