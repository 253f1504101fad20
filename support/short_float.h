#pragma once

#include <algorithm>
#include <cmath>

namespace warpsight {

/// One of the two 16-bit floating-point formats.
struct ShortFloat {
  int fraction_bits;

  int bias() const { return (1 << (14 - fraction_bits)) - 1; }
  unsigned infinity() const { return 0x7fffU >> fraction_bits << fraction_bits; }

  /// Rounds to nearest even.
  unsigned encode(double value) const {
    if (std::isnan(value)) return 0x7fff;
    const unsigned sign = std::signbit(value) ? 0x8000 : 0;
    if (std::fabs(value) >= std::ldexp(2.0, bias())) return sign | infinity();
    const int exponent = std::max(std::ilogb(value), 1 - bias());
    // The leading 1, and any carry from rounding, add themselves to the exponent's field.
    const auto significand =
        static_cast<unsigned>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent)));
    return sign | ((static_cast<unsigned>(exponent + bias() - 1) << fraction_bits) + significand);
  }

  double decode(unsigned bits) const {
    const unsigned magnitude = bits & 0x7fff, one = 1U << fraction_bits;
    const int field = static_cast<int>(magnitude >> fraction_bits);
    double value = std::ldexp(magnitude % one + (field > 0 ? one : 0), std::max(field, 1) - bias() - fraction_bits);
    if (magnitude >= infinity()) value = magnitude == infinity() ? INFINITY : NAN;
    return bits == magnitude ? value : -value;
  }
};

inline constexpr ShortFloat half_format{10}, bfloat_format{7};

}  // namespace warpsight
