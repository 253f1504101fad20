#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/base/units.h"
#include "support/error.h"

namespace warpsight::trace {

inline constexpr Bytes max_line_bytes = 1_MiB;

/// The lines of a text file, plain or compressed by xz, or of any other source, in bounded memory. Throws InputError.
class LineReader {
 public:
  /// Fills the start of its room, and returns how much of it; 0 only at the end. It is told which line is next.
  using Source = std::function<std::size_t(std::span<char> room, const Location& where)>;

  explicit LineReader(const std::string& path);
  LineReader(std::string name, Source source) : where_{std::move(name)}, source_(std::move(source)) {}

  /// The next line that is not blank, without white space round it. It is valid until the next call.
  std::optional<std::string_view> next();

  /// Says that the last line meant nothing. A long run of those and of blank ones is refused, or a small xz file could
  /// keep the reader busy for hours.
  void pass_over() { idle_bytes_ = idle_bytes_with_last_; }

  /// Of the line last returned; at the end, of the file's last line.
  const Location& where() const { return where_; }
  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(where_, cause); }

 private:
  /// Returns false if the file has no more.
  bool refill();

  Location where_;
  Source source_;
  std::string buffer_;
  std::string_view unread_;
  Bytes idle_bytes_ = 0, idle_bytes_with_last_ = 0;
};

}  // namespace warpsight::trace
