#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

/// After Gebhart et al., ISCA 2011: round robin in a small active set. A warp leaves it when it waits for memory or a
/// barrier, so the sets drift apart and one computes while another waits.
class TwoLevel final : public WarpPolicy {
 public:
  explicit TwoLevel(PolicyContext& context)
      : size_(
            static_cast<unsigned>(context.setting({"active_warps", "The size of a sub-core's active set", 4, 1, 32}))),
        promotions_(context.metrics, "promotions", "warps", "Warps that entered an active set"),
        tally_(context.tally) {}

  WarpId pick(const SchedulerView& warps) override {
    active_ &= warps.resident & ~warps.on_memory & ~warps.at_barrier;
    // A warp that spins on a flag never leaves by itself, and may be waiting for one outside the set.
    if (++picks_ % turn_length == 0) active_ = 0;
    for (WarpSet others = warps.ready & ~active_; others != 0 && count_bits(active_) < size_; others &= ~active_) {
      promoted_ = SchedulerView::after(promoted_, others);
      active_ |= only(promoted_);
      tally_.add(promotions_, warps.kernel[promoted_]);
    }
    if ((warps.ready & active_) == 0) return no_warp;
    return last_ = SchedulerView::after(last_, warps.ready & active_);
  }

  void serialize(Archive& archive) override { archive(active_, last_, promoted_, picks_); }

 private:
  static constexpr unsigned turn_length = 4096;

  unsigned size_;
  Counter promotions_;
  Tally& tally_;
  WarpSet active_ = 0;
  WarpId last_ = no_warp - 1, promoted_ = no_warp - 1;
  unsigned picks_ = 0;
};

const Registration<WarpPolicy, TwoLevel> two_level{
    "two_level", "Round robin among a few warps, which are swapped out when they wait for memory"};

}  // namespace
}  // namespace warpsight::timing
