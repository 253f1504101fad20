// Reading out what the caches hold, and putting that into a chip of any shape.

#include <algorithm>

#include "engine/timing/chip.h"

namespace warpsight::timing {

std::vector<std::uint64_t> ReadOnlyCache::present_lines() const {
  std::vector<std::uint64_t> lines;
  for (const std::uint64_t tag : tags_) {
    if (state(tag >> state_bits) == State::Present) lines.push_back(tag >> state_bits);
  }
  return lines;
}

void InstructionCache::list_contents(CacheContents::OnSm& contents) const {
  for (const Entry& held : first_) {
    if (held.line != Entry{}.line && held.ready != never) contents.instructions.push_back(held.line);
  }
  contents.second_instructions = second_.present_lines();
}

void InstructionCache::fill(const CacheContents::OnSm& contents) {
  for (const LineNumber line : contents.instructions) entry(line) = {line, 0};
  for (const LineNumber line : contents.second_instructions) second_.set(line, ReadOnlyCache::State::Present);
  used_ = true;
}

void MemoryPipeline::list_contents(CacheContents::OnSm& contents) const {
  contents.constants = constants_.present_lines();
  contents.second_constants = second_constants_.present_lines();
}

void MemoryPipeline::fill(const CacheContents::OnSm& contents) {
  for (const std::uint64_t line : contents.constants) constants_.set(line, ReadOnlyCache::State::Present);
  for (const std::uint64_t line : contents.second_constants) second_constants_.set(line, ReadOnlyCache::State::Present);
}

void SmArray::list_contents(CacheContents& contents) const {
  for (const auto& sm : sms_) {
    sm->instructions().list_contents(contents.sms.emplace_back());
    sm->memory().list_contents(contents.sms.back());
  }
}

void SmArray::fill(const CacheContents& contents) {
  for (std::size_t number = 0; number < sms_.size() && !contents.sms.empty(); ++number) {
    sms_[number]->instructions().fill(contents.sms[number % contents.sms.size()]);
    sms_[number]->memory().fill(contents.sms[number % contents.sms.size()]);
  }
}

/// Asking the replacement policy for its order could change what it has learnt, so only ranks that are times are used.
std::vector<CacheContents::InL2> L2Slice::list_contents() const {
  std::vector<Line> held;
  std::ranges::copy_if(tags_.lines(), std::back_inserter(held), [](const Line& line) { return line.valid != 0; });
  if (config_.replacement.name == "lru" || config_.replacement.name == "fifo")
    std::ranges::stable_sort(held, {}, [](const Line& line) { return static_cast<std::int32_t>(line.rank); });
  std::vector<CacheContents::InL2> contents;
  contents.reserve(held.size());
  for (const Line& line : held) {
    contents.push_back({line.number, static_cast<Sectors>(line.valid), static_cast<Sectors>(line.dirty & line.valid),
                        topology_.mapping().place(line.number).channel != channel_index_, line.persists != 0});
  }
  return contents;
}

void L2Slice::fill(const CacheContents::InL2& held, const Place& place, Cycle now) {
  tags_.policies().set_time(now);
  const std::span<Line> set = tags_.set_of(place.index);
  Line* way = TagArray::find(set, held.line);
  if (way == nullptr) way = tags_.victim(set);
  if (way == nullptr || way->pending != 0) return;
  tags_.place_clean(*way, held.line);
  way->valid = held.valid & all_sectors;
  way->dirty = held.is_copy ? 0 : held.dirty & way->valid;
  if (held.persists) tags_.set_persisting(set, *way, true);
}

void L2Slice::note_copy(LineNumber line, const Place& place) {
  if (Line* way = TagArray::find(tags_.set_of(place.index), line)) way->copied = 1;
}

/// Slices keep their own clocks, so lines of different ones are ordered by their place in each one's order.
void MemorySystem::list_contents(CacheContents& contents) const {
  std::vector<std::pair<float, CacheContents::InL2>> all;
  for (const L2Slice* slice : slices_) {
    const std::vector<CacheContents::InL2> own = slice->list_contents();
    for (std::size_t index = 0; index < own.size(); ++index)
      all.emplace_back(static_cast<float>(index + 1) / static_cast<float>(own.size()), own[index]);
  }
  std::ranges::stable_sort(all, {}, [](const auto& entry) { return entry.first; });
  for (const auto& entry : all) contents.l2.push_back(entry.second);
  contents.persistence = persistence_;
}

void MemorySystem::fill(const CacheContents& contents, Cycle now) {
  if (contents.persistence) set_persistence(*contents.persistence);
  const Topology& topology = chip_.topology;
  for (const CacheContents::InL2& held : contents.l2) {
    const Place place = topology.mapping().place(held.line);
    if (!held.is_copy) {
      home_of(place).fill(held, place, now);
    } else if (topology.has_twin(place.channel)) {
      home_of({place.channel ^ 1, place.slice}).fill(held, place, now);
    }
  }
  for (const CacheContents::InL2& held : contents.l2) {
    const Place place = topology.mapping().place(held.line);
    if (held.is_copy && topology.has_twin(place.channel)) home_of(place).note_copy(held.line, place);
  }
}

CacheContents Gpu::Chip::cache_contents() const {
  CacheContents contents;
  hub_.list_contents(contents);
  if (options_.cold_caches && !has_launches()) return contents;  // As the next launch will find them.
  sms_.list_contents(contents);
  memory_.list_contents(contents);
  std::vector<CacheContents::InL2> copied;
  for (std::size_t index = first_copied_that_counts(); index < copied_.size(); ++index) {
    const auto [address, bytes] = copied_[index];
    for (LineNumber line = line_of(address); bytes != 0 && line <= line_of(address + bytes - 1); ++line)
      copied.push_back({line, all_sectors});
  }
  contents.l2.insert(contents.l2.end(), copied.begin(), copied.end());
  std::ranges::sort(copied, {}, &CacheContents::InL2::line);
  std::erase_if(contents.l2, [&](const CacheContents::InL2& held) {
    return held.is_copy && std::ranges::binary_search(copied, held.line, {}, &CacheContents::InL2::line);
  });
  return contents;
}

void Gpu::Chip::fill_caches(const CacheContents& contents) {
  copied_.clear();
  for (const auto& component : components_) component->clear_caches(now_);
  if (!options_.cold_caches) {
    sms_.fill(contents);
    memory_.fill(contents, now_);
  }
  hub_.fill(contents);
}

CacheContents Gpu::cache_contents() const { return chip_->cache_contents(); }
void Gpu::fill_caches(const CacheContents& contents) { chip_->fill_caches(contents); }

std::vector<MappedBuffer> Gpu::buffers_in(DeviceAddress address, ByteCount bytes) const {
  std::vector<MappedBuffer> found;
  const LineNumber first = line_of(address), end = line_of(address + bytes + config::line_bytes - 1);
  for (const BufferMap::Range& range : chip_->buffers_.ranges()) {
    if (range.first >= end || range.first + range.count <= first) continue;
    found.push_back(
        {range.id, DeviceAddress{range.first * config::line_bytes}, ByteCount{range.count * config::line_bytes}});
  }
  return found;
}

}  // namespace warpsight::timing
