#pragma once

#include "engine/exec/vector/survey.h"

namespace warpsight::exec::avx2 {

inline constexpr hn::Full128<u16> eight_halves;
using Line = hn::Vec128<u16>;

/// 8 x 8 elements of 16 bits.
struct Tile {
  Line line[8];  // NOLINT(modernize-avoid-c-arrays): std::array is not compiled for AVX2
};

#define WARPSIGHT_EACH_OF_8(i) _Pragma("GCC unroll 8") for (unsigned i = 0; i < 8; ++i)

HWY_INLINE Line line_at(const void* data) { return hn::LoadU(eight_halves, static_cast<const u16*>(data)); }

/// Three perfect shuffles.
HWY_INLINE void transpose(Tile& tile) {
#pragma GCC unroll 3
  for (unsigned round = 0; round < 3; ++round) {
    const Tile before = tile;
    WARPSIGHT_EACH_OF_8(i) {
      const Line first = before.line[i / 2], second = before.line[i / 2 + 4];
      tile.line[i] = i % 2 == 0 ? hn::InterleaveLower(eight_halves, first, second)
                                : hn::InterleaveUpper(eight_halves, first, second);
    }
  }
}

inline void load_matrices_quickly(const Op& op, Context& context, LaneMask lanes) {
  const auto& move = op.details<MatrixMove>();
  const auto addressing = static_cast<LaneMask>(low_bits(8 * move.matrices.size()));
  Survey survey;
  if (lanes != all_lanes || !take_survey<16>(op, context, addressing, move.pointer, move.window, survey) ||
      survey.space != isa::Space::Shared) {
    return load_matrices(op, context, lanes);
  }
  report_survey(context, survey, addressing, 16);
  const u32* offsets = survey.offsets.lane.data();
  for (const Ref matrix : move.matrices) {
    Tile tile;
    WARPSIGHT_EACH_OF_8(i) tile.line[i] = line_at(survey.data + *offsets++);
    if (move.transposes) transpose(tile);
    auto* target = reinterpret_cast<u16*>(context.row(matrix));
    WARPSIGHT_EACH_OF_8(i) hn::Store(tile.line[i], eight_halves, target + 8 * i);
  }
}

template <Type type>
HWY_INLINE Floats widen_line(Line line) {
  using Half = std::conditional_t<type == Type::F16, hwy::float16_t, hwy::bfloat16_t>;
  return hn::PromoteTo(floats, hn::BitCast(hn::Full128<Half>{}, line));
}

/// A register of A: 8 rows, one after another.
template <Type type>
HWY_INLINE void widen_rows(const u32* fragment, float* to) {
  if constexpr (type == Type::TF32) {
    WARPSIGHT_EACH_VECTOR(at)
    hn::Store(hn::BitCast(floats, vector_at(fragment, at) & hn::Set(words, ~0x1fffU)), floats, to + at);
  } else {
    WARPSIGHT_EACH_OF_8(i) hn::Store(widen_line<type>(line_at(fragment + 4 * i)), floats, to + 8 * i);
  }
}

/// A register of B: for each depth, the even columns and then the odd ones, as a row of C has them in two registers.
template <Type type>
HWY_INLINE void widen_columns(const u32* fragment, float* to) {
  if constexpr (type == Type::TF32) {
    for (unsigned k = 0; k < 4; ++k) {
      WARPSIGHT_EACH_OF_8(i) to[8 * k + i] = std::bit_cast<float>(fragment[4 * (i % 4 * 2 + i / 4) + k] & ~0x1fffU);
    }
  } else {
    Tile tile;
    WARPSIGHT_EACH_OF_8(i) tile.line[i] = line_at(fragment + 4 * (i % 4 * 2 + i / 4));
    transpose(tile);
    WARPSIGHT_EACH_OF_8(k) hn::Store(widen_line<type>(tile.line[k]), floats, to + 8 * k);
  }
}

HWY_INLINE void split_halves(const u32* packed, Row* even_and_odd) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    even_and_odd[0].lane[lane] = std::bit_cast<u32>(primitive::from_half(packed[lane]));
    even_and_odd[1].lane[lane] = std::bit_cast<u32>(primitive::from_half(packed[lane] >> 16));
  }
}

HWY_INLINE Words canonical_bits(Floats sums) {
  return hn::BitCast(words, hn::IfThenElse(hn::IsNaN(sums), hn::Set(floats, primitive::canonical_nan), sums));
}

/// Sums in order of depth, as the general handler does. Only f16 products are always exact, and so may be fused.
template <Type type>
HWY_FLATTEN void multiply_dense_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  constexpr unsigned depth = type == Type::TF32 ? 4 : 8;  // Of a register.
  const auto& product = op.details<MatrixProduct>();
  const bool packed = product.d_type == Type::F16;
  alignas(32) std::array<std::array<float, 8 * depth>, 4> a;
  alignas(32) std::array<std::array<float, 8 * depth>, 2> b;
  for (std::size_t i = 0; i < product.a.size(); ++i) widen_rows<type>(context.row(product.a[i]), a[i].data());
  for (std::size_t i = 0; i < product.b.size(); ++i) widen_columns<type>(context.row(product.b[i]), b[i].data());

  std::array<Row, 4> results;
  for (unsigned half = 0; half < 2; ++half) {
    Row* result = &results[2 * half];
    if (packed) split_halves(context.row(product.c[half]), result);
    const u32* even = packed ? result[0].lane.data() : context.row(product.c[2 * half]);
    const u32* odd = packed ? result[1].lane.data() : context.row(product.c[2 * half + 1]);
    Floats sums[8];  // NOLINT(modernize-avoid-c-arrays)
    WARPSIGHT_EACH_OF_8(row) {
      sums[row] = hn::BitCast(
          floats, hn::Combine(words, hn::Load(four_words, odd + 4 * row), hn::Load(four_words, even + 4 * row)));
    }
    for (std::size_t tile = 0; tile < product.b.size(); ++tile) {
#pragma GCC unroll 1
      for (unsigned k = 0; k < depth; ++k) {
        const Floats columns = hn::Load(floats, &b[tile][8 * k]);
        WARPSIGHT_EACH_OF_8(row) {
          const Floats factor = hn::Set(floats, a[2 * tile + half][depth * row + k]);
          sums[row] = type == Type::F16 ? hn::MulAdd(factor, columns, sums[row]) : factor * columns + sums[row];
        }
      }
    }
    WARPSIGHT_EACH_VECTOR(at) {
      const Words first = canonical_bits(sums[at / 4]), second = canonical_bits(sums[at / 4 + 1]);
      hn::Store(hn::ConcatLowerLower(words, second, first), words, &result[0].lane[at]);
      hn::Store(hn::ConcatUpperUpper(words, second, first), words, &result[1].lane[at]);
    }
  }
  for (unsigned i = 0; packed && i < 2; ++i) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      results[i].lane[lane] =
          primitive::join_halves(primitive::to_half(std::bit_cast<float>(results[2 * i].lane[lane])),
                                 primitive::to_half(std::bit_cast<float>(results[2 * i + 1].lane[lane])));
    }
  }
  for (std::size_t i = 0; i < product.d.size(); ++i)
    write_row(context.row(product.d[i]), all_lanes, read_row(results[i].lane.data()));
}

inline void add_matrices(Replacements& table) {
  table[load_matrices] = load_matrices_quickly;
  table[multiply_dense<Type::F16>] = multiply_dense_quickly<Type::F16>;
  table[multiply_dense<Type::BF16>] = multiply_dense_quickly<Type::BF16>;
  table[multiply_dense<Type::TF32>] = multiply_dense_quickly<Type::TF32>;
}

}  // namespace warpsight::exec::avx2
