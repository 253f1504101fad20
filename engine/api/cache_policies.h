#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/api/cache.h"
#include "engine/api/registry.h"

// What can be changed about L1 and L2. Each SM and each slice has its own objects.

namespace warpsight::timing {

/// Which line of a full set gives way. It may keep what it likes in each line's `rank`, and changes nothing else there.
class Replacement : public Policy {
 public:
  static constexpr std::string_view kind = "replacement policy";

  virtual void inserted(Line& line, const CacheAccess& access) = 0;
  virtual void hit(Line& line, const CacheAccess& access) = 0;
  /// Returns a way that is not pending, or nullptr if all are. It need not be evicted then: L2 also asks this way, with
  /// a copy of the set, which dirty line to write back. CacheWatcher::evicted tells of the lines that do leave.
  virtual Line* victim(std::span<Line> set) = 0;

 protected:
  /// For a policy whose ranks are times on `clock`, which may wrap.
  static Line* longest_ago(std::span<Line> set, std::uint32_t clock) {
    constexpr unsigned way_bits = 8;
    const auto key_of = [&](std::size_t way) { return std::uint64_t{clock - set[way].rank} << way_bits | way; };
    const auto line_with = [&](std::uint64_t key) { return &set[key & ((1U << way_bits) - 1)]; };
    std::uint64_t best = 0;
#pragma GCC unroll 8
    for (std::size_t way = 0; way < set.size(); ++way) best = std::max(best, key_of(way));
    if (line_with(best)->pending == 0) return line_with(best);  // Nearly always: a line that is being fetched is young.
    best = 0;
    for (std::size_t way = 0; way < set.size(); ++way)
      best = std::max(best, set[way].pending != 0 ? 0 : key_of(way) + 1);
    return best == 0 ? nullptr : line_with(best - 1);
  }
};

/// Which set holds a line.
class Indexing : public Policy {
 public:
  static constexpr std::string_view kind = "indexing policy";

  /// Called before the first lookup, and when the carve-out changes L1's size.
  virtual void resize(std::uint32_t sets) = 0;
  /// In L2, `line` counts only the lines of this slice.
  virtual std::uint32_t set_of(LineNumber line) const = 0;
};

class Bypass : public Policy, public CacheWatcher {
 public:
  static constexpr std::string_view kind = "bypass policy";

  /// Asked for a read that finds no line: true serves it without giving it one.
  virtual bool bypasses(const CacheAccess& access) = 0;
};

class Prefetcher : public Policy, public CacheWatcher {
 public:
  static constexpr std::string_view kind = "prefetcher";

  /// Told of every read; appends lines to fetch. They are dropped if present, or if the cache has no room for them.
  virtual void read(const CacheAccess& access, bool hit, std::vector<LineNumber>& wanted) = 0;
};

}  // namespace warpsight::timing
