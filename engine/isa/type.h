#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace warpsight::isa {

/// A type of PTX, such as `.f32`. Each is a line of types.def.
enum class Type : std::uint8_t {
  None,
#define TYPE(name, ...) name,
#include "engine/isa/types.def"
#undef TYPE
};

enum class TypeFamily : std::uint8_t { None, Predicate, Bits, Unsigned, Signed, Float };

struct TypeInfo {
  std::string_view spelling;
  std::uint8_t bits = 0;
  TypeFamily family = TypeFamily::None;
  Type element = Type::None;  ///< The type of each half of a packed pair; any other type itself.
};

inline constexpr std::array type_table{
    TypeInfo{},
#define TYPE(name, spelling, bits, family, element) TypeInfo{spelling, bits, TypeFamily::family, Type::element},
#include "engine/isa/types.def"
#undef TYPE
};

constexpr const TypeInfo& info(Type type) { return type_table[static_cast<unsigned>(type)]; }

/// Type::None if `word` spells no type.
constexpr Type type_named(std::string_view word) {
  for (std::size_t at = 1; at < type_table.size(); ++at) {
    if (type_table[at].spelling == word) return static_cast<Type>(at);
  }
  return Type::None;
}

constexpr unsigned bits_of(Type type) { return info(type).bits; }
constexpr unsigned bytes_of(Type type) { return bits_of(type) / 8; }
constexpr Type element_of(Type type) { return info(type).element; }
constexpr bool is_packed(Type type) { return element_of(type) != type; }
constexpr bool is_signed(Type type) { return info(type).family == TypeFamily::Signed; }
constexpr bool is_float(Type type) { return info(type).family == TypeFamily::Float; }
/// f16 or bf16, alone or in a pair.
constexpr bool is_half(Type type) { return element_of(type) == Type::F16 || element_of(type) == Type::BF16; }

/// One integer or string of bits, of at most 64 bits.
constexpr bool is_scalar_integer(Type type) {
  const TypeFamily family = info(type).family;
  return (family == TypeFamily::Bits || family == TypeFamily::Unsigned || family == TypeFamily::Signed) &&
         bits_of(type) <= 64 && !is_packed(type);
}

}  // namespace warpsight::isa
