#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpsight::launch {

/// As in TOML, where 2 and 2.0 differ.
using Number = std::variant<std::int64_t, double>;

/// The type of a buffer's elements or of an argument.
struct Element {
  enum class Kind : std::uint8_t { Unsigned, Signed, Float, BrainFloat };

  Kind kind = Kind::Float;
  unsigned bytes = 4;

  /// "u8" to "s64", "f16", "bf16", "f32" or "f64".
  static std::optional<Element> named(std::string_view name);
  static std::vector<std::string> names();
  std::string name() const;

  bool is_integer() const { return kind == Kind::Unsigned || kind == Kind::Signed; }
  /// Whether `store` would keep it, rounding aside.
  bool holds(const Number& number) const;
  /// Floats round to nearest, and integers wrap.
  void store(const Number& number, std::byte* place) const;
  Number load(const std::byte* place) const;

  friend bool operator==(const Element&, const Element&) = default;
};

double as_double(const Number& number);

}  // namespace warpsight::launch
