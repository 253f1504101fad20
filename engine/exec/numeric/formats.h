#pragma once

#include "engine/exec/code/types.h"

// Floating-point formats of any size, by way of `double`, which holds every value of each.

namespace warpsight::exec {

/// In the order of PTX's .rn, .rz, .rm, .rp and .rna.
enum class Rounding : u8 { NearestEven, TowardZero, Down, Up, NearestAway };

/// `type` is a scalar floating-point type; a tf32 value has the layout of an f32.
double widen(Type type, u64 bits);

/// Rounds once. With `finite`, what is too large becomes the largest number, not infinity.
u64 narrow(Type type, double value, Rounding rounding = Rounding::NearestEven, bool finite = false);
/// For .ftz: zero if the value is below the normal range even after rounding to full precision.
u64 narrow_flushing(Type type, double value, Rounding rounding = Rounding::NearestEven);
u64 narrow_integer(Type type, bool negative, u64 magnitude, Rounding rounding);

/// Zero of the same sign in place of a denormal.
u64 flush_denormal(Type type, u64 bits);

double round_to_whole(double value, Rounding rounding);

/// The sum, with its last bit set if it is inexact, so that narrowing it gives what narrowing the exact sum would.
double add_rounding_to_odd(double a, double b);

/// PTX's .sat: into [0, 1], and 0 for a NaN.
template <class T>
constexpr T saturate(T value) {
  return value > 0 ? (value < 1 ? value : T{1}) : T{0};
}

}  // namespace warpsight::exec
