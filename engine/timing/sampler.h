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
  enum UnitId : std::uint32_t {};

  Sampler(const MetricRegistry& metrics, std::span<Ledger> ledgers)
      : metrics_(metrics), ledgers_(ledgers), totals_(ledgers.size()) {}

  UnitId add_unit(Domain domain, unsigned index, Tally& tally) {
    units_.push_back({&metrics_.unit_columns(domain), index, &tally});
    return static_cast<UnitId>(units_.size() - 1);
  }

  /// Makes the rows for a kernel. No counter may be declared after the first call.
  void open_slot(KernelSlot slot, std::size_t instructions);

  // These two do parts of `collect` ahead of it, for the launches in `slots`, and host threads may call them at once.
  // It must follow before the sample ends.

  /// For the thread that has just run the unit, and still has it in its cache.
  void collect_unit(UnitId unit, std::span<const KernelSlot> slots, unsigned thread);
  /// Adds up the threads' counts for one share of the instructions, while no unit runs.
  void sum_instructions(std::span<const KernelSlot> slots, unsigned share, unsigned shares);

  /// Moves a slot's counts into the current sample.
  void collect(KernelSlot slot, KernelId kernel, StreamId stream);

  /// Ends the current sample and begins another. The result is the caller's until it calls `recycle`, which it may do
  /// on any thread, and must do before the next sample ends.
  log::Sample& finish(Cycle end);
  void recycle();

  void serialize(Archive& archive);

 private:
  struct Unit {
    const std::vector<MetricRegistry::Column>* columns;
    unsigned index;
    Tally* tally;
  };
  /// What one host thread has collected, summed over its units. It has a row for each slot.
  struct alignas(64) Totals {
    Sheet sheet;
  };

  void collect_instructions(KernelSlot slot, KernelId kernel);
  void collect_buffers(KernelSlot slot, KernelId kernel);

  const MetricRegistry& metrics_;
  std::span<Ledger> ledgers_;
  std::vector<Unit> units_;
  std::vector<Totals> totals_;
  std::size_t slots_ = 0;
  log::Sample sample_;
  alignas(64) log::Sample finished_;
};

}  // namespace warpsight::timing
