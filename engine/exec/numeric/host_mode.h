#pragma once

#include <xmmintrin.h>

#include "engine/exec/numeric/formats.h"

// The host's floating-point mode: the one part of this library that is specific to x86.

namespace warpsight::exec {

/// x86 flushes as the card does: denormal sources, and results that are tiny even after rounding to full precision.
constexpr u32 host_mode(Rounding rounding, bool flushes) {
  constexpr std::array<u32, 4> directions{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN, _MM_ROUND_UP};
  constexpr u32 denormals_are_zero = 0x40;
  return _MM_MASK_MASK | directions[static_cast<unsigned>(rounding)] |
         (flushes ? _MM_FLUSH_ZERO_ON | denormals_are_zero : 0);
}

inline constexpr u32 ordinary_host_mode = host_mode(Rounding::NearestEven, false);

inline void set_host_mode(u32 mode) { _mm_setcsr(mode); }

}  // namespace warpsight::exec
