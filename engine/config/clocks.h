#pragma once

#include <span>
#include <string_view>

#include "engine/config/gpu_config.h"

// The timing model counts in cycles of the SM clock, and so do the settings. But what lies outside the SMs does not
// slow down with them. So when a clock changes, the loader converts those settings, each by the clock that it belongs
// to. A loaded configuration is thus always in its own cycles. Settings in nanoseconds, or in clocks of L2 or DRAM,
// need no converting.

namespace warpsight::config {

/// A setting in SM cycles for something that another clock drives. What belongs to neither share keeps its time.
struct ClockedSetting {
  std::string_view key;
  double sm_share = 0, l2_share = 0;
  bool is_rate = false;  ///< So much in a cycle, and not so many cycles.

  /// For a value that holds at the clocks that `clock` calls stated.
  double at_actual_clocks(double value, const ClockConfig& clock) const;
};

std::span<const ClockedSetting> clocked_settings();

}  // namespace warpsight::config
