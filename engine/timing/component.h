#pragma once

#include <span>
#include <vector>

#include "engine/api/tally.h"
#include "engine/timing/buffer_map.h"
#include "engine/timing/ideal_plan.h"
#include "engine/timing/network/topology.h"
#include "engine/timing/policy.h"
#include "engine/timing/sampler.h"

namespace warpsight::timing {

/// What every component is built from. All of it outlives them.
struct ChipWiring {
  const config::GpuConfig& config;
  MetricRegistry& metrics;
  PolicyMaker& policies;
  Sampler& sampler;           ///< Must be told of each unit's tally.
  std::span<Ledger> ledgers;  ///< One for each host thread.
  const Topology& topology;
  const BufferMap& buffers;
  const IdealPlans& ideals;
};

/// The cycles that are run next: a whole window, or a part of one.
struct Stretch {
  Cycle until = 0;
  bool ends_sample = false;
  std::span<const KernelSlot> slots;  ///< If so: those of the launches, for Sampler::collect_unit.
};

/// What a launch whose blocks have ended still has under way.
struct Remains {
  bool requests = false;  ///< Of any kind. Its slot is kept while there are some.
  bool writes = false;    ///< It does not end while there are some.
  Cycle last_write = 0;   ///< When the latest was acknowledged.
};

/// One kind of hardware, with all its units. Within a window its *parts* run on their own, on any host thread. At the
/// window's edge it hands messages over. To add one, derive from this and add it to the list in chip.cpp.
class Component {
 public:
  virtual ~Component() = default;

  /// The first cycle in which it may have something to do; any that has passed stands for now.
  virtual Cycle next_activity() const = 0;

  virtual unsigned parts() const { return 0; }
  /// Appends those from `first` to before `end` that have work in the stretch.
  virtual void list_due(const Stretch& /*stretch*/, unsigned /*first*/, unsigned /*end*/,
                        std::vector<unsigned>& /*due*/) const {}
  virtual void run(const Stretch& /*stretch*/, std::span<const unsigned> /*due*/, unsigned /*thread*/) {}

  /// The work of an edge comes in two steps. First all components' *shards* run at once; `shared` says that several
  /// host threads ran the window. Then each component finishes the edge, alone.
  virtual unsigned shards() const { return 0; }
  virtual void exchange(unsigned /*shard*/, Cycle /*edge*/, bool /*shared*/) {}
  virtual void finish_edge(Cycle /*edge*/) {}

  /// A launch has been given this slot.
  virtual void admit(KernelSlot /*slot*/) {}
  virtual void add_remains(KernelSlot /*slot*/, Remains& /*remains*/) const {}
  virtual void clear_caches(Cycle /*now*/) {}

  /// Brings counts that it keeps back up to `now`, for a sample that ends early.
  virtual void settle(Cycle /*now*/) {}
  virtual void describe(log::Snapshot& /*snapshot*/) const {}

  /// Whether no block and no request is in it. Write-backs and prefetches may still wait for DRAM.
  virtual bool at_rest() const = 0;
  /// Saves or loads all that outlives a launch, while it is at rest. See state.cpp.
  virtual void serialize(Archive& archive) = 0;

 protected:
  /// For `describe`: `fill(unit)` is how many entries of that unit's queue are taken.
  template <class Fill>
  static void describe_queue(log::Snapshot& snapshot, const char* name, Domain domain, std::uint32_t units,
                             std::uint32_t capacity, Fill fill) {
    snapshot.queues.push_back({name, domain, capacity, {}});
    for (unsigned unit = 0; unit < units; ++unit)
      snapshot.queues.back().fill.push_back(static_cast<std::uint32_t>(fill(unit)));
  }
};

}  // namespace warpsight::timing
