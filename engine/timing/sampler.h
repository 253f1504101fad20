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

  // These two do parts of `collect` ahead of it, on the host thread that has the counts in its cache. Several may call
  // them at once. `collect` must follow for these launches, before the sample ends.

  /// For the thread that has just run the unit.
  void collect_unit(UnitId unit, std::span<const KernelSlot> slots, unsigned thread);
  /// Lists what one thread has counted for a launch's instructions, while no unit runs.
  void list_instructions(KernelSlot slot, KernelId kernel, unsigned thread);

  /// Moves a slot's counts into the current sample.
  void collect(KernelSlot slot, KernelId kernel, StreamId stream);

  /// Ends the current sample and begins another. The result is the caller's until it calls `recycle`, which it must do
  /// before the next sample ends.
  log::Sample& finish(Cycle end);
  /// Must be called before the result is read. This and the next may run on any thread, beside the next sample's work.
  void merge_lists();
  void recycle();

  void serialize(Archive& archive);

 private:
  struct Unit {
    const std::vector<MetricRegistry::Column>* columns;
    unsigned index;
    Tally* tally;
  };
  /// What one host thread has collected.
  struct alignas(64) Totals {
    Sheet sheet;  ///< Summed over its units, with a row for each slot.
    std::vector<log::SparseCount> instructions, finished_instructions;
  };

  void list_rows(Sheet& sheet, KernelId kernel, std::vector<log::SparseCount>& list) const;
  void collect_instructions(KernelSlot slot, KernelId kernel);
  void collect_buffers(KernelSlot slot, KernelId kernel);

  const MetricRegistry& metrics_;
  std::span<Ledger> ledgers_;
  std::vector<Unit> units_;
  std::vector<Totals> totals_;
  std::size_t slots_ = 0;
  log::Sample sample_;
  alignas(64) log::Sample finished_;
  Sheet merged_;  ///< Scratch, by instruction.
};

}  // namespace warpsight::timing
