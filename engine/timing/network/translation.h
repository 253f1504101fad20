#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/api/cache.h"
#include "engine/base/archive.h"

namespace warpsight::timing {

/// The regions of memory whose page tables the chip has walked. It forgets none: the card's reach is 32 GiB or more.
/// SMs read it at once, so it changes only at the edges of windows.
class PageTable {
 public:
  using Region = std::uint64_t;
  struct Walk {
    Region region;
    Cycle end;
  };

  explicit PageTable(const config::TlbConfig& config)
      : region_bits_(std::countr_zero(config.page_bytes * config.entry_pages / config::line_bytes)),
        walk_latency_(config.ideal ? 0 : config.fixed_walk_latency) {}

  Region region_of(LineNumber line) const { return line >> region_bits_; }
  Cycles walk_latency() const { return walk_latency_; }

  /// When the region's walk ends or ended, or `never` if none has begun.
  Cycle walked(Region region) const {
    const auto found = ends_.find(region);
    return found == ends_.end() ? never : found->second;
  }

  void add(const Walk& walk) {
    Cycle& end = ends_.try_emplace(walk.region, walk.end).first->second;
    end = std::min(end, walk.end);
  }

  std::vector<Region> walked_regions() const;
  void serialize(Archive& archive);

 private:
  unsigned region_bits_;
  Cycles walk_latency_;
  std::unordered_map<Region, Cycle> ends_;
};

/// An SM's view of the page table.
class Translator {
 public:
  explicit Translator(const PageTable& pages) : pages_(pages) { recent_.fill({~PageTable::Region{0}, 0}); }

  /// When a request for `line` may leave.
  Cycle translate(LineNumber line, Cycle now) {
    const PageTable::Region region = pages_.region_of(line);
    PageTable::Walk& known = recent_[region % recent_.size()];
    if (known.region != region) [[unlikely]] {
      known = {region, pages_.walked(region)};
      if (known.end == never) known = begun.emplace_back(PageTable::Walk{region, now + pages_.walk_latency()});
    }
    return std::max(now, known.end);
  }

  void serialize(Archive& archive);

  std::vector<PageTable::Walk> begun;  ///< Not yet in the page table.

 private:
  const PageTable& pages_;
  std::array<PageTable::Walk, 16> recent_;
};

}  // namespace warpsight::timing
