#pragma once

#include <memory>
#include <vector>

#include "engine/timing/component.h"
#include "engine/timing/memory_partition.h"
#include "engine/timing/network/crossbar.h"
#include "engine/timing/warming.h"

namespace warpsight::timing {

/// L2 and DRAM. Twin slices push into each other's queues, so a part is a pair of channels with their slices.
class MemorySystem final : public Component {
 public:
  MemorySystem(const ChipWiring& chip, Cycles window);

  std::vector<Crossbar::Endpoint> endpoints();
  std::vector<SlicePorts::Endpoint> hub_endpoints();
  /// L2 holds these bytes from now on, at no cost.
  void warm(Address address, Bytes bytes, Cycle now);
  void warm(std::span<const LineUse> uses, Cycle now);
  /// The SMs run at this share of their full clock from `now` on.
  void set_pace(double share, Cycle now);
  void set_persistence(const Persistence& wanted);
  void record_commands(Cycle from, Cycle to);
  /// Appends those that are known by `now`.
  void take_commands(Cycle now, std::vector<log::DramCommand>& commands);
  void list_contents(CacheContents& contents) const;
  void fill(const CacheContents& contents, Cycle now);

  Cycle next_activity() const override;
  unsigned parts() const override { return ceil_div(channels_, 2U); }
  void list_due(const Stretch& stretch, unsigned first, unsigned end, std::vector<unsigned>& due) const override;
  void run(const Stretch& stretch, std::span<const unsigned> due, unsigned thread) override;
  void finish_edge(Cycle edge) override;
  void add_remains(KernelSlot slot, Remains& remains) const override;
  void clear_caches(Cycle now) override;
  void describe(log::Snapshot& snapshot) const override;
  bool at_rest() const override;
  void serialize(Archive& archive) override;

 private:
  L2Slice& home_of(const Place& place) const { return *partitions_[place.channel]->slices[place.slice]; }

  const ChipWiring chip_;
  const unsigned channels_;
  const L2Metrics l2_metrics_;
  const DramMetrics dram_metrics_;
  std::vector<std::unique_ptr<MemoryPartition>> partitions_;
  std::vector<L2Slice*> slices_;
  std::vector<std::vector<Sampler::UnitId>> units_;  ///< By channel: itself and its slices.
  std::atomic<bool> any_hints_ = false;
  const L2Slice::Wiring wiring_;
  std::optional<Persistence> persistence_;
  std::vector<Cycle> next_events_;  ///< By channel.
};

}  // namespace warpsight::timing
