#include <algorithm>
#include <cmath>
#include <sstream>

#include "tests/validation/conformance/suite.h"

namespace warpsight::conformance {
namespace {

struct Decoded {
  bool nan, infinite;
  double value, ulp;
};

Decoded decode(const Output& type, u64 bits) {
  const unsigned exponent_bits = type.bits - 1 - type.mantissa;
  const u64 fraction = bits & low_mask(type.mantissa), exponent = bits >> type.mantissa & low_mask(exponent_bits);
  const bool special = exponent == low_mask(exponent_bits);
  const int scale = int(std::max<u64>(exponent, 1)) - int(low_mask(exponent_bits - 1)) - int(type.mantissa);
  const double magnitude = std::ldexp(double(fraction | u64{exponent != 0} << type.mantissa), scale);
  return {special && (type.only_all_ones_is_nan ? fraction == low_mask(type.mantissa) : fraction != 0),
          special && fraction == 0, bits >> (type.bits - 1) ? -magnitude : magnitude, std::ldexp(1.0, scale)};
}

bool lane_matches(const Form& form, const Output& type, u64 expected, u64 got) {
  if (expected == got) return true;
  if (type.mantissa == 0) return false;
  const Decoded want = decode(type, expected), have = decode(type, got);
  if (want.nan || have.nan) return want.nan && have.nan;
  if (!form.approximate()) return expected >> type.ignored == got >> type.ignored;
  if (want.infinite || have.infinite || want.value == have.value) return false;  // equal values: +0 against -0
  // The documented error, plus one unit in the last place for the rounding of an exact implementation.
  const double bound = std::max({form.abs, form.rel * std::fabs(want.value), form.ulp * want.ulp}) + want.ulp;
  return std::fabs(want.value - have.value) <= bound;
}

bool case_matches(const Form& form, const u64* expected, const u64* got) {
  for (size_t k = 0; k < form.out.size(); ++k) {
    const Output& type = form.out[k];
    for (unsigned shift = 0; shift < type.bits * type.lanes; shift += type.bits)
      if (!lane_matches(form, type, expected[k] >> shift & low_mask(type.bits), got[k] >> shift & low_mask(type.bits)))
        return false;
  }
  return true;
}

}  // namespace

string first_mismatch(const Form& form, const vector<u64>& inputs, const vector<u64>& expected,
                      const vector<u64>& got) {
  for (size_t i = 0; i < form.cases; ++i) {
    const size_t first = i * form.out_slots();
    if (case_matches(form, &expected[first], &got[first])) continue;
    std::ostringstream text;
    text << form.title << ", case " << i << std::hex << std::showbase << ": inputs";
    for (size_t k = 0; k < form.in.size(); ++k) text << ' ' << inputs[i * form.in_slots() + k];
    for (const vector<u64>* results : {&expected, &got}) {
      text << (results == &got ? ", got" : ", expected");
      for (size_t k = 0; k < form.out.size(); ++k)
        text << ' ' << ((*results)[first + k] & low_mask(8 * form.out[k].bytes()));
    }
    return text.str();
  }
  return {};
}

}  // namespace warpsight::conformance
