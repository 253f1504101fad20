#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

/// Static warp limiting, after Rogers et al., MICRO 2012: only the oldest few run, so that their lines fit in L1.
class WarpLimiting final : public WarpPolicy {
 public:
  explicit WarpLimiting(PolicyContext& context)
      : limit_(static_cast<unsigned>(context.setting({"warps", "The warps of a sub-core that may issue", 4, 1, 32}))),
        patience_(static_cast<Cycle>(context.setting(
            {"patience", "Cycles after which a held-back warp issues once, in case the others spin on it", 2000, 1,
             1e9}))),
        refusals_(context.metrics, "refusals", "cycles",
                  "Issue slots left unused although a warp beyond the limit was ready"),
        tally_(context.tally) {}

  WarpId pick(const SchedulerView& warps) override {
    WarpSet allowed = 0;
    WarpSet others = warps.resident & ~warps.at_barrier;
    for (unsigned count = 0; count < limit_ && others != 0; ++count, others &= ~allowed)
      allowed |= only(warps.oldest(others));

    const WarpSet held = warps.ready & ~allowed;
    if (held == 0) {
      held_since_ = warps.now;
    } else if (warps.now - held_since_ >= patience_) {
      held_since_ = warps.now;
      return excepted_ = SchedulerView::after(excepted_, held);
    }
    if (held == warps.ready) {
      tally_.add(refusals_, warps.kernel[warps.oldest(held)]);
      return no_warp;
    }
    if (!contains(warps.ready & allowed, current_)) current_ = warps.oldest(warps.ready & allowed);
    return current_;
  }

  void serialize(Archive& archive) override { archive(current_, excepted_, held_since_); }

 private:
  unsigned limit_;
  Cycle patience_;
  Counter refusals_;
  Tally& tally_;
  WarpId current_ = no_warp, excepted_ = no_warp - 1;
  Cycle held_since_ = 0;
};

const Registration<WarpPolicy, WarpLimiting> warp_limiting{"warp_limiting",
                                                           "Greedy, then oldest, among only the oldest few warps"};

}  // namespace
}  // namespace warpsight::timing
