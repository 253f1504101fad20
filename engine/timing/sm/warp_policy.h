#pragma once

#include "engine/api/warp_policy.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

/// A sub-core's scheduler, held to its contract.
class CheckedWarpPolicy : public Instance<WarpPolicy> {
 public:
  WarpId pick(const SchedulerView& warps) const {
    const WarpId picked = ask([&](WarpPolicy& scheduler) { return scheduler.pick(warps); });
    if (picked != no_warp && (picked > no_warp || !contains(warps.ready, picked))) [[unlikely]] {
      refuse_answer(*entry, "picked warp " + std::to_string(picked) + " in cycle " + std::to_string(warps.now) +
                                ", which is not among `ready`");
    }
    return picked;
  }
};

}  // namespace warpsight::timing
