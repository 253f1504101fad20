#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Numbers and tables for people to read.

namespace warpsight::log {

/// "1,234" for a whole or large number, else three digits: "0.704" or "29.4". A dash for NaN.
std::string format_number(double value);
/// "61%" for 0.61.
std::string format_percent(double share);
/// By its unit: "2.14 TB/s", "61%" or "0.704".
std::string format_value(double value, std::string_view unit);
/// With control characters replaced, so that a name in a log cannot command the terminal.
std::string printable(std::string_view text);
/// At most `length` bytes, with dots for what is cut.
std::string shortened(std::string_view text, std::size_t length);
std::vector<std::string_view> trimmed_lines(std::string_view text);
/// Quoted if need be. Text that a spreadsheet would take for a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);
/// Every digit of so many counts, each of which is worth `scale`.
std::string count_field(std::uint64_t count, double scale);

/// "name (mark)", or `name` if there is no mark.
std::string marked(const std::string& name, std::string_view mark);

/// Columns as wide as their widest cell.
class TextTable {
 public:
  /// `alignment` has an 'l' or an 'r' for each column.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void add(std::vector<std::string> cells);
  std::string text(std::string_view indent = "") const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace warpsight::log
