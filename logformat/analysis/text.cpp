#include "logformat/analysis/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace warpsight::log {
namespace {

std::string with_prefix(double value, std::string_view unit) {
  std::size_t power = 0;
  for (; std::abs(value) >= 999.5 && power < 5; ++power) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, power == 0 ? "" : std::string_view{" kMGTP"}.substr(power, 1), unit);
}

std::string with_small_prefix(double value, std::string_view unit) {
  std::size_t power = 0;
  for (; value != 0 && std::abs(value) < 0.9995 && power < 5; ++power) value *= 1000;
  return power == 0 ? with_prefix(value, unit) : fmt::format("{:.3g} {}{}", value, " munpf"[power], unit);
}

}  // namespace

std::string format_number(double value) {
  if (!std::isfinite(value)) return "-";
  const double size = std::abs(value);
  if (size >= 1e19 || (size < 999.5 && size != std::floor(size))) return fmt::format("{:.3g}", value);
  return (value < 0 ? "-" : "") + format_count(static_cast<std::uint64_t>(std::round(size)));
}

std::string format_percent(double share) { return std::isfinite(share) ? fmt::format("{:.0f}%", share * 100) : "-"; }

std::string format_value(double value, std::string_view unit) {
  if (!std::isfinite(value)) return "-";
  if (unit == "B/s" || unit == "FLOP/s") return with_prefix(value, unit);
  if (unit == "J" || unit == "J s") return with_small_prefix(value, unit);
  if (unit == "W") return format_number(value) + " W";
  return unit == "share" || unit == "fraction" ? format_percent(value) : format_number(value);
}

std::string printable(std::string_view text) {
  std::string shown{text};
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return shown;
}

std::string shortened(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string{text};
  std::size_t kept = length - 3;
  while (kept > 0 && (text[kept] & 0xc0) == 0x80) --kept;  // Not within a character of UTF-8.
  return std::string{text.substr(0, kept)} + "...";
}

std::vector<std::string_view> trimmed_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    lines.push_back(trim(text.substr(start, end - start)));
  }
  return lines;
}

std::string csv_field(std::string_view text) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

std::string count_field(std::uint64_t count, double scale) {
  return scale == 1 ? std::to_string(count) : fmt::format("{:.15g}", static_cast<double>(count) * scale);
}

std::string marked(const std::string& name, std::string_view mark) {
  return mark.empty() ? name : fmt::format("{} ({})", name, mark);
}

void TextTable::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(alignment_.size());
  rows_.push_back(std::move(cells));
}

std::string TextTable::text(std::string_view indent) const {
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string lines;
  for (const auto& row : rows_) {
    lines += indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - row[column].size(), ' ');
      lines += (alignment_[column] == 'l' ? row[column] + padding : padding + row[column]) + "  ";
    }
    lines.erase(lines.find_last_not_of(' ') + 1);
    lines += '\n';
  }
  return lines;
}

}  // namespace warpsight::log
