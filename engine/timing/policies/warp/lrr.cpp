#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

/// Keeps warps in step, so they tend to reach their loads, and to stall, together.
class LooseRoundRobin final : public WarpPolicy {
 public:
  WarpId pick(const SchedulerView& warps) override { return last_ = SchedulerView::after(last_, warps.ready); }

  void serialize(Archive& archive) override { archive(last_); }

 private:
  WarpId last_ = no_warp - 1;
};

const Registration<WarpPolicy, LooseRoundRobin> lrr{"lrr", "Loose round robin: the next ready warp after the last"};

}  // namespace
}  // namespace warpsight::timing
