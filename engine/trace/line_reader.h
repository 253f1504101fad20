#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/units.h"
#include "support/error.h"

namespace warpsight::trace {

inline constexpr Bytes max_line_bytes = 1_MiB;

/// The lines of a text file, plain or compressed by xz, in bounded memory. Throws InputError.
class LineReader {
 public:
  explicit LineReader(const std::string& path);
  ~LineReader();

  /// The next line that is not blank, without white space round it. It is valid until the next call.
  std::optional<std::string_view> next();

  /// Says that the last line meant nothing. A long run of those and of blank ones is refused, or a small xz file could
  /// keep the reader busy for hours.
  void pass_over() { idle_bytes_ = idle_bytes_with_last_; }

  /// Of the line last returned; at the end, of the file's last line.
  const Location& where() const { return where_; }
  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(where_, cause); }

 private:
  class Source;

  /// Returns false if the file has no more.
  bool refill();

  Location where_;
  std::unique_ptr<Source> source_;
  std::string buffer_;
  std::string_view unread_;
  Bytes idle_bytes_ = 0, idle_bytes_with_last_ = 0;
};

}  // namespace warpsight::trace
