#pragma once

#include "engine/api/dram_policies.h"
#include "engine/timing/policy.h"

// DRAM's policies, held to their contracts.

namespace warpsight::timing {

class CheckedMapping {
 public:
  CheckedMapping(Instance<AddressMapping> mapping, const config::GpuConfig& config)
      : mapping_(std::move(mapping)),
        channels_(config.dram.channels),
        slices_(config.l2.slices_per_channel),
        banks_(config.dram.banks) {}

  Place place(LineNumber line) const {
    const Place found = mapping_.ask([&](const AddressMapping& mapping) { return mapping.place(line); });
    if (found.channel >= channels_) refuse("channel", found.channel, channels_);
    if (found.slice >= slices_) refuse("slice", found.slice, slices_);
    if (found.index >= most_lines) refuse("index", found.index, most_lines);
    return found;
  }

  RowAddress row_of(const Place& place) const {
    const RowAddress found = mapping_.ask([&](const AddressMapping& mapping) { return mapping.row_of(place); });
    if (found.bank >= banks_) refuse("bank", found.bank, banks_);
    return found;
  }

 private:
  static constexpr LineNumber most_lines = LineNumber{1} << line_number_bits;

  [[noreturn, gnu::cold]] void refuse(const char* part, std::uint64_t number, std::uint64_t count) const {
    refuse_answer(*mapping_.entry, std::string{"put a line in "} + part + ' ' + std::to_string(number) +
                                       "; the numbers end at " + std::to_string(count - 1));
  }

  Instance<AddressMapping> mapping_;
  unsigned channels_, slices_, banks_;
};

class CheckedDramScheduler : public Instance<DramScheduler> {
 public:
  std::size_t pick(std::span<const DramAccess> queue, const Banks& banks, Ticks now) const {
    const std::size_t index = ask([&](DramScheduler& scheduler) { return scheduler.pick(queue, banks, now); });
    if (index < queue.size()) return index;
    refuse_answer(*entry, "picked index " + std::to_string(index) + " in a queue of " + std::to_string(queue.size()));
  }
};

}  // namespace warpsight::timing
