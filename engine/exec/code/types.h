#pragma once

#include <string_view>

#include "engine/exec/code/op.h"

namespace warpsight::exec {

// clang-format off
enum class Type : u8 {
  Pred, B1, B8, B16, B32, B64, B128,
  U2, U4, U8, U16, U32, U64, U16x2,
  S2, S4, S8, S16, S32, S64, S16x2,
  E4M3, E5M2, E4M3x2, E5M2x2, F16, BF16, F16x2, BF16x2, TF32, F32, F64,
};

struct TypeInfo {
  std::string_view name;
  u8 bits;
};

inline constexpr std::array<TypeInfo, 32> type_table{{
  {"pred", 1}, {"b1", 1}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64}, {"b128", 128},
  {"u2", 2}, {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64}, {"u16x2", 32},
  {"s2", 2}, {"s4", 4}, {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64}, {"s16x2", 32},
  {"e4m3", 8}, {"e5m2", 8}, {"e4m3x2", 16}, {"e5m2x2", 16}, {"f16", 16}, {"bf16", 16}, {"f16x2", 32}, {"bf16x2", 32},
  {"tf32", 32}, {"f32", 32}, {"f64", 64},
}};
// clang-format on

constexpr unsigned bits_of(Type type) { return type_table[static_cast<unsigned>(type)].bits; }
constexpr unsigned bytes_of(Type type) { return bits_of(type) / 8; }
constexpr bool is_signed(Type type) { return type >= Type::S2 && type <= Type::S16x2; }
constexpr bool is_float(Type type) { return type >= Type::E4M3; }
constexpr bool is_half(Type type) { return type >= Type::F16 && type <= Type::BF16x2; }

/// The type of each half of a packed pair; any other type itself.
constexpr Type element_of(Type type) {
  switch (type) {
    case Type::U16x2: return Type::U16;
    case Type::S16x2: return Type::S16;
    case Type::E4M3x2: return Type::E4M3;
    case Type::E5M2x2: return Type::E5M2;
    case Type::F16x2: return Type::F16;
    case Type::BF16x2: return Type::BF16;
    default: return type;
  }
}
constexpr bool is_packed(Type type) { return element_of(type) != type; }

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// The low `bits` bits of `value`, extended to 64.
constexpr u64 extend(u64 value, unsigned bits, bool with_sign) {
  const unsigned unused = 64 - bits;
  return with_sign ? static_cast<u64>(static_cast<s64>(value << unused) >> unused) : value << unused >> unused;
}
constexpr u64 extend(u64 value, Type type) { return extend(value, bits_of(type), is_signed(type)); }

}  // namespace warpsight::exec
