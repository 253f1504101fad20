#include "engine/timing/cache/tag_array.h"

#include <algorithm>
#include <utility>

#include "support/check.h"

namespace warpsight::timing {

TagArray::TagArray(std::size_t most_lines, std::uint32_t ways, const CacheChoices& choices, PolicyMaker& maker,
                   const PolicySite& site, const PrefetchMetrics& metrics)
    : ways_(ways),
      most_lines_(std::max(static_cast<std::uint32_t>(most_lines), ways)),
      lines_(most_lines_),
      policies_(lines_.get(), most_lines_, ways, choices, maker, site),
      metrics_(metrics),
      tally_(site.tally) {}

void TagArray::resize(std::size_t lines) {
  const auto sets = static_cast<std::uint32_t>(std::max<std::size_t>(lines / ways_, 1));
  const std::uint32_t old_sets = policies_.view().sets();
  if (sets == old_sets) return;
  WARPSIGHT_CHECK(std::size_t{sets} * ways_ <= most_lines_);
  policies_.resize(sets);
  if (!std::exchange(used_, false)) return;
  std::fill_n(lines_.get(), std::size_t{old_sets} * ways_, Line{});
  policies_.tell(lines_[0], [](CacheWatcher& watcher) { watcher.flushed(); });
}

void TagArray::clear() {
  end_persisting();
  if (!std::exchange(used_, false)) return;
  for (Line& line : std::span(lines_.get(), std::size_t{policies_.view().sets()} * ways_)) {
    if (line.pending != 0) {
      line.valid = line.dirty = 0;
      used_ = true;
    } else if (line.number != 0 || !line.empty()) {  // Untouched pages stay untouched.
      line = {};
    }
  }
  policies_.tell(lines_[0], [](CacheWatcher& watcher) { watcher.flushed(); });
}

void TagArray::tell_access(LineNumber index, const CacheAccess& access, bool hit) {
  const std::span<Line> set = set_of(index);
  const Line* const line = find(set, access.line);
  policies_.tell(line != nullptr ? *line : set.front(), [&](CacheWatcher& watcher) { watcher.accessed(access, hit); });
}

template <class Test>
Line* TagArray::victim_among(std::span<Line> set, Test&& may_go) {
  // On a copy, because choosing may age the lines, and the policy passes over those that look pending.
  candidates_.assign(set.begin(), set.end());
  for (Line& line : candidates_) line.pending |= !may_go(line);
  const Line* chosen = policies_.victim(set, candidates_);
  return chosen == nullptr ? nullptr : &set[static_cast<std::size_t>(chosen - candidates_.data())];
}

Line* TagArray::victim_among_dirty(std::span<Line> set) {
  return victim_among(set, [](const Line& line) { return line.dirty != 0; });
}

Line* TagArray::victim_among_partial(std::span<Line> set) { return victim_among(set, is_partial); }

Line* TagArray::victim_sparing_persistent(std::span<Line> set) {
  Line* const ordinary = victim_among(set, [](const Line& line) { return !line.persists; });
  // With only lines that are being fetched to choose from, the access waits for one of them.
  if (ordinary == nullptr) return nullptr;
  for (std::size_t way = 0; way < set.size(); ++way) {
    if (!set[way].persists) set[way].rank = candidates_[way].rank;
  }
  return ordinary;
}

void TagArray::set_aside(std::uint32_t ways) {
  ways = std::min(ways, ways_ - 1);
  if (ways < std::exchange(persisting_ways_, ways)) end_persisting();
}

void TagArray::set_persisting(std::span<Line> set, Line& line, bool persists) {
  if (persists && !line.persists &&
      std::ranges::count_if(set, [](const Line& one) { return one.persists; }) >= persisting_ways_) {
    Line* const least = victim_among(set, [](const Line& one) { return one.persists; });
    if (least == nullptr) return;
    least->persists = 0;
  }
  line.persists = persists;
  any_persist_ |= persists;
}

void TagArray::end_persisting() {
  if (!std::exchange(any_persist_, false)) return;
  for (Line& line : std::span(lines_.get(), std::size_t{policies_.view().sets()} * ways_)) {
    if (line.persists) line.persists = 0;  // Untouched pages stay untouched.
  }
}

inline void TagArray::give_way(Line& way, const CacheAccess& access, Sectors valid) {
  policies_.tell(way, [&](CacheWatcher& watcher) {
    if (!way.empty()) watcher.evicted(way);
    watcher.inserted(access);
  });
  way = {.number = access.line, .valid = valid};
  used_ = true;
  policies_.inserted(way, access);
}

void TagArray::replace(Line& way, const CacheAccess& access) {
  if (way.prefetched) tally_.add(metrics_.unused, access.origin.kernel);
  give_way(way, access, 0);
}

void TagArray::place_clean(Line& way, LineNumber line) {
  give_way(way, {.line = line, .sectors = all_sectors, .kind = AccessKind::Copy}, all_sectors);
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
