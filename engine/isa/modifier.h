#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/isa/type.h"

namespace warpsight::isa {

/// A word that follows an opcode, such as the `global` or `f32` of `ld.global.f32`. Each is a line of types.def or of
/// modifiers.def. The types come first, so that a Type and its Modifier have the same number.
enum class Modifier : std::uint16_t {
  Unknown,
#define TYPE(name, ...) name,
#include "engine/isa/types.def"
#undef TYPE
#define MODIFIER(name, ...) name,
#include "engine/isa/modifiers.def"
#undef MODIFIER
  OtherShape,  ///< A shape such as `m64n256k16` that has no line.
};

/// Modifiers that are alternatives to each other, for code that asks "which one of these is there?".
enum class Category : std::uint8_t { Other, Type, Space, Order, Scope, CacheOperator, L1Hint, L2Hint, Vector, Shape };

struct ModifierInfo {
  std::string_view spelling;
  Category category = Category::Other;
};

inline constexpr auto modifier_table = std::to_array<ModifierInfo>({
    ModifierInfo{},
#define TYPE(name, spelling, ...) ModifierInfo{spelling, Category::Type},
#include "engine/isa/types.def"
#undef TYPE
#define MODIFIER(name, spelling, category) ModifierInfo{spelling, Category::category},
#include "engine/isa/modifiers.def"
#undef MODIFIER
    ModifierInfo{.category = Category::Shape},
});

constexpr const ModifierInfo& info(Modifier modifier) { return modifier_table[static_cast<unsigned>(modifier)]; }
constexpr Category category_of(Modifier modifier) { return info(modifier).category; }

constexpr Modifier modifier_of(Type type) { return static_cast<Modifier>(type); }
/// Type::None if `modifier` is no type.
constexpr Type type_of(Modifier modifier) {
  return category_of(modifier) == Category::Type ? static_cast<Type>(modifier) : Type::None;
}

/// Modifier::Unknown if no line spells exactly `word`.
constexpr Modifier modifier_named(std::string_view word) {
  for (std::size_t at = 1; at < static_cast<std::size_t>(Modifier::OtherShape); ++at) {
    if (modifier_table[at].spelling == word) return static_cast<Modifier>(at);
  }
  return Modifier::Unknown;
}

}  // namespace warpsight::isa
