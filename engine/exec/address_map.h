#pragma once

#include "engine/base/units.h"

// The generic address space. It has no dependencies, so that the CUDA client libraries can include it.

namespace warpsight::exec {

/// Device, managed and pinned memory. Linux puts nothing here by itself, so a client can map the range in place.
inline constexpr Address device_base = 0x2000'0000'0000;
inline constexpr Bytes device_span = 512_GiB;

/// What the driver's virtual memory calls reserve. No process maps it: each use is translated to the range above.
inline constexpr Address virtual_base = 0x3000'0000'0000;
inline constexpr Bytes virtual_span = 0x2000'0000'0000;

constexpr bool is_physical(Address address) { return address - device_base < device_span; }
constexpr bool is_virtual(Address address) { return address - virtual_base < virtual_span; }

struct Span {
  Address begin = 0, end = 0;

  Bytes bytes() const { return end - begin; }
};

/// Addresses that stand for as many from `physical` on.
struct Mapping {
  enum class Access : std::uint8_t { None = 0, Read = 1, ReadWrite = 3 };  ///< Numbered as in CUDA.

  Address begin = 0, end = 0;
  Address physical = 0;
  Access access = Access::None;

  Address translate(Address address) const { return physical + (address - begin); }
};

/// Windows onto the other spaces. Each is aligned to its size, so the low 32 bits are the address within the space.
inline constexpr Bytes window_bytes = 4_GiB;
inline constexpr Address shared_window = device_base - 16 * window_bytes;
inline constexpr Address local_window = shared_window + window_bytes;
inline constexpr Address parameter_window = local_window + window_bytes;

}  // namespace warpsight::exec
