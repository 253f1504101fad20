#include "engine/launch/element.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace warpsight::launch {
namespace {

using enum Element::Kind;

constexpr std::array<Element, 12> all_elements{{{Unsigned, 1},
                                                {Unsigned, 2},
                                                {Unsigned, 4},
                                                {Unsigned, 8},
                                                {Signed, 1},
                                                {Signed, 2},
                                                {Signed, 4},
                                                {Signed, 8},
                                                {Float, 2},
                                                {BrainFloat, 2},
                                                {Float, 4},
                                                {Float, 8}}};

/// One of the two 16-bit formats.
struct ShortFloat {
  int fraction_bits;

  int bias() const { return (1 << (14 - fraction_bits)) - 1; }
  unsigned infinity() const { return 0x7fffU >> fraction_bits << fraction_bits; }

  unsigned encode(double value) const {
    if (std::isnan(value)) return 0x7fff;
    const unsigned sign = std::signbit(value) ? 0x8000 : 0;
    if (std::fabs(value) >= std::ldexp(2.0, bias())) return sign | infinity();
    const int exponent = std::max(std::ilogb(value), 1 - bias());
    // The leading 1, and any carry from rounding, add themselves to the exponent's field.
    const auto significand =
        static_cast<unsigned>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
    return sign | ((static_cast<unsigned>(exponent + bias() - 1) << fraction_bits) + significand);
  }

  double decode(unsigned bits) const {
    const unsigned magnitude = bits & 0x7fff, one = 1U << fraction_bits;
    const int field = static_cast<int>(magnitude >> fraction_bits);
    double value = std::ldexp(magnitude % one + (field > 0 ? one : 0), std::max(field, 1) - bias() - fraction_bits);
    if (magnitude >= infinity()) value = magnitude == infinity() ? INFINITY : NAN;
    return bits == magnitude ? value : -value;
  }
};

ShortFloat short_float(const Element& element) { return {element.kind == Float ? 10 : 7}; }

constexpr double beyond_int64 = 0x1p63;

std::int64_t as_integer(const Number& number) {
  if (const auto* integer = std::get_if<std::int64_t>(&number)) return *integer;
  const double value = std::get<double>(number);
  return std::fabs(value) < beyond_int64 ? static_cast<std::int64_t>(value) : 0;
}

}  // namespace

double as_double(const Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

std::optional<Element> Element::named(std::string_view name) {
  for (const Element& element : all_elements) {
    if (element.name() == name) return element;
  }
  return std::nullopt;
}

std::vector<std::string> Element::names() {
  std::vector<std::string> names;
  for (const Element& element : all_elements) names.push_back(element.name());
  return names;
}

std::string Element::name() const {
  constexpr std::array prefixes{"u", "s", "f", "bf"};
  return prefixes[static_cast<std::size_t>(kind)] + std::to_string(8 * bytes);
}

bool Element::holds(const Number& number) const {
  std::array<std::byte, 8> stored{};
  store(number, stored.data());
  const double wanted = as_double(number), kept = as_double(load(stored.data()));
  return is_integer() ? kept == wanted && (kind == Signed || wanted >= 0) : std::isinf(kept) == std::isinf(wanted);
}

void Element::store(const Number& number, std::byte* place) const {
  std::uint64_t bits = 0;
  if (is_integer()) {
    bits = static_cast<std::uint64_t>(as_integer(number));
  } else if (bytes == 2) {
    bits = short_float(*this).encode(as_double(number));
  } else if (bytes == 4) {
    bits = std::bit_cast<std::uint32_t>(static_cast<float>(as_double(number)));
  } else {
    bits = std::bit_cast<std::uint64_t>(as_double(number));
  }
  std::memcpy(place, &bits, bytes);
}

Number Element::load(const std::byte* place) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, place, bytes);
  const unsigned spare = kind == Signed ? 64 - 8 * bytes : 0;
  if (is_integer()) return static_cast<std::int64_t>(bits << spare) >> spare;
  if (bytes == 2) return short_float(*this).decode(static_cast<unsigned>(bits));
  return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace warpsight::launch
