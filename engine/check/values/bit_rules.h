#pragma once

#include <span>

#include "engine/check/code/flow.h"

// Which bits of a result are undefined, for one lane.

namespace warpsight::check {

/// A source.
struct Bits {
  u64 value = 0;
  u64 undefined = 0;
  bool is_known = true;  ///< If not, `value` means nothing, as for a special register.
  u8 width = 32;
};

struct Spread {
  u64 undefined = 0;
  bool is_use = true;  ///< Not if it only moves, masks or chooses bits.
};

/// For an operation on registers with one result, or with a pair of predicates.
Spread spread(const isa::Mnemonic& mnemonic, std::span<const Bits> sources);

constexpr u64 low_mask(unsigned bits) { return bits >= 64 ? ~u64{0} : (u64{1} << bits) - 1; }

}  // namespace warpsight::check
