#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "engine/base/units.h"
#include "support/error.h"

namespace warpsight::trace {

/// The start of a user's text, fit for a message.
std::string quoted_excerpt(std::string_view text);

/// The fields of one line, left to right. Each reader is told what it reads, for the InputError that it may throw.
class Fields {
 public:
  /// White space always separates fields; with `punctuated`, so do commas and brackets.
  Fields(std::string_view text, const Location& where, bool punctuated = false)
      : rest_(text), where_(where), punctuated_(punctuated) {
    skip_separators();
  }

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  const Location& where() const { return where_; }

  void skip(std::size_t characters) {
    rest_.remove_prefix(characters);
    skip_separators();
  }

  std::string_view word(const char* what) {
    if (rest_.empty()) refuse(what, {});
    std::size_t length = 1;
    while (length < rest_.size() && !is_separator(rest_[length])) ++length;
    const std::string_view text = rest_.substr(0, length);
    skip(length);
    return text;
  }

  /// With or without 0x.
  std::uint64_t hex(const char* what, std::uint64_t most = never) {
    const std::string_view text = word(what);
    const bool prefixed = text.size() > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    return parse<16>(what, text, prefixed ? 2 : 0, most);
  }

  std::uint64_t decimal(const char* what, std::uint64_t most = never) { return parse<10>(what, word(what), 0, most); }

  /// In two's complement.
  std::uint64_t signed_decimal(const char* what) {
    const std::string_view text = word(what);
    return text[0] == '-' ? 0 - parse<10>(what, text, 1, never) : parse<10>(what, text, 0, never);
  }

  void end() const {
    if (!rest_.empty()) refuse("the end of the line", rest_);
  }

  [[noreturn]] void refuse(const char* what, std::string_view found) const;

 private:
  bool is_separator(char character) const {
    return character == ' ' || character == '\t' ||
           (punctuated_ && (character == ',' || character == '(' || character == ')'));
  }

  void skip_separators() {
    while (!rest_.empty() && is_separator(rest_.front())) rest_.remove_prefix(1);
  }

  template <int base>
  std::uint64_t parse(const char* what, std::string_view text, std::size_t skipped, std::uint64_t most) const {
    std::uint64_t value = 0;
    const auto parsed = std::from_chars(text.data() + skipped, text.data() + text.size(), value, base);
    if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size() || value > most) refuse(what, text);
    return value;
  }

  std::string_view rest_;
  const Location& where_;
  bool punctuated_;
};

/// A line of the form `key = value`.
struct KeyedLine {
  explicit KeyedLine(std::string_view line);

  std::string key;  ///< In lower case; the whole line if it has no `=`.
  std::string_view value;
};

}  // namespace warpsight::trace
