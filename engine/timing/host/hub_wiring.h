#pragma once

#include <cmath>
#include <limits>

#include "engine/timing/host/slice_ports.h"
#include "engine/timing/policy.h"
#include "engine/timing/sm_clock.h"

namespace warpsight::timing {

/// Time in cycles of the full SM clock. The host and its link keep their speed when that clock falls.
using Steady = double;
inline constexpr Steady no_time = std::numeric_limits<Steady>::infinity();

class HostClock {
 public:
  HostClock(const config::GpuConfig& config, const SmClock& clock)
      : clock_(clock), per_ns_(config.clock.core_mhz / 1e3) {}

  Steady of_ns(double ns) const { return ns * per_ns_; }
  /// In bytes for each steady cycle.
  double rate_of(double gb_per_second) const { return gb_per_second / per_ns_; }

  Steady at(Cycle cycle) const { return clock_.current().steady_at(static_cast<double>(cycle)); }
  // These are right for as long as the clock keeps its rate.
  Cycle cycle_of(Steady moment) const {
    constexpr double rounding = 1e-3;
    if (moment == no_time) return never;
    const log::ClockChange& change = clock_.current();
    return change.cycle +
           static_cast<Cycle>(std::max(0.0, (moment - change.steady_cycle) / change.slowness + rounding));
  }
  Ticks ticks(Steady duration) const { return ticks_of(duration / clock_.current().slowness); }

 private:
  const SmClock& clock_;
  double per_ns_;
};

/// What every part of the Hub is built from. All of it outlives them.
struct HubWiring {
  const config::GpuConfig& config;
  MetricRegistry& metrics;
  PolicyMaker& policies;
  Tally& tally;  ///< The chip's.
  const HostClock& clock;
  SlicePorts& slices;
};

/// The sectors of the line of `first` that hold any byte from there to before `end`.
inline Sectors sectors_between(Address first, Address end) {
  const Address last = std::min<Address>(end, round_up(first + 1, config::line_bytes)) - 1;
  return static_cast<Sectors>((2U << sector_of(last)) - (1U << sector_of(first)));
}

}  // namespace warpsight::timing
