// A warp scheduler that throttles warps which would push each other's lines out of L1, after the cache-conscious
// wavefront scheduling of Rogers, O'Connor and Aamodt (MICRO 2012).
//
//   warpsight run --plugin cache_conscious.cpp --set sm.scheduler=cache_conscious ./app
//
// It remembers the lines that each warp has lately lost from L1. A miss on one of them would have been a hit with fewer
// warps running, so it raises the warp's score. Warps may load in order of score, until their scores add up to a limit.
// High scores thus crowd other warps out, and as scores decay those come back. That pays where misses are short of
// bandwidth. Where they only take time, which more warps would hide, it loses.

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

class CacheConscious final : public WarpPolicy, public CacheWatcher {
 public:
  explicit CacheConscious(PolicyContext& context)
      : gpu_(context.config),
        sub_core_(context.sub_core),
        l1_(context.cache()),
        owners_(l1_.most_lines(), no_warp),
        remembered_(
            static_cast<std::size_t>(context.setting({"victims", "Lost lines that a warp remembers", 64, 1, 4096}))),
        throttle_(context.setting({"throttle", "How strongly the rate of lost lines raises a score", 8, 0, 1000})),
        decay_(context.setting({"decay", "Cycles in which a score falls by one warp", 3000, 1, 1e9})),
        lost_locality_(context.metrics, "lost_locality", "lines", "Misses on a line that the warp had lately lost",
                       {by_instruction}),
        throttled_(context.metrics, "throttled", "cycles", "Issue slots left unused because every ready warp was held"),
        tally_(context.tally) {}

  WarpId pick(const SchedulerView& warps) override {
    for_each_bit(warps.ready, [&](WarpId id) {
      if (warps_[id].age != warps.age_rank[id]) warps_[id] = {.age = warps.age_rank[id]};  // A new warp has this place.
    });
    WarpSet allowed = warps.ready;
    for_each_bit(warps.ready & ~may_load(warps), [&](WarpId id) {
      const isa::Instruction& next = warps[id].next;
      if (next.kind == isa::Kind::Load && next.space != isa::Space::Shared) allowed &= ~only(id);
    });
    // A held warp may have the lock that the others wait for, so none is held for ever.
    if (allowed == warps.ready) held_since_ = warps.now;
    if (warps.now - held_since_ > patience) {
      held_since_ = warps.now;
      return excepted_ = SchedulerView::after(excepted_, warps.ready & ~allowed);
    }
    if (allowed == 0) {
      tally_.add(throttled_, warps.kernel[warps.oldest(warps.ready)]);
      return no_warp;
    }
    loss_rate_ *= 1 - 1 / rate_window;
    if (!contains(allowed, current_)) current_ = warps.oldest(allowed);
    return current_;
  }

  void inserted(const CacheAccess& access) override { owners_[l1_.index()] = own_warp(access); }

  void evicted(const Line& line) override {
    const WarpId owner = owners_[l1_.index()];
    if (owner == no_warp) return;
    std::deque<LineNumber>& lost = warps_[owner].lost;
    lost.push_back(LineNumber{line.number});
    if (lost.size() > remembered_) lost.pop_front();
  }

  void accessed(const CacheAccess& access, bool hit) override {
    const WarpId id = own_warp(access);
    if (hit || id == no_warp || std::erase(warps_[id].lost, access.line) == 0) return;
    loss_rate_ += 1 / rate_window;
    warps_[id].last_loss = l1_.now();
    warps_[id].raised_to = throttle_ * loss_rate_ * static_cast<double>(ranking_.size());
    tally_.add(lost_locality_, access.origin);
  }

  void serialize(Archive& archive) override {
    for (Warp& warp : warps_) archive(warp.age, warp.lost, warp.last_loss, warp.raised_to);
    archive(owners_, ranking_, current_, excepted_, held_since_, loss_rate_);
  }

 private:
  static constexpr Cycle patience = 20'000;
  static constexpr double rate_window = 4096;  ///< In instructions.

  struct Warp {
    std::uint32_t age = ~0U;
    std::deque<LineNumber> lost;
    Cycle last_loss = 0;
    double raised_to = 0;  ///< Its score then.
  };

  /// Each of an SM's schedulers hears of all its loads.
  WarpId own_warp(const CacheAccess& access) const {
    const bool is_ours = access.kind == AccessKind::Load && sub_core_of(access.origin, gpu_) == sub_core_;
    return is_ours ? warp_of(access.origin, gpu_) : no_warp;
  }

  /// 1 for a warp that has lost nothing lately.
  double score(WarpId id, Cycle now) const {
    return std::max(1.0, warps_[id].raised_to - static_cast<double>(now - warps_[id].last_loss) / decay_);
  }

  WarpSet may_load(const SchedulerView& warps) {
    ranking_.clear();
    for_each_bit(warps.resident & ~warps.at_barrier, [&](WarpId id) { ranking_.push_back(id); });
    std::ranges::sort(ranking_, {}, [&](WarpId id) { return std::pair{-score(id, warps.now), warps.age_rank[id]}; });
    WarpSet allowed = 0;
    double sum = 0;
    for (const WarpId id : ranking_) {
      if (sum < static_cast<double>(ranking_.size())) allowed |= only(id);
      sum += score(id, warps.now);
    }
    return allowed;
  }

  const config::GpuConfig& gpu_;
  unsigned sub_core_;
  const CacheView& l1_;
  std::vector<WarpId> owners_;  ///< For each line of L1, the warp of ours that brought it.
  std::size_t remembered_;
  double throttle_, decay_;
  Counter lost_locality_, throttled_;
  Tally& tally_;
  std::array<Warp, no_warp> warps_;
  std::vector<WarpId> ranking_;
  WarpId current_ = no_warp, excepted_ = 0;
  Cycle held_since_ = 0;
  double loss_rate_ = 0;  ///< Misses on lost lines for each instruction, lately.
};

const Registration<WarpPolicy, CacheConscious> cache_conscious{
    "cache_conscious", "Greedy, then oldest, but throttles warps that thrash L1"};

}  // namespace
}  // namespace warpsight::timing
