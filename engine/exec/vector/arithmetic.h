#pragma once

#include "engine/exec/vector/rows.h"

namespace warpsight::exec::avx2 {

template <class T, std::size_t index>
HWY_INLINE auto argument(const Op& op, const Context& context) {
  if constexpr (std::is_class_v<T>) {
    return SameForAll<T>{op.options.as<T>()};
  } else {
    return Lanes<T>{context, op.operands[index]};
  }
}

/// Applies a primitive to all 32 lanes in a loop that the compiler turns into vector code, and keeps those of `lanes`.
template <auto function, class Result, class... Sources>
HWY_INLINE void apply_to_all(const Op& op, Context& context, LaneMask lanes, Sources... sources) {
  Row low;
  [[maybe_unused]] Row high;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const auto bits = to_bits(function(sources[lane]...));
    low.lane[lane] = std::is_same_v<Result, bool> ? 0 - static_cast<u32>(bits) : static_cast<u32>(bits);
    if constexpr (sizeof(Result) == 8) high.lane[lane] = static_cast<u32>(bits >> 32);
  }
  if constexpr (std::is_same_v<Result, bool>) {
    LaneMask holds = 0;
    WARPSIGHT_EACH_VECTOR(at) holds |= lanes_of(hn::MaskFromVec(vector_at(low.lane.data(), at)), at);
    context.set_predicate(op.operands[0], lanes, holds);
  } else {
    u32* target = context.row(op.operands[0]);
    write_row(target, lanes, read_row(low.lane.data()));
    if constexpr (sizeof(Result) == 8) write_row(target + warp_size, lanes, read_row(high.lane.data()));
  }
}

/// An operand as 64-bit values, in the order of lanes that costs least to get.
template <class T>
struct Interleaved {
  HWY_INLINE explicit Interleaved(const u32* row) {
    WARPSIGHT_EACH_VECTOR(at) {
      const Words low = vector_at(row, at), high = sizeof(T) == 8 ? vector_at(row + warp_size, at) : hn::Zero(words);
      hn::Store(hn::BitCast(pairs, hn::InterleaveLower(words, low, high)), pairs, &bits[at]);
      hn::Store(hn::BitCast(pairs, hn::InterleaveUpper(words, low, high)), pairs, &bits[at + step / 2]);
    }
  }

  alignas(32) std::array<u64, warp_size> bits;
};

template <auto function, class Result, class... Sources>
HWY_INLINE void apply_to_pairs(const Op& op, Context& context, LaneMask lanes, const Interleaved<Sources>&... sources) {
  alignas(32) std::array<u64, warp_size> results;
  for (unsigned i = 0; i < warp_size; ++i) {
    const u64 bits = to_bits(function(from_bits<Sources>(sources.bits[i])...));
    results[i] = std::is_same_v<Result, bool> ? (bits != 0 ? ~u64{0} : 0) : bits;
  }
  Vectors low, high;
  WARPSIGHT_EACH_VECTOR(at) {
    const Words x = hn::BitCast(words, hn::Load(pairs, &results[at])),
                y = hn::BitCast(words, hn::Load(pairs, &results[at + step / 2]));
    const Words even = hn::InterleaveLower(words, x, y), odd = hn::InterleaveUpper(words, x, y);
    low[at] = hn::InterleaveLower(words, even, odd);
    high[at] = hn::InterleaveUpper(words, even, odd);
  }
  if constexpr (std::is_same_v<Result, bool>) {
    LaneMask holds = 0;
    WARPSIGHT_EACH_VECTOR(at) holds |= lanes_of(hn::MaskFromVec(low[at]), at);
    context.set_predicate(op.operands[0], lanes, holds);
  } else {
    u32* target = context.row(op.operands[0]);
    write_row(target, lanes, low);
    write_row(target + warp_size, lanes, high);
  }
}

template <auto function, class Result, class... Parameters, std::size_t... index>
HWY_INLINE void bind_and_apply(const Op& op, Context& context, LaneMask lanes, Result (* /*signature*/)(Parameters...),
                               std::index_sequence<index...> /*indices*/) {
  constexpr std::size_t first = Signature<decltype(function)>::has_options ? 0 : 1;
  if constexpr (first == 1 && rows_of(of<function>.sources[0]) == 2 && sizeof(Result) != 4) {
    apply_to_pairs<function, Result>(op, context, lanes,
                                     Interleaved<Parameters>{context.row(op.operands[1 + index])}...);
  } else {
    apply_to_all<function, Result>(op, context, lanes, argument<Parameters, first + index>(op, context)...);
  }
}

template <auto function>
HWY_FLATTEN void widened(const Op& op, Context& context, LaneMask lanes) {
  constexpr std::size_t count = of<function>.arity + (Signature<decltype(function)>::has_options ? 1 : 0);
  bind_and_apply<function>(op, context, lanes, function, std::make_index_sequence<count>{});
}

// These work on the two rows of a 64-bit value as they are.

template <unsigned rows>
void select_rows(const Op& op, Context& context, LaneMask lanes) {
  const LaneMask first = context.predicate(op.operands[3]);
  const u32 *a = context.row(op.operands[1]), *b = context.row(op.operands[2]);
  u32* target = context.row(op.operands[0]);
  for (unsigned row = 0; row < rows * warp_size; row += warp_size) {
    Vectors chosen;
    WARPSIGHT_EACH_VECTOR(at)
    chosen[at] = hn::IfThenElse(mask_at(first, at), vector_at(a + row, at), vector_at(b + row, at));
    write_row(target + row, lanes, chosen);
  }
}

enum class UpperRow : u8 { Next, Operand, Zero, Sign };

template <UpperRow upper>
void make_pair(const Op& op, Context& context, LaneMask lanes) {
  const u32* source = context.row(op.operands[1]);
  u32* target = context.row(op.operands[0]);
  const Vectors low = read_row(source);
  Vectors high;
  WARPSIGHT_EACH_VECTOR(at) {
    if constexpr (upper == UpperRow::Next) high[at] = vector_at(source + warp_size, at);
    if constexpr (upper == UpperRow::Operand) high[at] = vector_at(context.row(op.operands[2]), at);
    if constexpr (upper == UpperRow::Zero) high[at] = hn::Zero(words);
    if constexpr (upper == UpperRow::Sign) high[at] = hn::Zero(words) - hn::ShiftRight<31>(low[at]);
  }
  write_row(target, lanes, low);
  write_row(target + warp_size, lanes, high);
}

/// For an operation on bits, whose two rows have nothing to do with each other.
template <auto function>
HWY_FLATTEN void each_row(const Op& op, Context& context, LaneMask lanes) {
  Op upper = op;
  for (unsigned i = 0; i < 3; ++i) upper.operands[i] = next_row(op.operands[i]);
  widened<function>(op, context, lanes);
  widened<function>(upper, context, lanes);
}

HWY_INLINE void add_to(Words& low, Words& high, Words other_low, Words other_high) {
  low += other_low;
  high += other_high - hn::VecFromMask(words, low < other_low);
}

template <unsigned terms>
void add_pairs(const Op& op, Context& context, LaneMask lanes) {
  const u32* first = context.row(op.operands[1]);
  Vectors low = read_row(first), high = read_row(first + warp_size);
  for (unsigned term = 2; term <= terms; ++term) {
    const u32* other = context.row(op.operands[term]);
    WARPSIGHT_EACH_VECTOR(at) add_to(low[at], high[at], vector_at(other, at), vector_at(other + warp_size, at));
  }
  u32* target = context.row(op.operands[0]);
  write_row(target, lanes, low);
  write_row(target + warp_size, lanes, high);
}

template <class T>
void multiply_add_to_pair(const Op& op, Context& context, LaneMask lanes) {
  const hn::Full256<T> factors;
  const u32 *a = context.row(op.operands[1]), *b = context.row(op.operands[2]), *c = context.row(op.operands[3]);
  Vectors low, high;
  WARPSIGHT_EACH_VECTOR(at) {
    const auto x = hn::BitCast(factors, vector_at(a, at)), y = hn::BitCast(factors, vector_at(b, at));
    const Words even = hn::BitCast(words, hn::MulEven(x, y));
    const Words odd = hn::BitCast(words, hn::MulEven(hn::DupOdd(x), hn::DupOdd(y)));
    low[at] = hn::OddEven(hn::DupEven(odd), even);
    high[at] = hn::OddEven(odd, hn::DupOdd(even));
    add_to(low[at], high[at], vector_at(c, at), vector_at(c + warp_size, at));
  }
  u32* target = context.row(op.operands[0]);
  write_row(target, lanes, low);
  write_row(target + warp_size, lanes, high);
}

template <auto... functions>
void widen_all(Replacements& replacements) {
  ((replacements[lanewise<functions>] = widened<functions>), ...);
}

inline void add_arithmetic(Replacements& table) {
  using namespace primitive;
  table[lanewise<select<u32>>] = select_rows<1>;
  table[lanewise<select<u64>>] = select_rows<2>;
  table[lanewise<copy<u64>>] = make_pair<UpperRow::Next>;
  table[lanewise<join>] = make_pair<UpperRow::Operand>;
  table[lanewise<cast<u64, u32>>] = make_pair<UpperRow::Zero>;
  table[lanewise<cast<u64, s32>>] = make_pair<UpperRow::Sign>;
  table[lanewise<bit_and<u64>>] = each_row<bit_and<u32>>;
  table[lanewise<bit_or<u64>>] = each_row<bit_or<u32>>;
  table[lanewise<bit_xor<u64>>] = each_row<bit_xor<u32>>;
  table[lanewise<add<u64>>] = add_pairs<2>;
  table[lanewise<add3<u64>>] = add_pairs<3>;
  table[lanewise<multiply_add_wide<u32>>] = multiply_add_to_pair<u32>;
  table[lanewise<multiply_add_wide<s32>>] = multiply_add_to_pair<s32>;

  widen_all<copy<u32>, add<u32>, add3<u32>, subtract<u32>, multiply<u32>, multiply_add<u32>, multiply_high<u32>,
            multiply_high<s32>, minimum<u32>, minimum<s32>, maximum<u32>, maximum<s32>, magnitude, divide_words,
            divide_signed_words, remainder_of_words>(table);
  widen_all<bit_and<u32>, bit_or<u32>, bit_xor<u32>, look_up, shift_left<u32>, shift_right<u32>, shift_right<s32>,
            funnel_left, funnel_right, extract<u32>, extract<s32>, permute_bytes, join_halves, count_ones<u32>,
            count_leading_zeros<u32>, reverse_bits<u32>, insert_field<u32>>(table);
  widen_all<subtract<u64>, multiply<u64>, multiply_add<u64>, shift_left<u64>, shift_right<u64>, shift_right<s64>>(
      table);
  widen_all<equal<u32>, less<u32>, less<s32>, equal<u64>, less<u64>, less<s64>, equal<float>, less<float>,
            less_or_equal<float>, equal<double>, less<double>, less_or_equal<double>>(table);
  widen_all<float_add<float>, float_subtract<float>, float_multiply<float>, float_fma<float>, float_divide<float>,
            float_reciprocal<float>, float_sqrt<float>, float_rsqrt<float>, float_saturate<float>,
            float_extreme<float, false>, float_extreme<float, true>, flush, change_sign, power_of_two, binary_logarithm,
            sine, cosine>(table);
  widen_all<float_add<double>, float_subtract<double>, float_multiply<double>, float_fma<double>, float_divide<double>,
            float_reciprocal<double>, float_sqrt<double>>(table);
  widen_all<round_nearest<float>, round_toward_zero<float>, round_downward<float>, round_upward<float>, float_to_signed,
            float_to_unsigned, cast<float, s32>, cast<float, u32>, cast<float, double>, cast<double, float>,
            cast<double, s32>, from_half, to_half, from_bfloat, to_bfloat, half_fma, bfloat_fma>(table);
}

}  // namespace warpsight::exec::avx2
