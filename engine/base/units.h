#pragma once

#include <cstdint>
#include <limits>

namespace warpsight {

using Cycle = std::uint64_t;   ///< A moment, in cycles of the SM clock since the run began.
using Cycles = std::uint32_t;  ///< A latency or an interval on the same clock.
using Address = std::uint64_t;
using Bytes = std::uint64_t;
using LaneMask = std::uint32_t;  ///< Bit 0 is lane 0.

// Each enumeration below has no named values, and is a number with a type of its own. One is made only on purpose, as
// in `StreamId{2}`, so swapped or mistaken arguments do not compile. It turns back into a plain number by itself, so
// arithmetic needs no casts.

enum KernelId : std::uint32_t {};  ///< Launches, numbered in order from 0.
enum StreamId : std::uint32_t {};
enum BufferId : std::uint32_t {};

// What libraries hand to each other in place of a Cycle, an Address and Bytes.
enum Moment : Cycle {};
enum DeviceAddress : Address {};
enum ByteCount : Bytes {};

constexpr Address operator+(DeviceAddress address, ByteCount bytes) { return Address{address} + Bytes{bytes}; }

// So that fmt prints them.
constexpr std::uint32_t format_as(KernelId id) { return id; }
constexpr std::uint32_t format_as(StreamId id) { return id; }
constexpr std::uint32_t format_as(BufferId id) { return id; }

inline constexpr Cycle never = std::numeric_limits<Cycle>::max();
inline constexpr Moment end_of_time{never};
inline constexpr unsigned warp_size = 32;
inline constexpr LaneMask all_lanes = 0xffffffff;

constexpr Bytes operator""_KiB(unsigned long long count) { return count << 10; }
constexpr Bytes operator""_MiB(unsigned long long count) { return count << 20; }
constexpr Bytes operator""_GiB(unsigned long long count) { return count << 30; }

template <class T, class U>
constexpr auto ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
constexpr auto round_up(T value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  constexpr std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  friend constexpr bool operator==(const Dim3&, const Dim3&) = default;
};

}  // namespace warpsight
