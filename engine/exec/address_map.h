#pragma once

#include "engine/base/units.h"

// The generic address space. It has no dependencies, so that the CUDA client libraries can include it.

namespace warpsight::exec {

/// Device, managed and pinned memory. Linux puts nothing here by itself, so a client can map the range in place.
inline constexpr Address device_base = 0x2000'0000'0000;
inline constexpr Bytes device_span = 512_GiB;

/// Windows onto the other spaces. Each is aligned to its size, so the low 32 bits are the address within the space.
inline constexpr Bytes window_bytes = 4_GiB;
inline constexpr Address shared_window = device_base - 16 * window_bytes;
inline constexpr Address local_window = shared_window + window_bytes;
inline constexpr Address parameter_window = local_window + window_bytes;

}  // namespace warpsight::exec
