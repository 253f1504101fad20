#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/exec/numeric/formats.h"

// What the common instructions compute for one lane. Each is defined for all inputs and has no real branch, so that
// vector/ can compile the same function for 32 lanes at once: results cannot depend on the host.

namespace warpsight::exec::primitive {

// clang-format off
template <class T> T copy(T a) { return a; }
template <class T> T select(T a, T b, bool first) { return first ? a : b; }
template <class T> T add(T a, T b) { return a + b; }
template <class T> T add3(T a, T b, T c) { return a + b + c; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T multiply_add(T a, T b, T c) { return a * b + c; }
template <class T> T minimum(T a, T b) { return b < a ? b : a; }
template <class T> T maximum(T a, T b) { return b > a ? b : a; }
template <class T> T bit_and(T a, T b) { return a & b; }
template <class T> T bit_or(T a, T b) { return a | b; }
template <class T> T bit_xor(T a, T b) { return a ^ b; }
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool less_or_equal(T a, T b) { return a <= b; }
template <class T> bool equal(T a, T b) { return a == b; }
template <class To, class From> To cast(From a) { return static_cast<To>(a); }
// clang-format on

template <class T>
using Wider = std::conditional_t<std::is_signed_v<T>, s64, u64>;

template <class T>
u64 multiply_add_wide(T a, T b, u64 c) {
  return static_cast<u64>(Wider<T>{a} * b) + c;
}

template <class T>
T multiply_high(T a, T b) {
  return static_cast<T>(Wider<T>{a} * b >> 32);
}

inline u32 magnitude(s32 a) { return a < 0 ? 0 - static_cast<u32>(a) : static_cast<u32>(a); }
inline u64 join(u32 low, u32 high) { return low | u64{high} << 32; }
inline u32 join_halves(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

template <class T>
T shift_left(T a, u32 count) {
  return count < 8 * sizeof(T) ? a << (count % (8 * sizeof(T))) : 0;
}

template <class T>
T shift_right(T a, u32 count) {
  constexpr u32 last = 8 * sizeof(T) - 1;
  return std::is_signed_v<T> || count <= last ? a >> std::min(count, last) : 0;
}

/// `count` is at most 32.
inline u32 funnel_left(u32 low, u32 high, u32 count) { return shift_left(high, count) | shift_right(low, 32 - count); }
inline u32 funnel_right(u32 low, u32 high, u32 count) { return shift_right(low, count) | shift_left(high, 32 - count); }

// clang-format off
template <class T> u32 count_ones(T a) { return std::popcount(a); }
template <class T> u32 count_leading_zeros(T a) { return std::countl_zero(a); }
// clang-format on

template <class T>
T reverse_bits(T a) {
#pragma GCC unroll 6
  for (u32 width = 1; width < 8 * sizeof(T); width *= 2) {
    const T lower = ~T{0} / ((T{1} << width) + 1);
    a = (a & lower) << width | (a >> width & lower);
  }
  return a;
}

template <class T>
T insert_field(T part, T into, u32 first, u32 length) {
  const T mask = shift_left<T>(~shift_left(~T{0}, length & 0xff), first & 0xff);
  return (into & ~mask) | (shift_left(part, first & 0xff) & mask);
}

/// A field of a word, by how many bits lie above it and how many are not in it.
struct Field {
  u32 above = 0, outside = 0;
};
constexpr Field field(unsigned first, unsigned bits) { return {32 - first - bits, 32 - bits}; }

template <class T>
T extract(Field where, u32 a) {
  return static_cast<T>(a << where.above) >> where.outside;
}

inline u32 permute_bytes(u32 a, u32 b, u32 selectors) {
  const auto byte = [=](u32 selector) {
    const u32 value = ((selector & 4) != 0 ? b : a) >> (selector & 3) * 8 & 0xff;
    return (selector & 8) != 0 ? (value >> 7) * 0xff : value;
  };
  return byte(selectors) | byte(selectors >> 4) << 8 | byte(selectors >> 8) << 16 | byte(selectors >> 12) << 24;
}

struct TruthTable {
  u32 bits = 0;
};

inline u32 look_up(TruthTable table, u32 a, u32 b, u32 c) {
  const auto choose = [](u32 by, u32 set, u32 clear) { return (by & set) | (~by & clear); };
  const auto entry = [=](unsigned index) { return 0 - (table.bits >> index & 1); };
  const auto by_c = [=](unsigned index) { return choose(c, entry(index + 1), entry(index)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

/// Exact, since a double holds the quotient of two words closely enough. Dividing by zero gives all ones.
inline u32 divide_words(u32 a, u32 b) {
  const auto real = [](u32 word) { return static_cast<s32>(word ^ 0x80000000) + 0x1p31; };
  const double quotient = std::trunc(real(a) / real(std::max(b, 1U)));
  return b == 0 ? ~0U : static_cast<u32>(static_cast<s32>(quotient - 0x1p31)) ^ 0x80000000;
}

inline u32 divide_signed_words(s32 a, s32 b) {
  const u32 quotient = divide_words(magnitude(a), magnitude(b));
  return (a ^ b) < 0 && b != 0 ? 0 - quotient : quotient;
}

inline u32 remainder_of_words(u32 a, u32 b, u32 quotient) { return b == 0 ? ~0U : a - quotient * b; }

// Floating point.

inline constexpr u32 sign_bit = 0x80000000;
inline constexpr float canonical_nan = std::bit_cast<float>(0x7fffffff);

/// The card's single-precision units give one NaN, whatever went in.
inline float canonical(float a) { return a == a ? a : canonical_nan; }  // NOLINT(misc-redundant-expression)
inline double canonical(double a) { return a; }

// clang-format off
template <class T> T float_add(T a, T b) { return canonical(a + b); }
template <class T> T float_subtract(T a, T b) { return canonical(a - b); }
template <class T> T float_multiply(T a, T b) { return canonical(a * b); }
template <class T> T float_fma(T a, T b, T c) { return canonical(std::fma(a, b, c)); }
template <class T> T float_divide(T a, T b) { return canonical(a / b); }
template <class T> T float_reciprocal(T a) { return canonical(1 / a); }
template <class T> T float_sqrt(T a) { return canonical(std::sqrt(a)); }
template <class T> T float_rsqrt(T a) { return canonical(1 / std::sqrt(a)); }
template <class T> T float_saturate(T a) { return saturate(a); }
template <class T> T round_nearest(T a) { return canonical(std::nearbyint(a)); }
template <class T> T round_toward_zero(T a) { return canonical(std::trunc(a)); }
template <class T> T round_downward(T a) { return canonical(std::floor(a)); }
template <class T> T round_upward(T a) { return canonical(std::ceil(a)); }
// clang-format on

/// Passes over a NaN, and takes -0 to be below +0.
template <class T, bool greater>
T float_extreme(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;
  const auto x = std::bit_cast<Bits>(a), y = std::bit_cast<Bits>(b);
  const T tie = std::bit_cast<T>(greater ? x & y : x | y);
  const T number = (greater ? a > b : a < b) ? a : b;
  return canonical(a == b ? tie : std::isnan(b) ? a : number);
}

inline u32 flush(u32 a) { return (a & 0x7f800000) == 0 ? a & sign_bit : a; }

struct SignChange {
  u32 keep = ~0U, flip = 0;
};
inline u32 change_sign(SignChange change, u32 a) { return (a & change.keep) ^ change.flip; }

/// Truncates and saturates; a NaN gives 0.
inline s32 float_to_signed(float a) {
  const auto whole = static_cast<s32>(a > -0x1p31F ? (a < 0x1p31F ? a : 0) : -0x1p31F);
  return a >= 0x1p31F ? std::numeric_limits<s32>::max() : std::isnan(a) ? 0 : whole;
}

inline u32 float_to_unsigned(float a) {
  const u32 high = static_cast<u32>(float_to_signed(a - 0x1p31F)) + sign_bit;
  return a >= 0x1p31F ? high : static_cast<u32>(float_to_signed(a > 0 ? a : 0));
}

// The approximate functions are series of our own, because the host's differ between versions of its library. They are
// closer to the true value than the card's.

inline float power_of_two(float a) {
  const double x = a > -160 ? (a < 130 ? a : 130.0F) : -160.0F;
  constexpr double shifter = 0x1.8p52;
  const double shifted = x + shifter;
  const double t = (x - (shifted - shifter)) * 0.6931471805599453;
  double sum = 1.0 / 40320;
  for (const double term : {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0}) sum = sum * t + term;
  const auto result = static_cast<float>(sum * std::bit_cast<double>((std::bit_cast<u64>(shifted) + 1023) << 52));
  return std::isnan(a) ? canonical_nan : result;
}

inline float binary_logarithm(float a) {
  constexpr u32 root_of_half = 0x3f3504f3;
  const bool denormal = a < 0x1p-126F;
  const u32 bits = std::bit_cast<u32>(denormal ? a * 0x1p24F : a) - root_of_half;
  const s32 exponent = (static_cast<s32>(bits) >> 23) - (denormal ? 24 : 0);
  const double mantissa = std::bit_cast<float>((bits & 0x7fffff) + root_of_half);
  const double s = (mantissa - 1) / (mantissa + 1);
  double sum = 1.0 / 11;
  for (const double term : {1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3, 1.0}) sum = sum * (s * s) + term;
  const auto result = static_cast<float>(exponent + sum * s * 2.8853900817779268);
  constexpr float infinity = std::numeric_limits<float>::infinity();
  return a > 0 ? (a < infinity ? result : infinity) : a == 0 ? -infinity : canonical_nan;
}

/// Of an angle of at most a quarter turn either way.
inline float sine_of_turns(double turns) {
  const double t = turns * 6.283185307179586;
  double sum = 1.0 / 6227020800;
  for (const double term : {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1.0}) {
    sum = sum * (t * t) + term;
  }
  return canonical(static_cast<float>(sum * t));
}

inline double fraction_of_turn(float angle) {
  const double turns = angle * 0.15915494309189535;
  return turns - (std::nearbyint(turns) + 0.0);  // Adding 0 keeps the sign of a zero angle.
}

inline float sine(float a) {
  const double turns = fraction_of_turn(a);
  return sine_of_turns(std::abs(turns) > 0.25 ? std::copysign(0.5, turns) - turns : turns);
}

inline float cosine(float a) { return sine_of_turns(0.25 - std::abs(fraction_of_turn(a))); }

// Half precision, in the low 16 bits.

inline float from_half(u32 a) {
  const u32 shifted = (a & 0x7fff) << 13;
  // A denormal is found by a subtraction, since hosts are slow to multiply denormals of their own.
  const float small = std::bit_cast<float>(shifted + (113U << 23)) - 0x1p-14F;
  const u32 normal = shifted + ((shifted >= 0x7c00U << 13 ? 224U : 112U) << 23);
  return canonical(
      std::bit_cast<float>((shifted < 1U << 23 ? std::bit_cast<u32>(small) : normal) | (a << 16 & sign_bit)));
}

inline u32 to_half(float a) {
  const u32 bits = std::bit_cast<u32>(a) & ~sign_bit;
  const u32 small = std::bit_cast<u32>(std::bit_cast<float>(bits) + 0.5F) - 0x3f000000;
  const u32 normal = std::min((bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13, 0x7c00U);
  const u32 result = (bits < 113U << 23 ? small : normal) | (std::bit_cast<u32>(a) >> 16 & 0x8000);
  return bits > 0x7f800000 ? 0x7fff : result;
}

inline float from_bfloat(u32 a) { return std::bit_cast<float>(a << 16); }

inline u32 to_bfloat(float a) {
  const auto bits = std::bit_cast<u32>(a);
  return (bits & ~sign_bit) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/// For both halves. The product is exact in a float, and the sum is rounded to odd so that it is rounded only once.
inline u32 half_fma(u32 a, u32 b, u32 c) {
  const auto one = [](u32 x, u32 y, u32 z) {
    const float product = from_half(x) * from_half(y), addend = from_half(z), sum = product + addend;
    const float part = sum - product, error = (product - (sum - part)) + (addend - part);
    const auto bits = std::bit_cast<u32>(sum);
    const u32 odd = (bits - ((bits ^ std::bit_cast<u32>(error)) >> 31)) | 1;
    return to_half(std::bit_cast<float>(std::abs(error) > 0 ? odd : bits));
  };
  return one(a, b, c) | one(a >> 16, b >> 16, c >> 16) << 16;
}

/// Likewise for bf16, whose products only a double holds.
inline u32 bfloat_fma(u32 a, u32 b, u32 c) {
  const auto one = [](u32 x, u32 y, u32 z) {
    const double product = double{from_bfloat(x)} * from_bfloat(y), addend = from_bfloat(z), sum = product + addend;
    const auto rounded = static_cast<float>(sum);
    const double part = sum - product, error = (sum - rounded) + ((product - (sum - part)) + (addend - part));
    const auto bits = std::bit_cast<u32>(rounded);
    // Scaled, so that an error that a float cannot hold does not vanish.
    const auto direction = static_cast<float>(error * 0x1p200);
    const u32 odd = (bits - ((bits ^ std::bit_cast<u32>(direction)) >> 31)) | 1;
    return to_bfloat(std::bit_cast<float>(std::abs(direction) > 0 ? odd : bits));
  };
  return one(a, b, c) | one(a >> 16, b >> 16, c >> 16) << 16;
}

}  // namespace warpsight::exec::primitive
