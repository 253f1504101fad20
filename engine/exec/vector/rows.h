#pragma once

// The headers of this folder are parts of vectorized.cpp, which includes what they need first, so that only their own
// code is compiled for AVX2.

namespace warpsight::exec::avx2 {

namespace hn = hwy::N_AVX2;

using Replacements = std::unordered_map<Handler, Handler>;

inline constexpr unsigned step = 8;  ///< Lanes in a vector.
inline constexpr hn::Full256<u32> words;
inline constexpr hn::Full256<s32> signed_words;
inline constexpr hn::Full256<float> floats;
inline constexpr hn::Full256<u64> pairs;
inline constexpr hn::Full128<u32> four_words;
using Words = hn::Vec256<u32>;
using Floats = hn::Vec256<float>;

#define WARPSIGHT_EACH_VECTOR(at) _Pragma("GCC unroll 4") for (unsigned at = 0; at < warp_size; at += step)

HWY_INLINE Words vector_at(const u32* row, unsigned at) { return hn::Load(words, row + at); }

/// Which of the lanes from `at` on are in `lanes`.
HWY_INLINE hn::Mask256<u32> mask_at(LaneMask lanes, unsigned at) {
  return hn::TestBit(hn::Set(words, lanes), vector_at(lane_bits.data(), at));
}

template <class Mask>
HWY_INLINE LaneMask lanes_of(Mask mask, unsigned at) {
  std::array<u8, 8> bits{};
  hn::StoreMaskBits(words, hn::RebindMask(words, mask), bits.data());
  return LaneMask{bits[0]} << at;
}

HWY_INLINE bool is_zero(Words value) { return hn::AllTrue(words, value == hn::Zero(words)); }

/// A row in vector registers.
struct Vectors {
  Words part[warp_size / step];  // NOLINT(modernize-avoid-c-arrays): std::array is not compiled for AVX2

  HWY_INLINE Words& operator[](unsigned at) { return part[at / step]; }
  HWY_INLINE const Words& operator[](unsigned at) const { return part[at / step]; }
};

HWY_INLINE Vectors read_row(const u32* row) {
  Vectors values;
  WARPSIGHT_EACH_VECTOR(at) values[at] = vector_at(row, at);
  return values;
}

HWY_INLINE void write_row(u32* row, LaneMask lanes, const Vectors& values) {
  if (HWY_LIKELY(lanes == all_lanes)) {
    WARPSIGHT_EACH_VECTOR(at) hn::Store(values[at], words, row + at);
  } else {
    WARPSIGHT_EACH_VECTOR(at)
    hn::Store(hn::IfThenElse(mask_at(lanes, at), values[at], vector_at(row, at)), words, row + at);
  }
}

}  // namespace warpsight::exec::avx2
