#include "engine/timing/cache/tag_array.h"

#include <algorithm>

namespace warpsight::timing {

TagArray::TagArray(std::size_t most_lines, std::uint32_t ways, const CacheChoices& choices, PolicyMaker& policies,
                   const PrefetchMetrics& metrics, Tally& tally)
    : ways_(ways),
      most_lines_(std::max(static_cast<std::uint32_t>(most_lines), ways)),
      replacement_(policies.make<Replacement>(choices.replacement, metrics.domain, tally)),
      indexing_(policies.make<Indexing>(choices.indexing, metrics.domain, tally)),
      bypass_(policies.make<Bypass>(choices.bypass, metrics.domain, tally)),
      prefetcher_(policies.make<Prefetcher>(choices.prefetcher, metrics.domain, tally)),
      metrics_(metrics),
      tally_(tally) {
  lines_ = ZeroedArray<Line>(most_lines_);
  if (bypass_) watchers_.push_back(bypass_.get());
  if (prefetcher_) watchers_.push_back(prefetcher_.get());
  resize(most_lines);
}

void TagArray::resize(std::size_t lines) {
  const auto sets = static_cast<std::uint32_t>(std::max<std::size_t>(lines / ways_, 1));
  if (sets == sets_) return;
  if (used_) std::fill_n(lines_.get(), std::size_t{sets_} * ways_, Line{});
  used_ = false;
  sets_ = sets;
  indexing_->resize(sets);
}

void TagArray::clear() {
  if (!used_) return;
  used_ = false;
  for (Line& line : std::span(lines_.get(), std::size_t{sets_} * ways_)) {
    if (line.pending != 0) {
      line.valid = line.dirty = 0;
      used_ = true;
    } else if (line.number != 0 || !line.empty()) {  // Untouched pages stay untouched.
      line = {};
    }
  }
}

Line* TagArray::victim_among_dirty(std::span<Line> set) {
  // On a copy, because choosing may age the lines, and the policy passes over those that look pending.
  candidates_.assign(set.begin(), set.end());
  for (Line& line : candidates_) line.pending |= line.dirty == 0;
  const Line* chosen = replacement_->victim(candidates_);
  return chosen == nullptr ? nullptr : &set[static_cast<std::size_t>(chosen - candidates_.data())];
}

void TagArray::replace(Line& way, const CacheAccess& access) {
  if (way.prefetched) tally_.add(metrics_.unused, access.origin.kernel);
  for (CacheWatcher* watcher : watchers_) {
    if (!way.empty()) watcher->evicted(way);
    watcher->inserted(access);
  }
  way = {.number = access.line};
  used_ = true;
  replacement_->inserted(way, access);
}

void TagArray::place_clean(Line& way, LineNumber line) {
  for (CacheWatcher* watcher : watchers_) {
    if (!way.empty()) watcher->evicted(way);
  }
  way = {.number = line, .valid = all_sectors};
  used_ = true;
  replacement_->inserted(way, {.line = line, .sectors = all_sectors});
}

Sectors TagArray::write_bytes(Line& line, const CacheAccess& store) {
  line.valid |= whole_sectors(store.footprint->bytes);
  Sectors incomplete = 0;
  store.split(store.sectors & ~(line.valid | line.pending), [&](const SectorRequest& part) {
    if (written_.get() == nullptr) written_ = ZeroedArray<ByteMasks>(most_lines_);
    std::uint32_t& bytes = written_[index_of(line)][std::countr_zero(part.sector)];
    bytes = ((line.dirty & part.sector) != 0 ? bytes : 0) | part.bytes;
    if (bytes == ~0U) {
      line.valid |= part.sector;
    } else {
      incomplete |= part.sector;
    }
  });
  return incomplete;
}

Sectors TagArray::written_for(const Line& line, const CacheAccess& read) const {
  Sectors covered = 0;
  read.split(read.sectors & line.dirty & ~line.valid, [&](const SectorRequest& part) {
    if ((part.bytes & ~written_[index_of(line)][std::countr_zero(part.sector)]) == 0) covered |= part.sector;
  });
  return covered;
}

void TagArray::note_prefetch(Line& line, KernelSlot kernel) {
  line.prefetched = 1;
  tally_.add(metrics_.issued, kernel);
}

}  // namespace warpsight::timing
