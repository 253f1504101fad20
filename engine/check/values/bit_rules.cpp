#include "engine/check/values/bit_rules.h"

namespace warpsight::check {
namespace {

constexpr u64 every_bit = ~u64{0};

u64 surely_zero(const Bits& bits) { return bits.is_known ? ~bits.value & ~bits.undefined : 0; }
u64 surely_one(const Bits& bits) { return bits.is_known ? bits.value & ~bits.undefined : 0; }
bool is_sure(const Bits& bits) { return bits.is_known && bits.undefined == 0; }

u64 extended(u64 bits, unsigned width, bool with_sign) {
  bits &= low_mask(width);
  return with_sign && width != 0 && (bits >> (width - 1) & 1) != 0 ? bits | ~low_mask(width) : bits;
}

u64 through_table(std::span<const Bits> sources) {
  std::array<u64, 2> may_be{};
  for (unsigned row = 0; row < 8; ++row) {
    u64 possible = every_bit;
    for (unsigned input = 0; input < 3; ++input)
      possible &= ~((row >> (2 - input) & 1) != 0 ? surely_zero(sources[input]) : surely_one(sources[input]));
    may_be[sources[3].value >> row & 1] |= possible;
  }
  return may_be[0] & may_be[1] & (sources[0].undefined | sources[1].undefined | sources[2].undefined);
}

u64 permuted(u64 both, u64 selectors) {
  u64 result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const u64 selector = selectors >> 4 * byte, chosen = both >> 8 * (selector & 7) & 0xff;
    result |= ((selector & 8) != 0 ? (chosen >> 7) * 0xff : chosen) << 8 * byte;
  }
  return result;
}

/// Of two integers, before it is combined with a predicate.
std::optional<bool> comparison(const isa::Mnemonic& mnemonic, isa::Type type, const Bits& one, const Bits& other) {
  using enum Modifier;
  if (!is_scalar_integer(type) || !is_sure(one) || !is_sure(other)) return {};
  const u64 bias = is_signed(type) ? u64{1} << 63 : 0;
  const u64 a = extended(one.value, bits_of(type), is_signed(type)) ^ bias,
            b = extended(other.value, bits_of(type), is_signed(type)) ^ bias;
  switch (mnemonic.modifiers().front()) {
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt:
    case Lo: return a < b;
    case Le:
    case Ls: return a <= b;
    case Gt:
    case Hi: return a > b;
    case Ge:
    case Hs: return a >= b;
    default: return {};
  }
}

u64 compared(const isa::Mnemonic& mnemonic, isa::Type type, std::span<const Bits> sources) {
  const bool is_undefined = (sources[0].undefined | sources[1].undefined) != 0;
  if (sources.size() < 3 || mnemonic.has(Modifier::Xor)) return is_undefined || sources.back().undefined != 0 ? 1 : 0;
  const bool decisive = mnemonic.has(Modifier::Or);
  if (sources[2].undefined == 0) return is_undefined && (sources[2].value != 0) != decisive ? 1 : 0;
  return is_undefined || comparison(mnemonic, type, sources[0], sources[1]).value_or(decisive) != decisive ? 1 : 0;
}

/// Nothing if it is arithmetic after all.
std::optional<u64> moved(const isa::Mnemonic& mnemonic, isa::Type type, std::span<const Bits> sources) {
  const unsigned width = bits_of(type);
  const Bits &first = sources.front(), &last = sources.back();
  switch (mnemonic.opcode()) {
    case Opcode::Not:
    case Opcode::Cvta: return first.undefined;
    case Opcode::And: return (first.undefined | last.undefined) & ~surely_zero(first) & ~surely_zero(last);
    case Opcode::Or: return (first.undefined | last.undefined) & ~surely_one(first) & ~surely_one(last);
    case Opcode::Lop3: return through_table(sources);
    default: break;
  }
  if (sources.size() > 1 && !is_sure(last)) return {};
  const auto amount = static_cast<unsigned>(std::min<u64>(last.value & 0xffffffff, 64));
  switch (mnemonic.opcode()) {
    case Opcode::Selp: return (last.value != 0 ? first : sources[1]).undefined;
    case Opcode::Shl: return amount == 64 ? 0 : first.undefined << amount;
    case Opcode::Shr:
      if (is_signed(type))
        return static_cast<u64>(static_cast<std::int64_t>(extended(first.undefined, width, true)) >>
                                std::min(amount, 63U));
      return amount == 64 ? 0 : first.undefined >> amount;
    case Opcode::Shf: {
      const u64 both = sources[1].undefined << 32 | first.undefined;
      const unsigned shift = mnemonic.has(Modifier::Clamp) ? std::min(amount, 32U) : last.value % 32;
      return mnemonic.has(Modifier::L) ? both << shift >> 32 : both >> shift;
    }
    case Opcode::Prmt:
      if (mnemonic.modifiers().size() > 1) return 0;  // Its rare modes are taken on trust.
      return permuted(sources[1].undefined << 32 | first.undefined, last.value);
    case Opcode::Bfe: return extended(first.undefined >> sources[1].value % 64, amount, is_signed(type));
    case Opcode::Bfi: {
      const u64 field = low_mask(amount) << sources[2].value % 64;
      return (first.undefined << sources[2].value % 64 & field) | (sources[1].undefined & ~field);
    }
    default: return {};
  }
}

}  // namespace

Spread spread(const isa::Mnemonic& mnemonic, std::span<const Bits> sources) {
  isa::Type type = isa::Type::None, source_type = type;
  for (const Modifier modifier : mnemonic.modifiers()) {
    if (category_of(modifier) != isa::Category::Type) continue;
    source_type = type_of(modifier);
    if (type == isa::Type::None) type = source_type;
  }
  const Opcode opcode = mnemonic.opcode();
  if (const std::optional<u64> bits = moved(mnemonic, type, sources)) return {*bits, false};
  if (opcode == Opcode::Setp) return {compared(mnemonic, type, sources)};
  u64 any = 0;
  for (const Bits& source : sources) any |= source.undefined;
  if (opcode == Opcode::Xor) return {any};
  if (opcode == Opcode::Cvt) {
    any &= low_mask(bits_of(source_type));
    if (is_scalar_integer(type) && is_scalar_integer(source_type) && sources.size() == 1 &&
        !mnemonic.has(Modifier::Sat))
      return {extended(any, bits_of(source_type), is_signed(source_type)) & low_mask(bits_of(type)), false};
    if (is_packed(type) && sources.size() == 2) {
      const u64 half = low_mask(bits_of(type) / 2);
      return {(sources[0].undefined != 0 ? ~half : 0) | (sources[1].undefined != 0 ? half : 0)};
    }
  }
  if (bits_of(type) == 32 && is_packed(type) && type == source_type)
    return {((any & 0xffff) != 0 ? 0xffffU : 0) | (any >> 16 != 0 ? 0xffff0000 : 0)};
  if (is_scalar_integer(type) && among(opcode, {Opcode::Mul, Opcode::Mad}) &&
      ((is_sure(sources[0]) && sources[0].value == 0) || (is_sure(sources[1]) && sources[1].value == 0)))
    return {sources.size() == 3 ? sources[2].undefined : 0, false};
  // A carry goes only upwards.
  if (is_scalar_integer(type) && among(opcode, {Opcode::Add, Opcode::Sub})) return {any | (0 - any)};
  return {any != 0 ? every_bit : 0};
}

}  // namespace warpsight::check
