#pragma once

#include <functional>

#include "engine/base/port.h"
#include "engine/timing/translation/tlb.h"
#include "engine/timing/translation/walkers.h"

namespace warpsight::timing {

struct SharedTlbMetrics : MetricGroup {
  SharedTlbMetrics(MetricRegistry& all) : MetricGroup(all, domains::chip, "tlb") {}
  Counter misses{*this,
                 "l2_misses",
                 "entries",
                 "Of tlb.misses, those that the shared TLB lacked too, and that started or joined a walk",
                 {by_both}};
  Counter queue_cycles{*this, "l2_queue_cycles", "cycles", "Time that lookups waited for the shared TLB"};
  Counter prefetches{*this, "prefetches", "entries", "Walks that the shared TLB's prefetcher asked for"};
  Counter useful{*this, "prefetches_useful", "entries", "Prefetched entries that were there when first looked up"};
  Counter late{*this, "prefetches_late", "entries", "Prefetched entries that were first looked up during their walk"};
  Ratio miss_rate{*this,          "l2_miss_rate", "share", "Lookups that missed in the shared TLB", {"tlb.l2_misses"},
                  {"tlb.misses"}, {.peak = 1}};
};

/// The second level of TLB. A hit is quicker than a window, so an SM reads it as it was at the last edge, and the edge
/// then makes the window's lookups in order: they take its port, move its replacement policy, and start walks.
class SharedTlb {
 public:
  /// Tells an SM when it has the entry that it waits for.
  using Answer = std::function<void(unsigned sm, TlbKey key, Cycle ready)>;

  SharedTlb(const HubWiring& hub, const PageSizes& sizes, Answer answer);

  /// When an SM that asks `now` has the entry, or `never` if it must wait for an Answer.
  Cycle answer_at(TlbKey key, Cycle now) const {
    const std::optional<std::uint32_t> way = tlb_.find(key);
    return way ? std::max(std::max(now, port_.free_cycle()) + config_.l2_latency, ready_[*way]) : never;
  }

  // At an edge, in this order.
  void receive(Request& read, Cycle now) { walkers_.receive(read, now); }
  void end_walks(Cycle edge);
  void look_up(const Translator::Message& lookup);
  void start_walks();

  /// Holds the entries for these lines from now on, at no cost.
  void warm(Pages kind, LineNumber first, LineNumber end, Cycle now);
  void shoot_down(TlbKey first, TlbKey count) { tlb_.erase(first, count); }
  std::vector<TlbKey> keys() const;

  const Walkers& walkers() const { return walkers_; }
  void serialize(Archive& archive) { archive(tlb_, ready_, port_, walkers_); }

 private:
  void prefetch(const Translator::Message& lookup, bool hit, Cycle now);

  const config::TlbConfig& config_;
  const PageSizes& sizes_;
  Tally& tally_;
  const SharedTlbMetrics metrics_;
  Tlb tlb_;
  std::vector<Cycle> ready_;  ///< By way: when the walk that brought it ends.
  Port port_;
  Walkers walkers_;
  Answer answer_;
};

}  // namespace warpsight::timing
