#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

/// Stays with one warp until it stalls, which keeps that warp's lines in L1; then takes the oldest.
class GreedyThenOldest final : public WarpPolicy {
 public:
  WarpId pick(const SchedulerView& warps) override {
    if (!contains(warps.ready, current_)) current_ = warps.oldest(warps.ready);
    return current_;
  }

  void serialize(Archive& archive) override { archive(current_); }

 private:
  WarpId current_ = no_warp;
};

const Registration<WarpPolicy, GreedyThenOldest> gto{"gto", "Greedy, then oldest"};

}  // namespace
}  // namespace warpsight::timing
