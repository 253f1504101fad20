// Leaves in the caches' tags what accesses would have, at no cost in time. Nothing is counted, and policies hear of
// these lines as they do of a copy's.

#include <algorithm>
#include <numeric>

#include "engine/timing/chip.h"

namespace warpsight::timing {

void InstructionCache::warm(LineNumber line, const Code& code) {
  const LineNumber last = std::min(line + std::min<LineNumber>(config_.prefetch_lines, first_.size() - 1), code.last);
  for (; line <= last; ++line) {
    entry(line) = {line, 0};
    second_.set(line, ReadOnlyCache::State::Present);
  }
  used_ = true;
}

void Sm::warm_code(const CodeUse& use) {
  const LineNumber first = line_of(use.address);
  const InstructionCache::Code code{first, first + (use.instructions - 1) / instructions_in_line};
  instructions_.launch(code);
  for (std::size_t line = 0; line < use.lines.size(); ++line) {
    if (use.lines[line] != 0) instructions_.warm(first + line, code);
  }
}

void SmArray::warm_code(const CodeUse& use) {
  for (std::size_t sm = 0; sm < std::min(use.sms, sms_.size()); ++sm) sms_[sm]->warm_code(use);
}

void SmArray::warm_constants(const LineUse& use) {
  for (const auto& sm : sms_) sm->memory().warm_constants(line_of(use.address), use.sectors);
}

/// Null if the whole set is waiting for data.
Line* L2Slice::warm_way(std::span<Line> set, const CacheAccess& access) {
  if (Line* const line = TagArray::find(set, access.line)) {
    tags_.note_write(*line, access);
    return line;
  }
  Line* const way = tags_.victim(set);
  if (way == nullptr) return nullptr;
  way->prefetched = 0;
  tags_.replace(*way, access);
  return way;
}

void L2Slice::warm_read(CacheAccess access, const Place& place, Cycle now) {
  tags_.policies().set_time(now);
  const std::span<Line> set = tags_.set_of(place.index);
  const bool bypasses = tags_.policies().may_bypass() && TagArray::find(set, access.line) == nullptr &&
                        tags_.policies().bypasses(set, {.line = access.line, .sectors = access.sectors});
  if (Line* const line = bypasses ? nullptr : warm_way(set, access)) {
    line->copied |= access.forwarded;
    const Sectors misses = shortfall(line, access.sectors).misses;
    if (misses == 0) return;
    access.sectors = widened(misses, config_.fetch_bytes) & ~(line->valid | line->pending);
    tags_.fill(*line, access.sectors);
  }
  access.forwarded = true;
  if (place.channel != channel_index_) twin_->warm_read(access, place, now);
}

void L2Slice::warm_write(CacheAccess access, const Place& place, bool is_atomic, Cycle now) {
  tags_.policies().set_time(now);
  const std::span<Line> set = tags_.set_of(place.index);
  const bool at_home = place.channel == channel_index_;
  Line* const line = at_home || !is_atomic ? warm_way(set, access) : nullptr;
  if (line != nullptr) tags_.fill(*line, access.sectors & ~line->pending);
  if (!at_home) {
    if (is_atomic) forget(access.line, place, access.sectors);
    access.forwarded = true;
    return twin_->warm_write(access, place, is_atomic, now);
  }
  if (line == nullptr) return;
  if (line->dirty == 0 &&
      std::ranges::count_if(set, [](const Line& one) { return one.dirty != 0; }) >= config_.dirty_ways) {
    if (Line* const oldest = tags_.victim_among_dirty(set)) {
      oldest->valid |= oldest->dirty;
      oldest->dirty = oldest->goes_first = 0;
    }
  }
  line->dirty |= access.sectors;
  if (access.forwarded) {
    line->copied |= !is_atomic;
  } else if (line->copied) {
    twin_->forget(access.line, place, access.sectors);
  }
}

void L2Slice::fetch_host_set(const Place& place) {
  const std::span<Line> set = tags_.set_of(place.index);
  prefetch_bytes(set.data(), set.size_bytes());
}

void MemorySystem::warm(std::span<const LineUse> uses, Cycle now) {
  // The tags are larger than the host's cache, so the sets of several lines are asked for before any is needed.
  std::array<std::pair<Place, L2Slice*>, 8> ahead;
  for (std::size_t index = 0; index < uses.size() + ahead.size(); ++index) {
    auto& [place, near] = ahead[index % ahead.size()];
    if (index >= ahead.size()) {
      const LineUse& use = uses[index - ahead.size()];
      const CacheAccess access{line_of(use.address), use.sectors, AccessKind::Copy, use.streaming};
      switch (use.way) {
        case LineUse::Way::Copy: home_of(place).warm(access.line, place, now); break;
        case LineUse::Way::Write:
        case LineUse::Way::Atomic: near->warm_write(access, place, use.way == LineUse::Way::Atomic, now); break;
        default: near->warm_read(access, place, now);
      }
    }
    if (index >= uses.size()) continue;
    place = chip_.topology.mapping().place(line_of(uses[index].address));
    near = slices_[chip_.topology.near_slice(place, uses[index].partition)];
    near->fetch_host_set(place);
    if (near != &home_of(place)) home_of(place).fetch_host_set(place);
  }
}

void Gpu::warm_lines(std::span<const LineUse> uses) {
  chip_->memory_.warm(uses, chip_->now_);
  for (const LineUse& use : uses) {
    if (use.way == LineUse::Way::Constant) chip_->sms_.warm_constants(use);
  }
}

void Gpu::warm_code(const CodeUse& use) { chip_->sms_.warm_code(use); }

void Gpu::warm_pages(DeviceAddress address, ByteCount bytes) { chip_->hub_.warm({address, bytes}); }

std::vector<std::pair<Address, Bytes>> Gpu::take_copied() { return chip_->take_copied(); }

/// It does not ask the placement policy, whose state must be left alone. Any but `by_gpc` is taken to go in turn.
std::vector<std::uint8_t> Gpu::first_partitions(std::uint64_t blocks, bool in_clusters) const {
  const Topology& topology = chip_->topology_;
  const bool by_gpc = chip_->config_.launch.placement.name == "by_gpc" && !in_clusters;
  std::vector<std::uint8_t> partitions;
  while (partitions.size() < blocks) {
    std::vector<unsigned> round(std::min<std::uint64_t>(blocks - partitions.size(), chip_->config_.sm.count));
    std::iota(round.begin(), round.end(), 0);
    if (by_gpc) std::ranges::stable_sort(round, {}, [&](unsigned sm) { return topology.cluster_of(sm); });
    for (const unsigned sm : round) partitions.push_back(static_cast<std::uint8_t>(topology.partition_of(sm)));
  }
  return partitions;
}

}  // namespace warpsight::timing
