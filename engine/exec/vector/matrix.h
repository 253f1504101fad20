#pragma once

#include "engine/exec/vector/rows.h"

namespace warpsight::exec::avx2 {

/// Turns a row of 64 halves into floats, in the same order.
template <Type type>
HWY_INLINE void widen_halves(const u32* row, float* to) {
  using Half = std::conditional_t<type == Type::F16, hwy::float16_t, hwy::bfloat16_t>;
  for (unsigned at = 0; at < 2 * warp_size; at += step) {
    const auto halves = hn::BitCast(hn::Full128<Half>{}, hn::Load(four_words, row + at / 2));
    hn::Store(hn::PromoteTo(floats, halves), floats, to + at);
  }
}

/// A register of C or D holds one element of each of 8 rows by 4 column pairs, so a vector is two rows of four columns.
/// Products and sums are rounded apart, and in order of depth, as in the general handler.
template <Type type>
void multiply_halves_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const auto& product = op.details<MatrixProduct>();
  // Each register is an 8 x 8 tile, line after line.
  alignas(32) std::array<std::array<float, 64>, 4> a;
  alignas(32) std::array<std::array<float, 64>, 2> b;
  for (unsigned i = 0; i < a.size(); ++i) widen_halves<type>(context.row(product.a[i]), a[i].data());
  for (unsigned i = 0; i < b.size(); ++i) widen_halves<type>(context.row(product.b[i]), b[i].data());

  // For each depth, B's even columns and then its odd ones.
  alignas(32) std::array<std::array<float, 8>, 16> columns;
  for (unsigned k = 0; k < 16; ++k) {
#pragma GCC unroll 8
    for (unsigned column = 0; column < 8; ++column)
      columns[k][column % 2 * 4 + column / 2] = b[k / 8][8 * column + k % 8];
  }

  std::array<Row, 4> results;
  for (unsigned half = 0; half < 2; ++half) {
    const Vectors even = read_row(context.row(product.c[2 * half])),
                  odd = read_row(context.row(product.c[2 * half + 1]));
    Floats sums[8];  // NOLINT(modernize-avoid-c-arrays)
    WARPSIGHT_EACH_VECTOR(at) {
      sums[at / 4] = hn::BitCast(floats, even[at]);
      sums[at / 4 + 1] = hn::BitCast(floats, odd[at]);
    }
    for (unsigned k = 0; k < 16; ++k) {
      const float* tile = &a[k / 8 * 2 + half][k % 8];
      const Floats even_columns = hn::LoadDup128(floats, &columns[k][0]),
                   odd_columns = hn::LoadDup128(floats, &columns[k][4]);
      WARPSIGHT_EACH_VECTOR(at) {
        const Floats rows =
            hn::ConcatUpperLower(floats, hn::Set(floats, tile[2 * at + 8]), hn::Set(floats, tile[2 * at]));
        sums[at / 4] += rows * even_columns;
        sums[at / 4 + 1] += rows * odd_columns;
      }
    }
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) {
      const Floats sum = hn::IfThenElse(hn::IsNaN(sums[i]), hn::Set(floats, primitive::canonical_nan), sums[i]);
      hn::Store(hn::BitCast(words, sum), words, &results[2 * half + i % 2].lane[i / 2 * step]);
    }
  }
  for (unsigned i = 0; i < results.size(); ++i)
    write_row(context.row(product.d[i]), all_lanes, read_row(results[i].lane.data()));
}

inline void add_matrices(Replacements& table) {
  table[multiply_halves<Type::F16>] = multiply_halves_quickly<Type::F16>;
  table[multiply_halves<Type::BF16>] = multiply_halves_quickly<Type::BF16>;
}

}  // namespace warpsight::exec::avx2
