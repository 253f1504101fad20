#include "engine/libraries/blas/problem.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/read_at.h"

namespace warpsight::libraries::blas {
namespace {

double half_value(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

Stride stride_kind(std::int64_t stride) { return stride == 0 ? Stride::Zero : stride == 1 ? Stride::One : Stride::Any; }

/// `along_rows` says whether the kernel can use neighbours that lie in one column.
Layout layout_of(const Array& array, std::int64_t rows, std::int64_t columns, bool along_rows) {
  Layout layout{array.type, stride_kind(array.row), stride_kind(array.column), 1, array.indirect};
  const bool by_rows = layout.by_rows();
  // The host cannot see how the pointers in a list are aligned.
  if (array.indirect || (by_rows ? array.column != 1 : !along_rows)) return layout;
  const int bytes = bytes_of(array.type);
  const std::uint64_t multiples =
      array.address / bytes | array.batch | (by_rows ? array.row | columns : array.column | rows);
  layout.width = 16 / bytes;
  while (multiples % layout.width != 0) layout.width /= 2;
  return layout;
}

}  // namespace

/// Sums that may be made in 16 bits, or by emulation, are made in the full type.
Element Problem::compute_in(ComputeType mode) {
  using enum ComputeType;
  allows_tf32 = mode == F32FastTF32 || mode == F32FastF16 || mode == F32FastBF16;
  if (mode == F64 || mode == F64Pedantic || mode == F64Emulated) return sum = Element::F64;
  if (mode == S32 || mode == S32Pedantic) return sum = Element::S32;
  sum = Element::F32;
  if (mode == F16 || mode == F16Pedantic) return Element::F16;
  require(allows_tf32 || mode == F32 || mode == F32Pedantic || mode == F32Emulated);
  return sum;
}

void Problem::set_factor(Role role, const void* factor, Element type, bool on_device) {
  require(factor != nullptr);
  if (on_device) {
    arrays[role] = {type, address_of(factor)};
    return;
  }
  (role == Alpha ? alpha : beta) = type == Element::F64   ? read_at<double>(factor)
                                   : type == Element::F32 ? read_at<float>(factor)
                                   : type == Element::S32 ? static_cast<double>(read_at<std::int32_t>(factor))
                                                          : half_value(read_at<std::uint16_t>(factor));
}

void Problem::check_types(unsigned architecture) const {
  for (int role = 0; role < roles; ++role) {
    const Element type = arrays[role].type;
    if (type == Element::None) continue;
    const bool is_factor = is_product() && role <= B;
    const bool fits = type == sum || (type == Element::S8 ? is_factor && sum != Element::F64
                                                          : sum == Element::F32 && bytes_of(type) < 4);
    if (!fits)
      refuse(name_of(type) + (is_factor ? " matrices" : " results or terms") + " with sums in " + name_of(sum));
    if (architecture < (is_fp8(type) ? 89 : type == Element::BF16 ? 80 : 0))
      refuse(name_of(type) + " on a GPU that lacks it");
  }
  const Element a = arrays[A].type, b = arrays[B].type;
  if (is_product() && a != b && !(is_fp8(a) && is_fp8(b))) refuse("a product of " + name_of(a) + " and " + name_of(b));
  if ((activation == Activation::Gelu || has(Largest)) && sum != Element::F32)
    refuse("GELU or amax in " + name_of(sum));
  if (activation == Activation::Relu && sum == Element::S32) refuse("ReLU in s32");
}

Problem Problem::normalized() const {
  Problem problem = *this;
  std::array<Array, roles>& its = problem.arrays;
  if ((alpha == 0 && !has(Alpha)) || (is_product() && depth == 0)) its[A] = its[B] = {};
  if (!has(C) || (beta == 0 && !has(Beta)) || (has(Beta) && its[C].address == 0)) its[C] = its[Beta] = its[ScaleC] = {};

  const bool is_column = rows > 1 && (columns == 1 || (its[D].row == 1 && its[D].column != 1));
  if (is_column) {
    std::swap(problem.rows, problem.columns);
    if (problem.is_product()) std::swap(its[A], its[B]);
    for (int role = problem.is_product() ? D : A; role < roles; ++role) its[role] = its[role].transposed();
  }
  constexpr std::int64_t limit = std::numeric_limits<std::int32_t>::max() - (1 << 24);
  if (std::max({rows, columns, depth, batches}) > limit) refuse("sizes of 2^31 or nearly");
  for (int role = 0; role < roles; ++role) {
    Array& array = its[role];
    if (!problem.has(static_cast<Role>(role))) continue;
    const bool is_factor = problem.is_product() && role <= B;
    if ((role == B ? problem.columns : problem.rows) == 1) array.row = 0;
    if ((is_factor ? depth : problem.columns) == 1) array.column = 0;
    if (batches == 1) array.batch = 0;
    if (std::max(std::abs(array.row), std::abs(array.column)) > limit / bytes_of(array.type))
      refuse("a leading dimension or an increment of 2 GiB or more");
  }
  return problem;
}

Form Problem::form(unsigned architecture) const {
  Form form{.architecture = architecture, .sum = sum, .activation = activation, .batched = batches > 1};
  for (int role = 0; role < roles; ++role) {
    if (!has(static_cast<Role>(role))) continue;
    const bool is_factor = is_product() && role <= B;
    form.layouts[role] = layout_of(arrays[role], role == B ? columns : rows, is_factor ? depth : columns, is_factor);
  }
  return form;
}

}  // namespace warpsight::libraries::blas
