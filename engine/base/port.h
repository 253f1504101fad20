#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/base/units.h"

namespace warpsight {

/// Time in fractions of an SM cycle, for what runs on another clock or moves several items in a cycle.
using Ticks = std::uint64_t;
inline constexpr unsigned tick_bits = 16;

constexpr Ticks ticks_at(Cycle cycle) { return cycle << tick_bits; }
constexpr Ticks ticks_of(double cycles) { return static_cast<Ticks>(cycles * (1 << tick_bits)); }
constexpr Cycle cycle_of(Ticks ticks) { return ticks >> tick_bits; }

/// Something that serves one user at a time, in order: a link, a bus or an array's port.
class Port {
 public:
  /// The first cycle in which another use can begin.
  Cycle free_cycle() const { return cycle_of(free_); }

  /// Returns the cycle in which this use begins.
  Cycle take(Cycle earliest, Ticks duration) {
    const Ticks start = std::max(free_, ticks_at(earliest));
    free_ = start + duration;
    return cycle_of(start);
  }

 private:
  Ticks free_ = 0;
};

}  // namespace warpsight
