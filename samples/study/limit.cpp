// The study's idea: a warp scheduler that lets only its oldest few warps load from memory, so that their lines stay in
// L1 until they are used again. It is the static limit that Rogers, O'Connor and Aamodt compare with (MICRO 2012).

#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

class LimitedLoads final : public WarpPolicy {
 public:
  explicit LimitedLoads(PolicyContext& context)
      : limit_(static_cast<unsigned>(context.setting({"warps", "Warps of each scheduler that may load", 4, 1, 32}))) {}

  WarpId pick(const SchedulerView& warps) override {
    WarpSet held = warps.resident & ~warps.at_barrier;
    for (unsigned rank = 0; rank < limit_ && held != 0; ++rank) held &= ~only(warps.oldest(held));
    WarpSet allowed = warps.ready;
    for_each_bit(warps.ready & held, [&](WarpId warp) {
      const isa::Instruction& next = warps[warp].next;
      if (next.kind == isa::Kind::Load && next.space != isa::Space::Shared) allowed &= ~only(warp);
    });
    // A held warp may have the lock that the others wait for, so none is held for ever.
    if (allowed == warps.ready) held_since_ = warps.now;
    if (warps.now - held_since_ > patience) {
      held_since_ = warps.now;
      return excepted_ = SchedulerView::after(excepted_, warps.ready & ~allowed);
    }
    if (allowed == 0) return no_warp;
    if (!contains(allowed, current_)) current_ = warps.oldest(allowed);
    return current_;
  }

  void serialize(Archive& archive) override { archive(current_, excepted_, held_since_); }

 private:
  static constexpr Cycle patience = 20'000;

  unsigned limit_;
  WarpId current_ = no_warp, excepted_ = 0;
  Cycle held_since_ = 0;
};

const Registration<WarpPolicy, LimitedLoads> limit{"limit", "Greedy, then oldest, but only the oldest warps may load"};

}  // namespace
}  // namespace warpsight::timing
