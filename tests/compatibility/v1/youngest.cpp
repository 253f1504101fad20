#include "engine/timing/sm/warp_policy.h"

namespace warpsight::timing {
namespace {

/// Issues the youngest ready warp, but gives the oldest a turn now and then.
class YoungestFirst final : public WarpPolicy {
 public:
  explicit YoungestFirst(PolicyContext& context)
      : period_(static_cast<unsigned>(context.setting({"period", "Picks between the oldest warp's turns", 16, 1, 1e6}))),
        overtakes_(context.metrics, "overtakes", "instructions", "Issues that passed over an older, ready warp"),
        tally_(context.tally) {}

  WarpId pick(const SchedulerView& warps) override {
    const WarpId oldest = warps.oldest(warps.ready);
    if (++picks_ % period_ == 0) return oldest;
    WarpId youngest = oldest;
    for_each_bit(warps.ready, [&](WarpId warp) {
      if (warps.age_rank[warp] > warps.age_rank[youngest]) youngest = warp;
    });
    if (youngest != oldest) tally_.add(overtakes_, warps.kernel[youngest]);
    return youngest;
  }

 private:
  unsigned period_, picks_ = 0;
  Counter overtakes_;
  Tally& tally_;
};

const Registration<WarpPolicy, YoungestFirst> youngest{"youngest", "The youngest ready warp"};

}  // namespace
}  // namespace warpsight::timing
