#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpsight::log {

/// Writes JSON in the order that it is given, with no tree in memory: a report can have millions of values.
class JsonWriter {
 public:
  /// Values nested deeper than `line_depth` share their parent's line.
  explicit JsonWriter(std::size_t line_depth) : line_depth_(line_depth) {}

  JsonWriter& key(std::string_view name);
  void begin_object() { open('{', '}'); }
  void begin_array() { open('[', ']'); }
  void end();

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view{text}); }
  void value(std::nullptr_t) { put("null"); }
  void value(bool truth) { put(truth ? "true" : "false"); }
  /// NaN is null.
  void value(double number);
  void value(std::integral auto number) { put(std::to_string(number)); }

  template <class T>
  void field(std::string_view name, const T& item) {
    key(name).value(item);
  }
  /// A whole number, or null for NaN.
  void count(std::string_view name, double number);
  template <class List>
  void list(std::string_view name, const List& items) {
    key(name).begin_array();
    for (const auto& item : items) value(item);
    end();
  }

  /// What was written since the last call.
  std::string take();

 private:
  void put(std::string_view token);
  void open(char opening, char closing);
  void new_line();

  std::size_t line_depth_;
  std::string text_;
  std::string closers_;
  bool first_ = true;
  bool after_key_ = false;
};

}  // namespace warpsight::log
