#pragma once

#include <bit>
#include <cstdint>

namespace warpsight {

/// Calls `visit` with the number of each set bit, lowest first.
template <class Mask, class Visit>
inline void for_each_bit(Mask mask, Visit&& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

/// Baseline x86-64 has no such instruction, and std::popcount would be a library call.
constexpr unsigned count_bits(std::uint32_t mask) {
  mask -= (mask >> 1) & 0x55555555U;
  mask = (mask & 0x33333333U) + ((mask >> 2) & 0x33333333U);
  return (((mask + (mask >> 4)) & 0x0f0f0f0fU) * 0x01010101U) >> 24;
}

/// `value` or 0, with no branch: for conditions that the host cannot predict.
constexpr std::uint64_t value_if(bool condition, std::uint64_t value) { return value & (0 - std::uint64_t{condition}); }

/// Asks the host for every cache line of an object that is about to be used.
[[gnu::always_inline]] inline void prefetch_bytes(const void* start, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += 64)
    __builtin_prefetch(static_cast<const char*>(start) + offset, 1);
  asm volatile("");  // GCC drops a call to a function that does nothing but prefetch.
}

/// The same for the one line that holds `place`, which need not be valid.
[[gnu::always_inline]] inline void prefetch(const void* place) { prefetch_bytes(place, 1); }

template <class T>
[[gnu::always_inline]] inline void prefetch_all(const T& object) {
  prefetch_bytes(&object, sizeof object);
}

/// A number below `bound` that depends on every bit of `value`.
constexpr std::uint32_t scatter(std::uint64_t value, std::uint32_t bound) {
  value *= 0x9e3779b97f4a7c15ULL;
  value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93ULL;
  return static_cast<std::uint32_t>(((value >> 32) * bound) >> 32);
}

/// Divides values below 2^44 by a number of at most 2^20 that is known only at run time, with one multiplication.
class Divisor {
 public:
  explicit Divisor(std::uint32_t divisor = 1) : divisor_(divisor), reciprocal_(~std::uint64_t{0} / divisor) {}

  std::uint32_t value() const { return divisor_; }
  std::uint64_t quotient(std::uint64_t dividend) const {
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(dividend + 1) * reciprocal_) >> 64);
  }

  struct Dealt {
    std::uint64_t round;
    std::uint32_t hand;
  };

  /// Deals consecutive items to value() hands, starting each round at another hand. A run of items then loads all
  /// hands evenly, and so does any stride, on average.
  Dealt deal(std::uint64_t item) const {
    const std::uint64_t round = quotient(item);
    const auto hand = static_cast<std::uint32_t>(item - round * divisor_) + scatter(round, divisor_);
    return {round, hand >= divisor_ ? hand - divisor_ : hand};
  }

 private:
  std::uint32_t divisor_;
  std::uint64_t reciprocal_;
};

}  // namespace warpsight
