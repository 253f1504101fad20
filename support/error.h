#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace warpsight {

/// A place in something that the user gave us: a file, or an option such as `--set l2.size=1`.
struct Location {
  std::string file;
  std::uint32_t line = 0;  ///< From 1; 0 if the whole file is meant.

  std::string text() const { return line == 0 ? file : file + ':' + std::to_string(line); }
};

/// Bad usage or input. The program prints `what()` and exits with status 2; any other exception gives status 1.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const Location& where, const std::string& cause)
      : std::runtime_error(where.file.empty() ? cause : where.text() + ": " + cause) {}
};

}  // namespace warpsight
