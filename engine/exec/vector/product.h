#pragma once

#include "engine/exec/vector/matrix.h"

// Dense matrix products of 16 rows, with the results of numeric/tensor_sum.h. A vector is one row of D: its even
// columns and then its odd ones, as a fragment has them in two registers.

namespace warpsight::exec::avx2 {

inline constexpr hn::Full256<s16> shorts;
using Shorts = hn::Vec256<s16>;
using Integers = hn::Vec256<s32>;

// Exponents for zeros, and for infinities and NaNs, that no sum with another exponent hides.
inline constexpr int zero_exponent = -2000, special_exponent = 8000;
/// Between these, a float holds every product that counts, and the sum.
inline constexpr int lowest_safe_exponent = -100, highest_safe_exponent = 120;

/// A register's elements as floats, and their exponents as 16-bit integers where the elements were.
template <Type type>
struct Factors {
  static constexpr unsigned depth = type == Type::TF32 ? 4 : 8;

  /// With `apart`, the words' lower elements come before their upper ones.
  template <bool apart>
  HWY_INLINE void set(unsigned at, Words elements, int least_exponent) {
    constexpr int fraction_bits = type == Type::F16 ? 10 : 7, bias = type == Type::F16 ? 15 : 127;
    float* to = &values[at * depth / 4];
    Words tops = elements;
    if constexpr (type == Type::F16) {
      if (apart) {
        alignas(16) static constexpr std::array<u32, 4> by_halves{0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a};
        elements = Words{_mm256_permute4x64_epi64(
            hn::TableLookupBytes(elements, hn::LoadDup128(words, by_halves.data())).raw, 0xd8)};
      }
      const auto halves = hn::BitCast(hn::Full256<hwy::float16_t>{}, elements);
      const hn::Full128<hwy::float16_t> eight;
      hn::Store(hn::PromoteTo(floats, hn::LowerHalf(eight, halves)), floats, to);
      hn::Store(hn::PromoteTo(floats, hn::UpperHalf(eight, halves)), floats, to + step);
    } else if constexpr (type == Type::BF16) {
      const Floats lower = hn::BitCast(floats, hn::ShiftLeft<16>(elements));
      const Floats upper = hn::BitCast(floats, elements & hn::Set(words, 0xffff0000));
      if (apart) {
        hn::Store(lower, floats, to);
        hn::Store(upper, floats, to + step);
      } else {
        hn::StoreInterleaved2(lower, upper, floats, to);
      }
    } else {
      elements &= hn::Set(words, ~0x1fffU);
      hn::Store(hn::BitCast(floats, elements), floats, to);
      tops = hn::ShiftRight<16>(elements) | (hn::ShiftRight<13>(elements) & hn::Set(words, 7));
    }
    const Shorts magnitudes = hn::BitCast(shorts, tops) & hn::Set(shorts, 0x7fff);
    const Shorts stored = hn::ShiftRight<fraction_bits>(magnitudes) - hn::Set(shorts, bias);
    Shorts exponent = hn::Max(stored, hn::Set(shorts, static_cast<s16>(least_exponent)));
    exponent += hn::IfThenElseZero(stored == hn::Set(shorts, bias + 1), hn::Set(shorts, special_exponent));
    exponent += hn::IfThenElseZero(magnitudes == hn::Zero(shorts), hn::Set(shorts, zero_exponent));
    hn::Store(hn::BitCast(words, exponent), words, &exponents.lane[at]);
  }

  alignas(32) std::array<float, 8 * depth> values;
  Row exponents;
};

/// A register of A: row after row.
template <Type type>
HWY_INLINE void take_rows(const u32* fragment, int least_exponent, Factors<type>& to) {
  WARPSIGHT_EACH_VECTOR(at) to.template set<false>(at, vector_at(fragment, at), least_exponent);
}

/// A register of B: depth after depth, with the columns in D's order.
template <Type type>
HWY_INLINE void take_columns(const u32* fragment, int least_exponent, Factors<type>& to) {
  const Vectors columns = read_row(fragment);
  const Words first_low = hn::InterleaveLower(words, columns[0], columns[16]);
  const Words first_high = hn::InterleaveUpper(words, columns[0], columns[16]);
  const Words second_low = hn::InterleaveLower(words, columns[8], columns[24]);
  const Words second_high = hn::InterleaveUpper(words, columns[8], columns[24]);
  const Vectors depths{
      {hn::InterleaveLower(words, first_low, second_low), hn::InterleaveUpper(words, first_low, second_low),
       hn::InterleaveLower(words, first_high, second_high), hn::InterleaveUpper(words, first_high, second_high)}};
  WARPSIGHT_EACH_VECTOR(at) to.template set<true>(at, depths[at], least_exponent);
}

/// Not ConvertTo, which spends three more instructions on values that are too large.
HWY_INLINE Integers cut_to_whole(Floats value) { return {_mm256_cvttps_epi32(value.raw)}; }

/// The largest exponent among a row's products. A's registers are at every other place of `a`.
template <unsigned tiles, Type type>
HWY_INLINE Integers largest_exponent(const Factors<type>* a, const Factors<type>* b, unsigned row) {
  Shorts largest;
#pragma GCC unroll 16
  for (unsigned i = 0; i < 4 * tiles; ++i) {
    const Words own = hn::Set(words, a[i / 4 * 2].exponents.lane[4 * row + i % 4]);
    const Shorts sum =
        hn::BitCast(shorts, own) + hn::BitCast(shorts, vector_at(b[i / 4].exponents.lane.data(), i % 4 * step));
    largest = i == 0 ? sum : hn::Max(largest, sum);
  }
  const Integers both = hn::BitCast(signed_words, largest);
  return hn::ShiftRight<16>(hn::Max(both, hn::ShiftLeft<16>(both)));
}

/// Adds the products of `tiles` registers of B to 16 rows of sums. Returns false for what only the general handler can
/// do.
template <unsigned tiles, bool halves, Type type>
[[gnu::noinline]] bool add_products(const Factors<type>* a, const Factors<type>* b, int kept_bits, float* sums) {
  constexpr unsigned depth = Factors<type>::depth;
  const auto all = [](int value) HWY_ATTR { return hn::Set(signed_words, value); };
  Integers unsafe = hn::Zero(signed_words);  // In its sign.

  // From here on, exponents have a float's bias.
  Floats scales[16];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 1
  for (unsigned row = 0; row < 16; ++row) {
    const Words addend = hn::ShiftLeft<1>(hn::BitCast(words, hn::Load(floats, sums + step * row)));
    Integers own = hn::BitCast(signed_words, hn::ShiftRight<24>(addend));
    if (halves) own = hn::IfThenZeroElse(own == all(0), hn::Max(own, all(127 - 14)));
    const Integers largest = largest_exponent<tiles>(a + row / 8, b, row % 8),
                   exponent = hn::Max(largest + all(127), own);
    const Integers safe =
        hn::Max(exponent, all(127 + (halves ? Summation{Type::F16}.least_exponent() : lowest_safe_exponent)));
    unsafe |= all(127 + highest_safe_exponent) - exponent;
    // Below the safe range there may only be zeros.
    const Integers not_zero =
        hn::Neg(hn::BitCast(signed_words, hn::ShiftRight<1>(addend))) | (all(zero_exponent / 2) - largest);
    if (!halves) unsafe |= (exponent - safe) & not_zero;
    scales[row] = hn::BitCast(floats, hn::ShiftLeft<23>(all(254 + kept_bits) - safe));
  }
  if (!is_zero(hn::BitCast(words, hn::ShiftRight<31>(unsafe)))) return false;

  const Words kept = hn::Set(words, halves ? ~0U : ~0U << std::max(23 - kept_bits, 0));
#pragma GCC unroll 1
  for (unsigned row = 0; row < 16; ++row) {
    const Floats scale = scales[row];
    const Factors<type>* own = a + row / 8;
    Integers products = hn::Zero(signed_words);
#pragma GCC unroll 32
    for (unsigned k = 0; k < tiles * depth; ++k) {
      const Floats factor = hn::Set(floats, own[k / depth * 2].values[row % 8 * depth + k % depth]);
      products += cut_to_whole(factor * hn::Load(floats, &b[k / depth].values[k % depth * step]) * scale);
    }
    const Integers addend = cut_to_whole(hn::Load(floats, sums + step * row) * scale);
    const Integers units = products + addend, size = hn::Abs(units);
    unsafe |= ((products ^ units) & (addend ^ units)) | size;
    // Without the bit that decides, rounding to nearest cuts.
    const Floats cut = hn::ConvertTo(floats, hn::AndNot(hn::ShiftRight<24>(size), size));
    Words bits = hn::BitCast(words, cut) & kept;
    // A half is rounded again, so this is rounded to odd.
    if (halves) bits |= hn::BitCast(words, hn::IfThenZeroElse(cut_to_whole(cut) == size, all(1)));
    bits |= hn::BitCast(words, units) & hn::Set(words, primitive::sign_bit);
    const Floats unit = hn::BitCast(floats, all(254 << 23) - hn::BitCast(signed_words, scale));
    hn::Store(hn::BitCast(floats, bits) * unit, floats, sums + step * row);
  }
  for (unsigned i = 0; halves && i < 16 * step; ++i)
    sums[i] = primitive::from_half(primitive::to_half(sums[i])) + 0.0F;  // Never -0.
  return is_zero(hn::BitCast(words, hn::ShiftRight<31>(unsafe)));
}

/// C and D as 16 rows of floats.
struct Sums {
  HWY_INLINE void read(const Context& context, const MatrixProduct& product) {
    for (unsigned half = 0; half < 2; ++half) {
      std::array<Row, 2> widened_rows;
      const bool packed = product.c_type == Type::F16;
      for (unsigned lane = 0; packed && lane < warp_size; ++lane) {
        const u32 both = context.row(product.c[half])[lane];
        widened_rows[0].lane[lane] = std::bit_cast<u32>(primitive::from_half(both));
        widened_rows[1].lane[lane] = std::bit_cast<u32>(primitive::from_half(both >> 16));
      }
      const u32* even = packed ? widened_rows[0].lane.data() : context.row(product.c[2 * half]);
      const u32* odd = packed ? widened_rows[1].lane.data() : context.row(product.c[2 * half + 1]);
      WARPSIGHT_EACH_VECTOR(at) {
        const Floats first = hn::BitCast(floats, vector_at(even, at)), second = hn::BitCast(floats, vector_at(odd, at));
        hn::Store(hn::ConcatLowerLower(floats, second, first), floats, &values[64 * half + 2 * at]);
        hn::Store(hn::ConcatUpperUpper(floats, second, first), floats, &values[64 * half + 2 * at + step]);
      }
    }
  }

  HWY_INLINE void write(const Context& context, const MatrixProduct& product) const {
    for (unsigned half = 0; half < 2; ++half) {
      std::array<Row, 2> wide_rows;
      const bool packed = product.d_type == Type::F16;
      u32* even = packed ? wide_rows[0].lane.data() : context.row(product.d[2 * half]);
      u32* odd = packed ? wide_rows[1].lane.data() : context.row(product.d[2 * half + 1]);
      WARPSIGHT_EACH_VECTOR(at) {
        const Words first = hn::BitCast(words, hn::Load(floats, &values[64 * half + 2 * at]));
        const Words second = hn::BitCast(words, hn::Load(floats, &values[64 * half + 2 * at + step]));
        hn::Store(hn::ConcatLowerLower(words, second, first), words, even + at);
        hn::Store(hn::ConcatUpperUpper(words, second, first), words, odd + at);
      }
      if (!packed) continue;
      u32* target = context.row(product.d[half]);
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        target[lane] = primitive::join_halves(primitive::to_half(std::bit_cast<float>(even[lane])),
                                              primitive::to_half(std::bit_cast<float>(odd[lane])));
      }
    }
  }

  alignas(32) std::array<float, 16 * step> values;
};

template <Type type>
HWY_INLINE bool add_all_products(const Factors<type>* a, const Factors<type>* b, std::size_t tiles, Summation summation,
                                 Sums& sums) {
  const bool halves = summation.type == Type::F16;
  float* rows = sums.values.data();
  const int bits = summation.kept_bits;
  if constexpr (type == Type::F16) {
    if (tiles == 4) return halves ? add_products<4, true>(a, b, bits, rows) : add_products<4, false>(a, b, bits, rows);
    if (halves) return tiles == 1 ? add_products<1, true>(a, b, bits, rows) : add_products<2, true>(a, b, bits, rows);
  }
  return !halves && (tiles == 1 ? add_products<1, false>(a, b, bits, rows) : add_products<2, false>(a, b, bits, rows));
}

template <Type type>
HWY_FLATTEN void multiply_dense_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  constexpr int least_exponent = type == Type::F16 ? -14 : -126;
  const auto& product = op.details<MatrixProduct>();
  std::array<Factors<type>, 4> a;
  std::array<Factors<type>, 2> b;
  for (std::size_t i = 0, count = product.a.size(); i < count; ++i)
    take_rows(context.row(product.a[i]), least_exponent, a[i]);
  for (std::size_t i = 0, count = product.b.size(); i < count; ++i)
    take_columns(context.row(product.b[i]), least_exponent, b[i]);
  Sums sums;
  sums.read(context, product);
  if (!add_all_products(a.data(), b.data(), product.b.size(), product.summation(), sums)) {
    return multiply_floats(op, context);
  }
  sums.write(context, product);
}

/// Two of each word's four 8-bit floats, as halves.
HWY_INLINE Row as_halves(const u32* fragment, Type type, unsigned pair) {
  const auto one = [type](u32 byte) {
    const float small = primitive::from_half((byte & 0x80) << 8 | (byte & 0x7f) << 7);
    return type == Type::E5M2 ? byte << 8 : (byte & 0x7f) == 0x7f ? 0x7fff : primitive::to_half(256 * small);
  };
  Row halves;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    halves.lane[lane] = one(fragment[lane] >> 16 * pair & 0xff) | one(fragment[lane] >> (16 * pair + 8) & 0xff) << 16;
  }
  return halves;
}

HWY_FLATTEN inline void multiply_small_floats_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const auto& product = op.details<MatrixProduct>();
  const auto least_exponent = [&](Type type) { return product.by_warpgroup && type == Type::E4M3 ? -6 : -14; };
  const std::size_t tiles = product.b.size();
  std::array<Factors<Type::F16>, 8> a;
  std::array<Factors<Type::F16>, 4> b;
  for (unsigned pair = 0; pair < 2; ++pair) {
    for (std::size_t i = 0; i < 2 * tiles; ++i) {
      const Row halves = as_halves(context.row(product.a[i]), product.a_type, pair);
      take_rows(halves.lane.data(), least_exponent(product.a_type), a[2 * tiles * pair + i]);
    }
    for (std::size_t i = 0; i < tiles; ++i) {
      const Row halves = as_halves(context.row(product.b[i]), product.b_type, pair);
      take_columns(halves.lane.data(), least_exponent(product.b_type), b[tiles * pair + i]);
    }
  }
  Sums sums, products{};
  sums.read(context, product);
  const Summation summation = product.summation();
  if (product.by_warpgroup ? !add_all_products(a.data(), b.data(), 2 * tiles, summation, sums)
                           : !add_all_products(a.data(), b.data(), tiles, summation, products) ||
                                 !add_all_products(&a[2 * tiles], &b[tiles], tiles, summation, products)) {
    return multiply_floats(op, context);
  }
  for (std::size_t i = 0; !product.by_warpgroup && i < sums.values.size(); ++i) {
    sums.values[i] = primitive::float_add(sums.values[i], products.values[i]);
  }
  sums.write(context, product);
}

/// The low and the high byte of each 16 bits, extended.
HWY_INLINE void split_bytes(Words bytes, bool with_sign, Shorts& low, Shorts& high) {
  const Shorts both = hn::BitCast(shorts, bytes), kept = hn::Set(shorts, static_cast<s16>(with_sign ? -1 : 0xff));
  low = hn::ShiftRight<8>(hn::ShiftLeft<8>(both)) & kept;
  high = hn::ShiftRight<8>(both) & kept;
}

/// Here a vector is two rows of one register of D.
HWY_FLATTEN inline void multiply_bytes_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const auto& product = op.details<MatrixProduct>();
  std::array<Row, 4> sums{};
  for (std::size_t tile = 0; tile < product.b.size(); ++tile) {
    const u32* b = context.row(product.b[tile]);
    for (unsigned i = 0; i < 8; ++i) {
      const unsigned word = i / 2, parity = i % 2;
      Row columns;
      for (unsigned lane = 0; lane < step; ++lane) columns.lane[lane] = b[8 * (lane % 4) + 4 * parity + word];
      Shorts b_low, b_high, a_low, a_high;
      split_bytes(vector_at(columns.lane.data(), 0), is_signed(product.b_type), b_low, b_high);
      const Words choice = hn::Set(words, 0x03020100 + 0x04040404 * word);
      for (unsigned half = 0; half < 2; ++half) {
        u32* row = sums[2 * half + parity].lane.data();
        WARPSIGHT_EACH_VECTOR(at) {
          const Words a = hn::TableLookupBytes(vector_at(context.row(product.a[2 * tile + half]), at), choice);
          split_bytes(a, is_signed(product.a_type), a_low, a_high);
          const Words low{_mm256_madd_epi16(a_low.raw, b_low.raw)}, high{_mm256_madd_epi16(a_high.raw, b_high.raw)};
          hn::Store(vector_at(row, at) + low + high, words, row + at);
        }
      }
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const u32* c = context.row(product.c[i]);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const u32 products = sums[i].lane[lane], sum = products + c[lane];
      const bool overflows = product.saturates && ((products ^ sum) & (c[lane] ^ sum)) >> 31 != 0;
      sums[i].lane[lane] = overflows ? INT32_MAX + (products >> 31) : sum;
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) std::memcpy(context.row(product.d[i]), &sums[i], sizeof(Row));
}

inline void add_matrix_products(Replacements& table) {
  table[multiply_dense<Type::F16>] = multiply_dense_quickly<Type::F16>;
  table[multiply_dense<Type::BF16>] = multiply_dense_quickly<Type::BF16>;
  table[multiply_dense<Type::TF32>] = multiply_dense_quickly<Type::TF32>;
  table[multiply_dense<Type::E4M3>] = multiply_small_floats_quickly;
  table[multiply_dense<Type::S8>] = multiply_bytes_quickly;
}

}  // namespace warpsight::exec::avx2
