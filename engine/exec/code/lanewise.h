#pragma once

#include <utility>

#include "engine/exec/code/decoder.h"
#include "engine/exec/state/context.h"

// Makes a handler of a plain function of one lane's values, such as `u32 add(u32, u32)`. The function's signature says
// how its operands are read and written: `bool` is a predicate, an 8-byte type is two rows, and a first parameter of
// class type receives the Op's options.

namespace warpsight::exec {

template <class T>
inline constexpr Shape shape_for = std::is_same_v<T, bool>     ? Shape::Predicate
                                   : std::is_same_v<T, float>  ? Shape::Float
                                   : std::is_same_v<T, double> ? Shape::Double
                                   : sizeof(T) == 8            ? Shape::Pair
                                                               : Shape::Word;

template <class T>
constexpr T from_bits(u64 bits) {
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(static_cast<u32>(bits));
  if constexpr (std::is_same_v<T, double>) return std::bit_cast<double>(bits);
  if constexpr (std::is_integral_v<T>) return static_cast<T>(bits);
}

/// A narrow signed value is extended to its row.
template <class T>
constexpr auto to_bits(T value) {
  using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;
  if constexpr (std::is_floating_point_v<T>) return std::bit_cast<Bits>(value);
  if constexpr (std::is_integral_v<T>) return static_cast<Bits>(value);
}

/// An operand as an array of T.
template <class T>
class Lanes {
 public:
  Lanes(const Context& context, Ref ref) : words_(context.row(ref)) {}

  T operator[](unsigned lane) const {
    if constexpr (sizeof(T) == 8) return from_bits<T>(words_[lane] | u64{words_[warp_size + lane]} << 32);
    if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(words_[lane]);
    if constexpr (std::is_integral_v<T> && sizeof(T) < 8) return static_cast<T>(words_[lane]);
  }

  void set(unsigned lane, T value) {
    const auto bits = to_bits(value);
    words_[lane] = static_cast<u32>(bits);
    if constexpr (sizeof(T) == 8) words_[warp_size + lane] = static_cast<u32>(bits >> 32);
  }

 private:
  u32* words_;
};

template <>
class Lanes<bool> {
 public:
  Lanes(const Context& context, Ref ref) : mask_(context.predicate(ref)) {}
  bool operator[](unsigned lane) const { return has_lane(mask_, lane); }

 private:
  LaneMask mask_;
};

/// Stands in for Lanes where the function takes options.
template <class T>
struct SameForAll {
  T value;
  const T& operator[](unsigned /*lane*/) const { return value; }
};

template <class Function>
struct Signature;

template <class R, class First, class... Rest>
struct Signature<R (*)(First, Rest...)> {
  using Result = R;
  static constexpr bool has_options = std::is_class_v<First>;

  static constexpr Lanewise describe(Handler handler) {
    if constexpr (has_options) return {handler, shape_for<R>, sizeof...(Rest), {shape_for<Rest>...}};
    if constexpr (!has_options)
      return {handler, shape_for<R>, 1 + sizeof...(Rest), {shape_for<First>, shape_for<Rest>...}};
  }

  /// Calls `loop` with an array-like object for each of the function's parameters.
  template <class Loop>
  [[gnu::always_inline]] static void bind(const Op& op, const Context& context, Loop loop) {
    bind(op, context, loop, std::index_sequence_for<Rest...>{});
  }

 private:
  template <class Loop, std::size_t... index>
  [[gnu::always_inline]] static void bind(const Op& op, const Context& context, Loop loop,
                                          std::index_sequence<index...>) {
    if constexpr (has_options) {
      loop(SameForAll<First>{op.options.as<First>()}, Lanes<Rest>{context, op.operands[1 + index]}...);
    } else {
      loop(Lanes<First>{context, op.operands[1]}, Lanes<Rest>{context, op.operands[2 + index]}...);
    }
  }
};

template <auto function>
void lanewise(const Op& op, Context& context, LaneMask lanes) {
  using Result = typename Signature<decltype(function)>::Result;
  Signature<decltype(function)>::bind(op, context, [&](const auto... sources) {
    if constexpr (std::is_same_v<Result, bool>) {
      LaneMask holds = 0;
      for (const unsigned lane : EachBit{lanes}) holds |= LaneMask{function(sources[lane]...)} << lane;
      context.set_predicate(op.operands[0], lanes, holds);
    } else {
      Lanes<Result> result{context, op.operands[0]};
      for (const unsigned lane : EachBit{lanes}) result.set(lane, function(sources[lane]...));
    }
  });
}

template <auto function>
inline constexpr Lanewise of = Signature<decltype(function)>::describe(lanewise<function>);

/// For an operation whose low bits depend on neither sign nor width: one of two forms serves all integer types.
inline Lanewise by_rows(const Decoder& decoder, Type type, const Lanewise& one_row, const Lanewise& two_rows) {
  decoder.require(!is_float(type) && !is_packed(type) && bits_of(type) >= 8 && bits_of(type) <= 64,
                  "expected an integer type");
  return bits_of(type) == 64 ? two_rows : one_row;
}

}  // namespace warpsight::exec
