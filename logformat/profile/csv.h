#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace warpsight::log {

/// Reads CSV by lines, so that the caller can pass over those that are not part of the table.
class CsvReader {
 public:
  /// Of a header, and of the later lines of a record. A first line has no limit, since it may hold a launch's samples.
  static constexpr std::size_t longest_record = 1 << 20;

  /// `text` must outlive this.
  CsvReader(const std::string& path, std::string_view text) : where{path}, text_(text) {}

  std::optional<std::string_view> next_line();
  /// The fields of the record that starts with the line just read. Where a quoted field holds line breaks, it reads on.
  /// Throws InputError.
  std::vector<std::string> record_from(std::string_view line);
  /// Without the blanks around them, and without quotation marks, even those within a field.
  std::vector<std::string> fields_of(std::string record) const;

  char separator = ',';
  Location where;  ///< Where the latest record starts.

 private:
  std::string_view text_;
  std::uint32_t lines_read_ = 0;
};

}  // namespace warpsight::log
