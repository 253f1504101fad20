#pragma once

#include <optional>
#include <vector>

#include "engine/timing/cache/policies.h"
#include "engine/timing/translation/translator.h"

namespace warpsight::timing {

/// The entries of one TLB. To its policies it is a cache whose lines are numbered by TlbKey. It takes no time.
class Tlb {
 public:
  Tlb(std::uint32_t entries, std::uint32_t most_ways, const config::Choice& replacement,
      const config::Choice& prefetcher, PolicyMaker& maker, const PolicySite& site);

  /// Gives the way, counted through all sets. Any number of host threads may ask at once.
  std::optional<std::uint32_t> find(TlbKey key) const {
    const std::uint32_t first = first_way_of(key);
    for (std::uint32_t way = first; way < first + ways_; ++way) {
      if (entries_[way].number == key && !entries_[way].empty()) return way;
    }
    return std::nullopt;
  }

  void hit(std::uint32_t way, const Origin& origin, Cycle now);
  /// Gives the way.
  std::uint32_t insert(TlbKey key, const Origin& origin, Cycle now, AccessKind kind = AccessKind::Load);
  void erase(TlbKey first, TlbKey count);
  /// What the prefetcher wants after a lookup. Valid until the next call.
  std::span<const TlbKey> keys_to_prefetch(TlbKey key, bool hit, const Origin& origin, Cycle now);

  Line& operator[](std::uint32_t way) { return entries_[way]; }
  std::span<const Line> entries() const { return entries_; }
  void serialize(Archive& archive) { archive.items(std::span{entries_}); }

 private:
  std::uint32_t first_way_of(TlbKey key) const { return static_cast<std::uint32_t>(key % sets_) * ways_; }

  std::uint32_t ways_, sets_;
  std::vector<Line> entries_;
  CachePolicies policies_;
};

}  // namespace warpsight::timing
