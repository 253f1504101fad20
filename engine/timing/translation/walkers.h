#pragma once

#include <deque>
#include <map>
#include <vector>

#include "engine/base/pool.h"
#include "engine/timing/host/hub_wiring.h"
#include "engine/timing/translation/page_sizes.h"

namespace warpsight::timing {

struct WalkMetrics : MetricGroup {
  WalkMetrics(MetricRegistry& all) : MetricGroup(all, domains::chip, "tlb") {}
  Counter walks{*this, "walks", "walks", "Walks of the page tables, prefetches included", {by_both}};
  Counter reads{*this, "walk_reads", "requests", "Lines of page tables and directories that walkers asked of L2"};
  Counter read_bytes{*this, "walk_bytes", "bytes", "The sectors of those lines"};
  Counter cache_hits{*this, "walk_cache_hits", "reads", "Reads of directories that the walk cache spared"};
  Counter cycles{*this, "walk_cycles", "cycles", "Time from a miss to the end of the walk that it started"};
  Counter queue_cycles{*this, "walk_queue_cycles", "cycles", "The part of that in which all walkers were busy"};
  Ratio latency{*this,        "walk_latency", "cycles", "Mean time of a walk, from its miss", {"tlb.walk_cycles"},
                {"tlb.walks"}};
  Ratio under_way{*this, "walks_under_way", "walks", "Mean number of walks that run or wait", {"tlb.walk_cycles"}, {}};
};

/// The page tables are a tree in the GPU's memory, of 512 entries of 8 bytes to a node. A walker reads one level after
/// another through L2, beginning below the lowest directory that the *walk cache* holds.
class Walkers {
 public:
  struct Walk {
    TlbKey key = 0;
    Origin origin;
    Cycle missed = 0, arrival = 0, end = 0;
    std::vector<unsigned> sms;  ///< That wait for it.
    unsigned level = 0;         ///< An entry of the level that is being read covers 2 to this power of bytes.
    unsigned reads = 0;         ///< Under way.
  };

  Walkers(const HubWiring& hub, const PageSizes& sizes);

  /// One that has not ended, or null.
  Walk* find(TlbKey key);
  Walk& add(TlbKey key, const Origin& origin, Cycle missed, Cycle arrival);
  /// Gives the walkers that are free to the walks that wait.
  void start();
  /// The data of a read are back.
  void receive(Request& read, Cycle now);
  /// Those whose ends have become known since the last call.
  std::vector<Walk> take_ended() { return std::exchange(ended_, {}); }

  std::size_t walks() const { return walks_.size() + ended_.size(); }
  bool works_for(KernelSlot slot) const;
  void serialize(Archive& archive) { archive(free_, cache_); }

 private:
  struct Read : Request {
    TlbKey key = 0;
  };

  unsigned leaf_of(const Walk& walk) const { return sizes_.page_bits(PageSizes::kind_of(walk.key)); }
  std::uint64_t index_of(const Walk& walk, unsigned level) const {
    return sizes_.first_line_of(walk.key) * config::line_bytes >> level;
  }
  unsigned first_level_to_read(const Walk& walk);
  bool is_cached(const Walk& walk, unsigned level);
  void cache(const Walk& walk, unsigned level);
  void read_level(Walk& walk, Cycle now);
  void end(Walk& walk, Cycle free, Cycle end);

  const HubWiring hub_;
  const config::TlbConfig& config_;
  const PageSizes& sizes_;
  const WalkMetrics metrics_;
  std::map<TlbKey, Walk> walks_;
  std::deque<TlbKey> waiting_;
  std::vector<Walk> ended_;
  std::vector<Cycle> free_;           ///< Of each walker that has no walk: since when.
  std::vector<std::uint64_t> cache_;  ///< The least recently used first.
  Pool<Read> reads_;
};

}  // namespace warpsight::timing
