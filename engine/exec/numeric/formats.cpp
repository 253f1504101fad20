#include "engine/exec/numeric/formats.h"

#include <algorithm>
#include <cmath>

namespace warpsight::exec {
namespace {

struct Format {
  int exponent_bits, mantissa_bits;
  bool has_infinity = true;
  int padding = 0;  ///< Unused low bits.

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  u64 sign() const { return u64{1} << (exponent_bits + mantissa_bits); }
  u64 nan() const { return sign() - 1; }
  u64 infinity() const { return has_infinity ? low_bits(exponent_bits) << mantissa_bits : nan(); }
  u64 largest() const { return infinity() - 1; }
};

Format format_of(Type type) {
  switch (type) {
    case Type::E4M3: return {4, 3, false};
    case Type::E5M2: return {5, 2};
    case Type::F16: return {5, 10};
    case Type::BF16: return {8, 7};
    case Type::TF32: return {8, 10, true, 13};
    case Type::F32: return {8, 23};
    default: return {11, 52};
  }
}

/// `rest` is the part below the last place, as a binary fraction.
bool rounds_away(Rounding rounding, bool negative, bool odd, u64 rest) {
  constexpr u64 half = u64{1} << 63;
  switch (rounding) {
    case Rounding::NearestEven: return rest > half || (rest == half && odd);
    case Rounding::NearestAway: return rest >= half;
    case Rounding::Down: return negative && rest != 0;
    case Rounding::Up: return !negative && rest != 0;
    default: return false;
  }
}

/// The magnitude `digits` * 2^`scale`, without sign or padding.
u64 round_magnitude(const Format& format, bool negative, u64 digits, int scale, Rounding rounding, bool finite) {
  if (digits == 0) return 0;
  const int leading_zeros = std::countl_zero(digits);
  digits <<= leading_zeros;
  const int exponent = scale + 63 - leading_zeros;
  const int stored_exponent = std::max(exponent, 1 - format.bias());
  const int shift = 63 - format.mantissa_bits + stored_exponent - exponent;
  const u64 kept = shift < 64 ? digits >> shift : 0;
  const u64 rest = shift <= 64 ? digits << (64 - shift) : 1;
  // The hidden bit, and a carry out of the mantissa, add to the exponent.
  const u64 bits = (static_cast<u64>(stored_exponent + format.bias() - 1) << format.mantissa_bits) + kept +
                   (rounds_away(rounding, negative, (kept & 1) != 0, rest) ? 1 : 0);
  if (bits <= format.largest()) return bits;
  return !finite && rounds_away(rounding, negative, true, ~u64{0}) ? format.infinity() : format.largest();
}

}  // namespace

double widen(Type type, u64 bits) {
  if (type == Type::F64) return std::bit_cast<double>(bits);
  if (type == Type::F32) return std::bit_cast<float>(static_cast<u32>(bits));
  const Format format = format_of(type);
  bits >>= format.padding;
  const u64 magnitude = bits & (format.sign() - 1);
  double value = magnitude == format.infinity() && format.has_infinity ? INFINITY : NAN;
  if (magnitude <= format.largest()) {
    const int exponent = std::max(static_cast<int>(magnitude >> format.mantissa_bits), 1);
    const u64 digits = magnitude - (static_cast<u64>(exponent - 1) << format.mantissa_bits);
    const auto unit = static_cast<u64>(1023 + exponent - format.bias() - format.mantissa_bits) << 52;
    value = static_cast<double>(static_cast<s64>(digits)) * std::bit_cast<double>(unit);
  }
  return (bits & format.sign()) != 0 ? -value : value;
}

u64 narrow(Type type, double value, Rounding rounding, bool finite) {
  const auto bits = std::bit_cast<u64>(value);
  if (type == Type::F64) return bits;
  const Format format = format_of(type);
  if (std::isnan(value)) return format.nan() << format.padding;
  const bool negative = std::signbit(value);
  u64 magnitude = finite ? format.largest() : format.infinity();
  if (!std::isinf(value)) {
    const int exponent = std::max(static_cast<int>(bits >> 52 & 0x7ff), 1);
    const u64 digits = (bits & low_bits(63)) - (static_cast<u64>(exponent - 1) << 52);
    magnitude = round_magnitude(format, negative, digits, exponent - 1075, rounding, finite);
  }
  return (magnitude | (negative ? format.sign() : 0)) << format.padding;
}

u64 narrow_flushing(Type type, double value, Rounding rounding) {
  const Format format = format_of(type);
  // Doubled, a value just below the normal range is rounded to full precision.
  const bool tiny = (narrow(type, 2 * value, rounding) & (format.sign() - 1)) >> format.mantissa_bits < 2;
  return narrow(type, tiny ? std::copysign(0.0, value) : value, rounding);
}

u64 narrow_integer(Type type, bool negative, u64 magnitude, Rounding rounding) {
  const Format format = format_of(type);
  return round_magnitude(format, negative, magnitude, 0, rounding, false) | (negative ? format.sign() : 0);
}

u64 flush_denormal(Type type, u64 bits) {
  const Format format = format_of(type);
  return (bits & (format.sign() - 1)) >> format.mantissa_bits == 0 ? bits & format.sign() : bits;
}

double round_to_whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::TowardZero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

double add_rounding_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  if (!std::isfinite(sum) || error == 0) return sum;
  const auto bits = std::bit_cast<u64>(sum);
  return std::bit_cast<double>(((error < 0) == (sum < 0) ? bits : bits - 1) | 1);
}

}  // namespace warpsight::exec
