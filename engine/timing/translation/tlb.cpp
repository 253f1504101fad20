#include "engine/timing/translation/tlb.h"

#include <algorithm>

namespace warpsight::timing {
namespace {

std::uint32_t ways_that_divide(std::uint32_t entries, std::uint32_t most_ways) {
  std::uint32_t ways = std::min(entries, most_ways);
  while (entries % ways != 0) --ways;
  return ways;
}

CacheAccess lookup_of(TlbKey key, const Origin& origin, AccessKind kind = AccessKind::Load) {
  return {.line = key, .sectors = all_sectors, .kind = kind, .origin = origin};
}

}  // namespace

Tlb::Tlb(std::uint32_t entries, std::uint32_t most_ways, const config::Choice& replacement,
         const config::Choice& prefetcher, PolicyMaker& maker, const PolicySite& site)
    : ways_(ways_that_divide(entries, most_ways)),
      sets_(entries / ways_),
      entries_(entries),
      policies_(entries_.data(), entries, ways_, {replacement, {"modulo"}, {}, prefetcher}, maker, site) {}

void Tlb::hit(std::uint32_t way, const Origin& origin, Cycle now) {
  Line& entry = entries_[way];
  const CacheAccess lookup = lookup_of(entry.number, origin);
  policies_.set_time(now);
  policies_.hit(entry, lookup);
  entry.reused = 1;
  policies_.tell(entry, [&](CacheWatcher& watcher) { watcher.accessed(lookup, true); });
}

std::uint32_t Tlb::insert(TlbKey key, const Origin& origin, Cycle now, AccessKind kind) {
  if (const std::optional<std::uint32_t> way = find(key)) return *way;
  policies_.set_time(now);
  const std::span<Line> set{&entries_[first_way_of(key)], ways_};
  const auto unused = std::ranges::find_if(set, &Line::empty);
  Line& entry = unused != set.end() ? *unused : *policies_.victim(set, set);
  const CacheAccess lookup = lookup_of(key, origin, kind);
  policies_.tell(entry, [&](CacheWatcher& watcher) {
    if (!entry.empty()) watcher.evicted(entry);
    watcher.inserted(lookup);
  });
  entry = {.number = key, .valid = all_sectors};
  policies_.inserted(entry, lookup);
  if (kind == AccessKind::Load) policies_.tell(entry, [&](CacheWatcher& watcher) { watcher.accessed(lookup, false); });
  return static_cast<std::uint32_t>(&entry - entries_.data());
}

void Tlb::erase(TlbKey first, TlbKey count) {
  for (TlbKey key = first; key < first + std::min<TlbKey>(count, sets_); ++key) {
    for (Line& entry : std::span{&entries_[first_way_of(key)], ways_}) {
      if (entry.empty() || entry.number - first >= count) continue;
      policies_.tell(entry, [&](CacheWatcher& watcher) { watcher.evicted(entry); });
      entry = {};
    }
  }
}

std::span<const TlbKey> Tlb::keys_to_prefetch(TlbKey key, bool hit, const Origin& origin, Cycle now) {
  if (!policies_.prefetches()) return {};
  policies_.set_time(now);
  return policies_.lines_to_prefetch(entries_[find(key).value_or(first_way_of(key))], lookup_of(key, origin), hit);
}

}  // namespace warpsight::timing
