#pragma once

#include <span>

#include "engine/exec/code/types.h"

// How the H100's tensor cores add. Products are exact, and are not normalized. They and the addend are aligned to the
// largest exponent among them, cut to a fixed number of bits below it, and added at once. The sum is cut to a float, or
// rounded to the nearest half. tests/programs/cuda/recorded/products.h100 has what the card gave.

namespace warpsight::exec {

/// A factor, a product or an addend.
struct Term {
  double value = 0;
  int exponent = 0;  ///< As stored, so a denormal has that of the least normal number.
};

Term term_of(Type type, u32 bits);
inline Term operator*(const Term& a, const Term& b) { return {a.value * b.value, a.exponent + b.exponent}; }

struct Summation {
  static constexpr int usual_bits = 25, bits_for_bytes = 13;

  Type type = Type::F32;       ///< Of the addend and the result: f16 or f32.
  int kept_bits = usual_bits;  ///< Below the largest exponent; a float keeps no more below its own.

  /// Terms are never aligned to less.
  constexpr int least_exponent() const { return type == Type::F16 ? -21 : -133; }
};

/// `addend` and the result are bits of `summation.type`.
u32 tensor_sum(Summation summation, std::span<const Term> products, u32 addend);

}  // namespace warpsight::exec
