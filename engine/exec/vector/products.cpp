// Dense matrix products of 16 rows, with the results of numeric/tensor_sum.h. Highway compiles this file for AVX2 and
// for AVX-512. A vector is a part of one of D's registers, in which four lanes share a row. So each word of A is spread
// over those four, and four columns of B are repeated for every row.

#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/matrix_product.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/vector/vectorized.h"

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/exec/vector/products.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpsight::exec::HWY_NAMESPACE {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<u32> words;
constexpr hn::ScalableTag<s32> integers;
constexpr hn::ScalableTag<s16> shorts;
constexpr hn::ScalableTag<float> floats;
using Words = hn::Vec<decltype(words)>;
using Integers = hn::Vec<decltype(integers)>;
using Shorts = hn::Vec<decltype(shorts)>;
using Floats = hn::Vec<decltype(floats)>;
constexpr unsigned step = sizeof(Words) / sizeof(u32);

// Highway's ConvertTo spends three more instructions on values that are too large.
#if HWY_TARGET == HWY_AVX2
HWY_INLINE Integers cut_to_whole(Floats value) { return {_mm256_cvttps_epi32(value.raw)}; }
HWY_INLINE Words multiply_pairs(Words a, Words b) { return {_mm256_madd_epi16(a.raw, b.raw)}; }
#else
HWY_INLINE Integers cut_to_whole(Floats value) { return {_mm512_cvttps_epi32(value.raw)}; }
HWY_INLINE Words multiply_pairs(Words a, Words b) { return {_mm512_madd_epi16(a.raw, b.raw)}; }
#endif

// Exponents have a float's bias. These are added for zeros, and for infinities and NaNs; no other exponent hides them.
constexpr int bias = 127, zero_exponent = -2000, special_exponent = 8000;
/// Between these, a float holds every product that counts, and the sum.
constexpr int lowest_safe_exponent = bias - 100, highest_safe_exponent = bias + 120;

/// What becomes of one word of a fragment: its two elements as floats, and their exponents in 16 bits each. A tf32 has
/// only the first. Of 8-bit floats it takes two at a time, and 8-bit integers are widened to two pairs of 16 bits.
enum Part : u8 { First, Second, Exponents, part_count };

/// By the word's place among the four lanes that share a row of A, or a column of B.
struct LeftFactors {
  std::array<std::array<Row, part_count>, 4> words;
};
struct alignas(32) RightFactors {
  std::array<std::array<std::array<u32, MatrixProduct::columns>, part_count>, 4> words;  ///< Even columns first.
};

/// The rows 0 to 7 in their even and odd columns, and then the rows 8 to 15.
using Sums = std::array<Row, 4>;
using SumRows = std::array<const u32*, 4>;

/// How to read a fragment. `pair` chooses between the lower and the upper two of a word's 8-bit floats.
struct Elements {
  Elements(const MatrixProduct& product, Type of, unsigned which_pair = 0) : type(of), pair(which_pair) {
    const bool like_float = type == Type::BF16 || type == Type::TF32;
    least_exponent = static_cast<s16>(bias + (like_float                                   ? -126
                                              : product.by_warpgroup && type == Type::E4M3 ? -6
                                                                                           : -14));
  }

  Type type;
  unsigned pair;
  s16 least_exponent;
};

/// The upper halves of two words, in one.
template <class Tag, class Vector>
HWY_INLINE auto upper_halves(Tag /*tag*/, Vector first, Vector second) {
  const hn::Repartition<s16, Tag> halves;
  return hn::OddEven(hn::BitCast(halves, second), hn::BitCast(halves, hn::ShiftRight<16>(first)));
}

/// Two 8-bit floats as halves. An e4m3 comes out 256 times too small.
template <class Tag, class Vector>
HWY_INLINE Vector as_halves(Tag tag, Vector bytes, Elements elements) {
  const hn::Repartition<u16, Tag> halves;
  bytes = hn::ShiftRightSame(bytes, static_cast<int>(16 * elements.pair));
  const Vector spread =
      (hn::ShiftLeft<8>(bytes) & hn::Set(tag, 0xff00)) | (hn::ShiftLeft<16>(bytes) & hn::Set(tag, 0xff000000));
  if (elements.type == Type::E5M2) return spread;
  const auto both = hn::BitCast(halves, spread), size = both & hn::Set(halves, 0x7f00);
  const auto not_a_number = hn::VecFromMask(halves, size == hn::Set(halves, 0x7f00));
  return hn::BitCast(tag, (both ^ size) | hn::ShiftRight<1>(size) | not_a_number);
}

/// Calls `keep(part, vector)` for each Part of the words.
template <Type kind, class Tag, class Vector, class Keep>
HWY_INLINE void split(Tag tag, Vector bits, Elements elements, Keep keep) {
  const hn::Repartition<s16, Tag> halves;
  if constexpr (kind == Type::S8) {
    const auto both = hn::BitCast(halves, bits);
    const auto kept = hn::Set(halves, static_cast<s16>(is_signed(elements.type) ? -1 : 0xff));
    keep(First, hn::BitCast(tag, hn::ShiftRight<8>(hn::ShiftLeft<8>(both)) & kept));
    keep(Second, hn::BitCast(tag, hn::ShiftRight<8>(both) & kept));
    return;
  }
  Vector first, second;
  if constexpr (kind == Type::TF32) {
    first = bits & hn::Set(tag, ~0x1fffU);
    keep(First, first);
    second = first |= hn::ShiftLeft<3>(first) & hn::Set(tag, 7U << 16);  // So that only a zero looks like one.
  } else {
    if constexpr (kind == Type::BF16) {
      first = hn::ShiftLeft<16>(bits);
      second = bits & hn::Set(tag, 0xffff0000);
    } else {
      const hn::Rebind<float, Tag> wide;
      const auto widened = [&](Vector lower) HWY_ATTR {
        const auto half = hn::BitCast(hn::Rebind<hwy::float16_t, Tag>{}, hn::TruncateTo(hn::Rebind<u16, Tag>{}, lower));
        const auto value = hn::PromoteTo(wide, half);
        if (kind == Type::F16) return hn::BitCast(tag, value);
        return hn::BitCast(tag, value * hn::Set(wide, elements.type == Type::E4M3 ? 256 : 1));
      };
      if (kind != Type::F16) bits = as_halves(tag, bits, elements);
      first = widened(bits);
      second = widened(hn::ShiftRight<16>(bits));
    }
    keep(First, first);
    keep(Second, second);
  }
  const auto sizes = upper_halves(tag, first, second) & hn::Set(halves, 0x7fff), stored = hn::ShiftRight<7>(sizes);
  auto exponents = hn::Max(stored, hn::Set(halves, elements.least_exponent));
  exponents += hn::IfThenElseZero(stored == hn::Set(halves, 0xff), hn::Set(halves, special_exponent));
  exponents += hn::IfThenElseZero(sizes == hn::Zero(halves), hn::Set(halves, zero_exponent));
  keep(Exponents, hn::BitCast(tag, exponents));
}

template <Type kind>
HWY_INLINE void take_rows(const u32* fragment, Elements elements, LeftFactors& to) {
  for (unsigned at = 0; at < warp_size; at += step) {
    split<kind>(words, hn::Load(words, fragment + at), elements, [&](Part part, Words value) HWY_ATTR {
      hn::Store(hn::Broadcast<0>(value), words, &to.words[0][part].lane[at]);
      hn::Store(hn::Broadcast<1>(value), words, &to.words[1][part].lane[at]);
      hn::Store(hn::Broadcast<2>(value), words, &to.words[2][part].lane[at]);
      hn::Store(hn::Broadcast<3>(value), words, &to.words[3][part].lane[at]);
    });
  }
}

template <Type kind>
HWY_INLINE void take_columns(const u32* fragment, Elements elements, RightFactors& to) {
  const hn::Full256<u32> eight;
  using Eight = hn::Vec256<u32>;
  const auto take = [&](unsigned word, Eight columns) HWY_ATTR {
    split<kind>(eight, columns, elements,
                [&](Part part, Eight value) HWY_ATTR { hn::Store(value, eight, to.words[word][part].data()); });
  };
  const auto two_columns = [&](unsigned first) HWY_ATTR { return hn::Load(eight, fragment + 4 * first); };
  const Eight first_low = hn::InterleaveLower(eight, two_columns(0), two_columns(4));
  const Eight first_high = hn::InterleaveUpper(eight, two_columns(0), two_columns(4));
  const Eight second_low = hn::InterleaveLower(eight, two_columns(2), two_columns(6));
  const Eight second_high = hn::InterleaveUpper(eight, two_columns(2), two_columns(6));
  take(0, hn::InterleaveLower(eight, first_low, second_low));
  take(1, hn::InterleaveUpper(eight, first_low, second_low));
  take(2, hn::InterleaveLower(eight, first_high, second_high));
  take(3, hn::InterleaveUpper(eight, first_high, second_high));
}

/// The factors of one vector of sums in the even columns, and one in the odd. `index` counts words along the depth.
struct Factors {
  HWY_INLINE Words left(unsigned index, Part part) const {
    return hn::Load(words, &a[index / 4 * 2].words[index % 4][part].lane[at]);
  }
  HWY_INLINE Words right(unsigned index, Part part, unsigned odd) const {
    return hn::LoadDup128(words, &b[index / 4].words[index % 4][part][4 * odd]);
  }

  const LeftFactors* a;  ///< At every other place, as the two halves of the rows take turns.
  const RightFactors* b;
  unsigned at;
};

/// The largest exponent among the products: that of the even column in a word's lower half, and of the odd one above.
template <unsigned tiles>
HWY_INLINE Shorts largest_exponents(Factors factors) {
  Shorts even, odd;
#pragma GCC unroll 16
  for (unsigned i = 0; i < 4 * tiles; ++i) {
    const Shorts own = hn::BitCast(shorts, factors.left(i, Exponents));
    const Shorts with_even = own + hn::BitCast(shorts, factors.right(i, Exponents, 0));
    const Shorts with_odd = own + hn::BitCast(shorts, factors.right(i, Exponents, 1));
    even = i == 0 ? with_even : hn::Max(even, with_even);
    odd = i == 0 ? with_odd : hn::Max(odd, with_odd);
  }
  const Words lower_of_odd = hn::ShiftLeft<16>(hn::BitCast(words, odd));
  return hn::Max(hn::OddEven(odd, even), upper_halves(words, hn::BitCast(words, even), lower_of_odd)) -
         hn::Set(shorts, bias);
}

/// Finds what turns each sum's terms into whole units: the upper halves of floats, paired like the exponents. Returns
/// false if some are not safe.
template <unsigned tiles, bool halves>
HWY_INLINE bool find_scales(const LeftFactors* a, const RightFactors* b, int kept_bits, const SumRows& c,
                            std::array<Row, 2>& scales) {
  const auto all = [](int value) HWY_ATTR { return hn::Set(shorts, static_cast<s16>(value)); };
  Shorts unsafe = all(0);  // In its sign.
#pragma GCC unroll 1
  for (unsigned lane = 0; lane < 2 * warp_size; lane += step) {
    const unsigned half = lane / warp_size, at = lane % warp_size;
    const Words even = hn::ShiftLeft<1>(hn::Load(words, c[2 * half] + at));
    const Words odd = hn::ShiftLeft<1>(hn::Load(words, c[2 * half + 1] + at));
    Shorts own = hn::ShiftRight<8>(upper_halves(words, even, odd)) & all(0xff);
    if (halves) own = hn::IfThenZeroElse(own == all(0), hn::Max(own, all(bias - 14)));
    const Shorts largest = largest_exponents<tiles>({a + half, b, at}), exponent = hn::Max(largest, own);
    const Shorts safe =
        hn::Max(exponent, all(halves ? bias + Summation{Type::F16}.least_exponent() : lowest_safe_exponent));
    unsafe |= all(highest_safe_exponent) - exponent;
    if (!halves && !hn::AllTrue(shorts, exponent == safe)) {  // Below the safe range there may only be zeros.
      const auto not_zero = [](Words value) HWY_ATTR { return value | (hn::Zero(words) - value); };
      unsafe |=
          (exponent - safe) & (upper_halves(words, not_zero(even), not_zero(odd)) | (all(zero_exponent / 2) - largest));
    }
    hn::Store(hn::BitCast(words, hn::ShiftLeft<7>(all(2 * bias + kept_bits) - safe)), words, &scales[half].lane[at]);
  }
  return hn::AllFalse(shorts, unsafe < all(0));
}

/// Turns a sum of units into a float. `size` is their absolute value.
template <bool halves>
HWY_INLINE Words from_units(Integers units, Integers size, Floats scale, Words kept) {
  // Without the bit that decides, rounding to nearest cuts.
  const Floats cut = hn::ConvertTo(floats, hn::AndNot(hn::ShiftRight<24>(size), size));
  Words bits = hn::BitCast(words, cut) & kept;
  // A half is rounded again, so this is rounded to odd.
  if (halves) bits |= hn::BitCast(words, hn::IfThenZeroElse(cut_to_whole(cut) == size, hn::Set(integers, 1)));
  bits |= hn::BitCast(words, units) & hn::Set(words, primitive::sign_bit);
  const Floats unit = hn::BitCast(floats, hn::Set(words, 2U * bias << 23) - hn::BitCast(words, scale));
  return hn::BitCast(words, hn::BitCast(floats, bits) * unit);
}

/// `d` becomes `c` plus the products of `tiles` registers of B. Returns false for what only the general handler can do.
template <unsigned tiles, unsigned parts, bool halves>
[[gnu::noinline]] bool add_products(const LeftFactors* a, const RightFactors* b, int kept_bits, const SumRows& c,
                                    Sums& d) {
  std::array<Row, 2> scales;
  if (!find_scales<tiles, halves>(a, b, kept_bits, c, scales)) return false;

  const Words kept = hn::Set(words, halves ? ~0U : ~0U << std::max(23 - kept_bits, 0));
  Words largest_size = hn::Zero(words);
#pragma GCC unroll 1
  for (unsigned lane = 0; lane < 2 * warp_size; lane += step) {
    const unsigned half = lane / warp_size, at = lane % warp_size;
    const Factors factors{a + half, b, at};
    const Words both = hn::Load(words, &scales[half].lane[at]);
    const Floats even_scale = hn::BitCast(floats, hn::ShiftLeft<16>(both));
    const Floats odd_scale = hn::BitCast(floats, both & hn::Set(words, 0xffff0000));
    Integers even = cut_to_whole(hn::BitCast(floats, hn::Load(words, c[2 * half] + at)) * even_scale);
    Integers odd = cut_to_whole(hn::BitCast(floats, hn::Load(words, c[2 * half + 1] + at)) * odd_scale);
#pragma GCC unroll 32
    for (unsigned k = 0; k < 4 * tiles * parts; ++k) {
      const auto part = static_cast<Part>(k % parts);
      const Floats own = hn::BitCast(floats, factors.left(k / parts, part));
      even += cut_to_whole(own * hn::BitCast(floats, factors.right(k / parts, part, 0)) * even_scale);
      odd += cut_to_whole(own * hn::BitCast(floats, factors.right(k / parts, part, 1)) * odd_scale);
      asm("" : "+v"(even.raw), "+v"(odd.raw));  // Or GCC finds all products first, and has no registers for them.
    }
    const Integers even_size = hn::Abs(even), odd_size = hn::Abs(odd);
    largest_size = hn::Max(largest_size, hn::Max(hn::BitCast(words, even_size), hn::BitCast(words, odd_size)));
    hn::Store(from_units<halves>(even, even_size, even_scale, kept), words, &d[2 * half].lane[at]);
    hn::Store(from_units<halves>(odd, odd_size, odd_scale, kept), words, &d[2 * half + 1].lane[at]);
  }
  for (unsigned i = 0; halves && i < d.size(); ++i) {
    for (u32& sum : d[i].lane)  // Never -0.
      sum = std::bit_cast<u32>(primitive::from_half(primitive::to_half(std::bit_cast<float>(sum))) + 0.0F);
  }
  // The products always fit, and an addend has fewer than 2^26 units. So a sum that has wrapped round is above this.
  return hn::AllTrue(words, largest_size < hn::Set(words, (1U << 31) - (1U << 26)));
}

template <Type kind>
HWY_INLINE bool add_all_products(const LeftFactors* a, const RightFactors* b, std::size_t tiles, Summation summation,
                                 const SumRows& c, Sums& d) {
  constexpr unsigned parts = kind == Type::TF32 ? 1 : 2;
  const int bits = summation.kept_bits;
  if (summation.type == Type::F32) {
    return tiles == 2   ? add_products<2, parts, false>(a, b, bits, c, d)
           : tiles == 1 ? add_products<1, parts, false>(a, b, bits, c, d)
                        : add_products<4, 2, false>(a, b, bits, c, d);
  }
  if (kind == Type::BF16 || kind == Type::TF32) return false;
  return tiles == 2   ? add_products<2, 2, true>(a, b, bits, c, d)
         : tiles == 1 ? add_products<1, 2, true>(a, b, bits, c, d)
                      : add_products<4, 2, true>(a, b, bits, c, d);
}

HWY_INLINE void add_byte_products(const MatrixProduct& product, const LeftFactors* a, const RightFactors* b,
                                  const SumRows& c, Sums& d) {
  for (unsigned row = 0; row < d.size(); ++row) {
    for (unsigned at = 0; at < warp_size; at += step) {
      const Factors factors{a + row / 2, b, at};
      Words products = hn::Zero(words);
      for (unsigned i = 0; i < 4 * product.b.size(); ++i) {
        for (const Part part : {First, Second})
          products += multiply_pairs(factors.left(i, part), factors.right(i, part, row % 2));
      }
      const Words addend = hn::Load(words, c[row] + at), sum = products + addend;
      const auto overflows = hn::TestBit((products ^ sum) & (addend ^ sum), hn::Set(words, primitive::sign_bit));
      const Words limit = hn::Set(words, INT32_MAX) + hn::ShiftRight<31>(products);
      hn::Store(product.saturates ? hn::IfThenElse(overflows, limit, sum) : sum, words, &d[row].lane[at]);
    }
  }
}

HWY_INLINE SumRows rows_in(const Sums& sums) {
  return {sums[0].lane.data(), sums[1].lane.data(), sums[2].lane.data(), sums[3].lane.data()};
}

/// Halves are made floats first, in `room`.
HWY_INLINE SumRows read_sums(const Context& context, const MatrixProduct& product, Sums& room) {
  const std::vector<Ref>& c = product.c;
  if (product.c_type != Type::F16) return {context.row(c[0]), context.row(c[1]), context.row(c[2]), context.row(c[3])};
  for (unsigned row = 0; row < room.size(); ++row) {
    const u32* both = context.row(c[row / 2]);
    for (unsigned lane = 0; lane < warp_size; ++lane)
      room[row].lane[lane] = std::bit_cast<u32>(primitive::from_half(both[lane] >> row % 2 * 16));
  }
  return rows_in(room);
}

HWY_INLINE void write_sums(const Context& context, const MatrixProduct& product, const Sums& sums) {
  for (unsigned row = 0; row < product.d.size(); ++row) {
    u32* target = context.row(product.d[row]);
    if (product.d_type != Type::F16) {
      for (unsigned at = 0; at < warp_size; at += step)
        hn::Store(hn::Load(words, &sums[row].lane[at]), words, target + at);
      continue;
    }
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      target[lane] = primitive::join_halves(primitive::to_half(std::bit_cast<float>(sums[2 * row].lane[lane])),
                                            primitive::to_half(std::bit_cast<float>(sums[2 * row + 1].lane[lane])));
    }
  }
}

/// A, ready for any number of products. For 8-bit floats, all lower pairs come before the upper ones.
template <Type kind>
class Multiplier {
 public:
  HWY_INLINE Multiplier(const Context& context, const MatrixProduct& product) {
    for (unsigned pair = 0; pair < pairs; ++pair) {
      for (std::size_t i = 0, count = product.a.size(); i < count; ++i)
        take_rows<kind>(context.row(product.a[i]), {product, product.a_type, pair}, a_[count * pair + i]);
    }
  }

  HWY_INLINE void multiply(const Op& op, Context& context) const {
    const auto& product = op.details<MatrixProduct>();
    const std::size_t tiles = product.b.size();
    std::array<RightFactors, 2 * pairs> b;
    for (unsigned pair = 0; pair < pairs; ++pair) {
      for (std::size_t i = 0; i < tiles; ++i)
        take_columns<kind>(context.row(product.b[i]), {product, product.b_type, pair}, b[tiles * pair + i]);
    }
    Sums widened, d;
    const SumRows c = read_sums(context, product, widened);
    if constexpr (kind == Type::S8) {
      add_byte_products(product, a_.data(), b.data(), c, d);
    } else if (kind == Type::E4M3 && !product.by_warpgroup
                   ? !add_in_two_steps(product, b.data(), c, d)
                   : !add_all_products<kind>(a_.data(), b.data(), pairs * tiles, product.summation(), c, d)) {
      return multiply_floats(op, context);
    }
    write_sums(context, product, d);
  }

 private:
  static constexpr std::size_t pairs = kind == Type::E4M3 ? 2 : 1;

  /// `mma` sums the lower pairs, then the upper ones, and adds C last.
  HWY_INLINE bool add_in_two_steps(const MatrixProduct& product, const RightFactors* b, const SumRows& c,
                                   Sums& d) const {
    const std::size_t tiles = product.b.size();
    d = {};
    for (std::size_t first = 0; first < pairs * tiles; first += tiles) {
      if (!add_all_products<kind>(&a_[2 * first], b + first, tiles, product.summation(), rows_in(d), d)) return false;
    }
    for (unsigned row = 0; row < d.size(); ++row) {
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        u32& sum = d[row].lane[lane];
        sum = std::bit_cast<u32>(primitive::float_add(std::bit_cast<float>(c[row][lane]), std::bit_cast<float>(sum)));
      }
    }
    return true;
  }

  std::array<LeftFactors, 4 * pairs> a_;
};

template <Type kind>
HWY_FLATTEN void multiply_dense_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) != 0) Multiplier<kind>{context, op.details<MatrixProduct>()}.multiply(op, context);
}

template <Type kind>
HWY_FLATTEN void multiply_tiles_quickly(const Op& op, Context& context, LaneMask lanes) {
  const auto& tiles = op.details<std::vector<TileProduct>>();
  const Multiplier<kind> a{context, tiles.front().product.details<MatrixProduct>()};
  for (const TileProduct& tile : tiles) {
    tile.fetch.run(tile.fetch, context, lanes);
    a.multiply(tile.product, context);
  }
}

template <Type... kinds>
Handler replacement_among(Handler handler) {
  Handler found = handler;
  ((found = handler == multiply_dense<kinds>   ? multiply_dense_quickly<kinds>
            : handler == multiply_tiles<kinds> ? multiply_tiles_quickly<kinds>
                                               : found),
   ...);
  return found;
}

}  // namespace

Handler product_for(Handler handler) {
  return replacement_among<Type::F16, Type::BF16, Type::TF32, Type::E4M3, Type::S8>(handler);
}
#endif
}  // namespace warpsight::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsight::exec {

Handler vectorized_product(Handler handler) {
  const bool has_avx512 =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? N_AVX3::product_for(handler) : N_AVX2::product_for(handler);
}

}  // namespace warpsight::exec
#endif
