#pragma once

#include <memory>
#include <vector>

#include "engine/timing/cache/l2_slice.h"
#include "engine/timing/dram/channel.h"

namespace warpsight::timing {

/// A DRAM channel with its L2 slices. Within a window it depends on nothing else.
class MemoryPartition {
 public:
  MemoryPartition(const L2Slice::Wiring& wiring, const DramMetrics& dram_metrics, unsigned index, Ledger& ledger)
      : channel(wiring.config, index, wiring.policies, dram_metrics, ledger) {
    for (unsigned slice = 0; slice < wiring.config.l2.slices_per_channel; ++slice) {
      slices.push_back(std::make_unique<L2Slice>(wiring, index, slice, channel, link_, ledger));
    }
  }

  /// Rounds of asking the host for its state, in this order and some time before `run`.
  void warm_units() const {
    prefetch_all(*this);
    channel.warm_itself();
    for (const auto& slice : slices) slice->warm_itself();
  }
  void warm_parts() const {
    channel.warm_parts();
    for (const auto& slice : slices) slice->warm_parts();
  }

  /// Returns the cycle of its next event.
  Cycle run(Cycle until, Ledger& ledger) {
    channel.tally().use(ledger);
    for (const auto& slice : slices) slice->begin_stretch(until, ledger);
    warm_host_cache(until);
    Cycle now = next_event();
    for (; now < until; now = next_event()) {
      for (; !channel.returning.empty() && channel.returning.front().cycle <= now; channel.returning.pop()) {
        const DramAccess& data = channel.returning.front().access;
        slices[data.slice]->fill(data, now);
      }
      // The slice that goes first gets the room in the DRAM queue, so they take turns.
      for (std::size_t count = 0, index = first_; count < slices.size(); ++count) {
        if (slices[index]->next_event() <= now) slices[index]->step(now);
        if (++index == slices.size()) index = 0;
      }
      if (channel.next_event() > now) continue;
      const bool was_full = !channel.has_room();
      channel.step(now);
      if (!was_full || !channel.has_room()) continue;
      for (const auto& slice : slices) slice->dram_has_room(now + 1);
      if (++first_ == slices.size()) first_ = 0;
    }
    return now;
  }

  void serialize(Archive& archive);

  Channel channel;
  std::vector<std::unique_ptr<L2Slice>> slices;

 private:
  void warm_host_cache(Cycle until) {
    const auto each_returning = [&](void(L2Slice::*warm)(const DramAccess&)) __attribute__((always_inline)) {
      const Ring<Channel::Data>& returning = channel.returning;
      for (std::uint32_t index = 0; index < returning.size() && returning[index].cycle < until; ++index)
        (*slices[returning[index].access.slice].*warm)(returning[index].access);
    };
    for (const auto& slice : slices) slice->warm_requests();
    each_returning(&L2Slice::warm_line);
    for (const auto& slice : slices) slice->warm_sets();
    each_returning(&L2Slice::warm_waiter);
    for (const auto& slice : slices) slice->warm_waiters();
    each_returning(&L2Slice::warm_reply);
    for (const auto& slice : slices) slice->warm_replies();
  }

  Cycle next_event() const {
    Cycle next = std::min(channel.next_event(), channel.returning.empty() ? never : channel.returning.front().cycle);
    for (const auto& slice : slices) next = std::min(next, slice->next_event());
    return next;
  }

  Port link_;  ///< To the other partition, for all its slices.
  std::size_t first_ = 0;
};

}  // namespace warpsight::timing
