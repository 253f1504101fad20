#include "engine/launch/element.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "support/short_float.h"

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

ShortFloat short_float(const Element& element) { return element.kind == Float ? half_format : bfloat_format; }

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
  if (kind == Unsigned && bits >> 63 != 0) return static_cast<double>(bits);
  const unsigned spare = kind == Signed ? 64 - 8 * bytes : 0;
  if (is_integer()) return static_cast<std::int64_t>(bits << spare) >> spare;
  if (bytes == 2) return short_float(*this).decode(static_cast<unsigned>(bits));
  return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace warpsight::launch
