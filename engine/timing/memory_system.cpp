#include "engine/timing/memory_system.h"

#include <algorithm>
#include <iterator>

namespace warpsight::timing {

MemorySystem::MemorySystem(const ChipWiring& chip, Cycles window)
    : chip_(chip),
      channels_(chip.config.dram.channels),
      l2_metrics_(chip.metrics.add_domain(domains::l2_slice, chip.config.l2_slices())),
      dram_metrics_(chip.metrics.add_domain(domains::dram_channel, channels_), chip.config),
      wiring_{chip.config, chip.topology, chip.buffers, chip.ideals,
              l2_metrics_, chip.policies, any_hints_,   Crossbar::time_in_outbox(chip.config, window),
              window},
      next_events_(channels_, never) {
  for (unsigned number = 0; number < channels_; ++number) {
    partitions_.push_back(std::make_unique<MemoryPartition>(wiring_, dram_metrics_, number, chip.ledgers.front()));
    std::vector<Sampler::UnitId>& units = units_.emplace_back();
    units.push_back(chip.sampler.add_unit(domains::dram_channel, number, partitions_.back()->channel.tally()));
    for (const auto& slice : partitions_.back()->slices) {
      units.push_back(chip.sampler.add_unit(domains::l2_slice, static_cast<unsigned>(slices_.size()), slice->tally()));
      slices_.push_back(slice.get());
    }
  }
  for (unsigned channel = 0; chip.topology.has_twin(channel); ++channel) {
    for (unsigned index = 0; index < chip.config.l2.slices_per_channel; ++index)
      home_of({channel, index}).set_twin(home_of({channel ^ 1, index}), next_events_[channel ^ 1]);
  }
}

std::vector<Crossbar::Endpoint> MemorySystem::endpoints() {
  std::vector<Crossbar::Endpoint> ends;
  for (unsigned channel = 0; channel < channels_; ++channel) {
    for (const auto& slice : partitions_[channel]->slices)
      ends.push_back({&slice->outbox, &slice->inbox, &next_events_[channel], &slice->backlog, &slice->links_free(),
                      &slice->unsorted});
  }
  return ends;
}

std::vector<SlicePorts::Endpoint> MemorySystem::hub_endpoints() {
  std::vector<SlicePorts::Endpoint> ends;
  for (unsigned channel = 0; channel < channels_; ++channel) {
    for (const auto& slice : partitions_[channel]->slices)
      ends.push_back({&slice->to_hub, &slice->inbox, &slice->unsorted, &next_events_[channel]});
  }
  return ends;
}

void MemorySystem::warm(Address address, Bytes bytes, Cycle now) {
  if (bytes == 0) return;
  for (LineNumber line = line_of(address); line <= line_of(address + bytes - 1); ++line) {
    const Place place = chip_.topology.mapping().place(line);
    home_of(place).warm(line, place, now);
  }
}

void MemorySystem::set_pace(double share, Cycle now) {
  for (const auto& partition : partitions_) partition->channel.set_pace(share);
  for (L2Slice* slice : slices_) slice->set_pace(wiring_, share, now);
}

void MemorySystem::record_commands(Cycle from, Cycle to) {
  for (const auto& partition : partitions_) partition->channel.record_commands(from, to);
}

void MemorySystem::take_commands(Cycle now, std::vector<log::DramCommand>& commands) {
  for (const auto& partition : partitions_)
    std::ranges::copy(partition->channel.take_commands(now), std::back_inserter(commands));
}

void MemorySystem::set_persistence(const Persistence& wanted) {
  if (wanted == persistence_) return;
  const config::L2Config& config = chip_.config.l2;
  const Bytes ways = ceil_div(wanted.set_aside, config.way_bytes());
  for (L2Slice* slice : slices_) {
    if (wanted.resets != (persistence_ ? persistence_->resets : 0)) slice->end_persisting();
    slice->set_aside(static_cast<std::uint32_t>(ways));
  }
  persistence_ = wanted;
}

Cycle MemorySystem::next_activity() const { return std::ranges::min(next_events_); }

void MemorySystem::list_due(const Stretch& stretch, unsigned first, unsigned end, std::vector<unsigned>& due) const {
  for (unsigned pair = first; pair < end; ++pair) {
    if (std::min(next_events_[2 * pair], next_events_[std::min(2 * pair + 1, channels_ - 1)]) < stretch.until)
      due.push_back(pair);
  }
}

void MemorySystem::run(const Stretch& stretch, std::span<const unsigned> due, unsigned thread) {
  const auto each_channel = [&](unsigned pair, auto&& visit) {
    for (unsigned channel = 2 * pair; channel < std::min(2 * pair + 2, channels_); ++channel) visit(channel);
  };
  const auto warm_units = [&](unsigned channel) { partitions_[channel]->warm_units(); };
  each_channel(due.front(), warm_units);
  for (std::size_t index = 0; index < due.size(); ++index) {
    each_channel(due[index], [&](unsigned channel) {
      if (next_events_[channel] < stretch.until) partitions_[channel]->warm_parts();
    });
    if (index + 1 < due.size()) each_channel(due[index + 1], warm_units);
    each_channel(due[index], [&](unsigned channel) {
      if (next_events_[channel] < stretch.until)
        next_events_[channel] = partitions_[channel]->run(stretch.until, chip_.ledgers[thread]);
      if (!stretch.ends_sample) return;
      for (const Sampler::UnitId unit : units_[channel]) chip_.sampler.collect_unit(unit, stretch.slots, thread);
    });
  }
}

/// A line that a slice wants ahead of time may be at home in any other.
void MemorySystem::finish_edge(Cycle edge) {
  if (!any_hints_.load(std::memory_order_relaxed)) return;
  any_hints_ = false;
  for (L2Slice* slice : slices_) {
    for (const L2Slice::Hint& hint : std::exchange(slice->hints, {})) {
      const Place place = chip_.topology.mapping().place(hint.line);
      home_of(place).prefetch(hint, edge);
      next_events_[place.channel] = edge;
    }
  }
}

void MemorySystem::add_remains(KernelSlot slot, Remains& remains) const {
  remains.requests = remains.requests || std::ranges::any_of(partitions_, [&](const auto& partition) {
                       return partition->channel.holds(slot);
                     });
}

void MemorySystem::clear_caches(Cycle now) {
  for (L2Slice* slice : slices_) slice->clear(now);
}

void MemorySystem::describe(log::Snapshot& snapshot) const {
  const config::GpuConfig& config = chip_.config;
  describe_queue(snapshot, "L2 MSHRs", domains::l2_slice, config.l2_slices(), config.l2.mshrs * config.l2.partitions,
                 [&](unsigned unit) { return slices_[unit]->waiting_requests(); });
  describe_queue(snapshot, "DRAM queues", domains::dram_channel, channels_, config.dram.queue + config.dram.write_queue,
                 [&](unsigned unit) { return partitions_[unit]->channel.queued(); });
}

}  // namespace warpsight::timing
