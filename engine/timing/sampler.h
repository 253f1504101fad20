#pragma once

#include <span>
#include <vector>

#include "engine/api/tally.h"
#include "engine/base/archive.h"
#include "logformat/schema/records.h"

namespace warpsight::timing {

/// Gathers what all units have counted into one log::Sample.
class Sampler {
 public:
  Sampler(const MetricRegistry& metrics, std::span<Ledger> ledgers) : metrics_(metrics), ledgers_(ledgers) {}

  void add_unit(Domain domain, unsigned index, Tally& tally) {
    units_.push_back({&metrics_.unit_columns(domain), index, &tally});
  }

  /// Makes the rows for a kernel. No counter may be declared after the first call.
  void open_slot(KernelSlot slot, std::size_t instructions);

  /// Moves a slot's counts into the current sample.
  void collect(KernelSlot slot, KernelId kernel, StreamId stream);

  /// What was collected; valid until `start_next`.
  log::Sample& finish(Cycle end);
  void start_next();

  void serialize(Archive& archive);

 private:
  struct Unit {
    const std::vector<MetricRegistry::Column>* columns;
    unsigned index;
    Tally* tally;
  };

  void collect_instructions(KernelSlot slot, KernelId kernel);
  void collect_buffers(KernelSlot slot, KernelId kernel);

  const MetricRegistry& metrics_;
  std::span<Ledger> ledgers_;
  std::vector<Unit> units_;
  std::size_t slots_ = 0;
  log::Sample sample_;
};

}  // namespace warpsight::timing
