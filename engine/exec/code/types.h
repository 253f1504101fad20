#pragma once

#include "engine/exec/code/op.h"
#include "engine/isa/type.h"

namespace warpsight::exec {

using isa::Type;

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// The low `bits` bits of `value`, extended to 64.
constexpr u64 extend(u64 value, unsigned bits, bool with_sign) {
  const unsigned unused = 64 - bits;
  return with_sign ? static_cast<u64>(static_cast<s64>(value << unused) >> unused) : value << unused >> unused;
}
constexpr u64 extend(u64 value, Type type) { return extend(value, bits_of(type), is_signed(type)); }

}  // namespace warpsight::exec
