#include "engine/timing/cache/policies.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsight::timing {

CachePolicies::CachePolicies(const Line* lines, std::uint32_t most_lines, std::uint32_t ways,
                             const CacheChoices& choices, PolicyMaker& maker, PolicySite site) {
  first_ = current_ = lines;
  ways_ = ways;
  most_lines_ = most_lines;
  sets_ = most_lines / ways;
  site.cache = this;
  replacement_ = maker.make<Replacement>(choices.replacement, site);
  indexing_ = maker.make<Indexing>(choices.indexing, site);
  bypass_ = maker.make<Bypass>(choices.bypass, site);
  prefetcher_ = maker.make<Prefetcher>(choices.prefetcher, site);
  watch(replacement_);
  watch(indexing_);
  watch(bypass_);
  watch(prefetcher_);
  resize(sets_);
}

void CachePolicies::resize(std::uint32_t sets) {
  sets_ = sets;
  current_ = first_;
  indexing_.ask([&](Indexing& indexing) { indexing.resize(sets); });
}

void CachePolicies::refuse_set(std::uint32_t set) const {
  refuse_answer(*indexing_.entry, fmt::format("put a line in set {}; the numbers end at {}", set, sets_ - 1));
}

Line* CachePolicies::victim(std::span<const Line> set, std::span<Line> candidates) {
  current_ = set.data();
  Line* const way = replacement_.ask([&](Replacement& replacement) { return replacement.victim(candidates); });
  if (way == nullptr) {
    if (std::ranges::all_of(candidates, [](const Line& line) { return line.pending != 0; })) return nullptr;
    refuse_answer(*replacement_.entry, "chose no victim, though the set has a line that is not pending");
  }
  if (std::less{}(way, candidates.data()) || !std::less{}(way, candidates.data() + candidates.size()))
    refuse_answer(*replacement_.entry, "chose a victim outside the set that it was given");
  if (way->pending != 0) refuse_answer(*replacement_.entry, "chose a victim that is pending");
  return way;
}

std::span<const LineNumber> CachePolicies::lines_to_prefetch(const Line& line, const CacheAccess& read, bool hit) {
  current_ = &line;
  wanted_.clear();
  prefetcher_.ask([&](Prefetcher& prefetcher) { prefetcher.read(read, hit, wanted_); });
  for (LineNumber& wanted : wanted_) wanted = line_of(wanted * config::line_bytes);
  return wanted_;
}

}  // namespace warpsight::timing
