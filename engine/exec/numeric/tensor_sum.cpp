#include "engine/exec/numeric/tensor_sum.h"

#include <algorithm>
#include <cmath>

#include "engine/exec/numeric/formats.h"

namespace warpsight::exec {
namespace {

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<u64>(1023 + exponent) << 52); }

}  // namespace

Term term_of(Type type, u32 bits) {
  const int least = type == Type::E4M3 ? -6 : type == Type::E5M2 || type == Type::F16 ? -14 : -126;
  const double value = widen(type, bits);
  return {value, std::max(static_cast<int>(std::bit_cast<u64>(value) >> 52 & 0x7ff) - 1023, least)};
}

u32 tensor_sum(Summation summation, std::span<const Term> products, u32 addend) {
  const Term first = term_of(summation.type, addend);
  int largest = first.value != 0 ? first.exponent : summation.least_exponent();
  double rough = first.value;
  for (const Term& product : products) {
    if (product.value != 0) largest = std::max(largest, product.exponent);
    rough += product.value;
  }
  if (!std::isfinite(rough)) return static_cast<u32>(narrow(summation.type, rough));

  const double scale = power_of_two(summation.kept_bits - largest);
  auto units = static_cast<s64>(first.value * scale);
  for (const Term& product : products) units += static_cast<s64>(product.value * scale);
  const double sum = static_cast<double>(units) / scale;
  const bool cuts = summation.type == Type::F32 && std::abs(sum) < 0x1p128;
  u64 bits = narrow(summation.type, sum, cuts ? Rounding::TowardZero : Rounding::NearestEven);
  if (cuts) bits &= ~low_bits(static_cast<unsigned>(std::max(23 - summation.kept_bits, 0)));
  return (bits & low_bits(bits_of(summation.type) - 1)) == 0 ? 0 : static_cast<u32>(bits);
}

}  // namespace warpsight::exec
