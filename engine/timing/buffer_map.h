#pragma once

#include <algorithm>
#include <vector>

#include "engine/api/cache.h"
#include "engine/api/tally.h"
#include "engine/base/archive.h"

namespace warpsight::timing {

/// Which buffer a line belongs to. Of two buffers that share a line, the later one gets it.
class BufferMap {
 public:
  struct Range {
    LineNumber first = 0, count = 0;
    BufferId id = no_buffer;
    LineNumber origin = 0;  ///< Where the buffer began, before any other took a part of it.

    bool contains(LineNumber line) const { return line - first < count; }
  };

  void add(BufferId id, Address address, Bytes bytes) {
    if (bytes == 0) return;
    const LineNumber first = line_of(address);
    const LineNumber end = line_of(address + bytes - 1) + 1;
    const auto inside = std::ranges::partition_point(ranges_, [&](const Range& old) { return old.first < first; });
    const auto beyond =
        std::partition_point(inside, ranges_.end(), [&](const Range& old) { return old.first + old.count <= end; });
    if (beyond - inside == 1 && inside->first == first && inside->count == end - first) {
      *inside = {first, end - first, id, first};  // An allocator's usual case, which need not move the others.
      return;
    }
    ranges_.erase(inside, beyond);
    auto next = after(first);
    if (next != ranges_.begin() && next[-1].first + next[-1].count > first) {
      Range& before = next[-1];
      const Range tail{end, std::max(before.first + before.count, end) - end, before.id, before.origin};
      before.count = first - before.first;
      if (tail.count > 0) next = ranges_.insert(next, tail);
    }
    if (next != ranges_.end() && next->first < end)
      *next = {end, next->first + next->count - end, next->id, next->origin};
    ranges_.insert(next, {first, end - first, id, first});
  }

  /// An empty range if no buffer holds the line.
  Range find(LineNumber line) const {
    const auto next = std::upper_bound(ranges_.begin(), ranges_.end(), line, starts_later);
    return next != ranges_.begin() && next[-1].contains(line) ? next[-1] : Range{};
  }

  const std::vector<Range>& ranges() const { return ranges_; }
  void serialize(Archive& archive) { archive(ranges_); }

 private:
  static bool starts_later(LineNumber line, const Range& range) { return line < range.first; }
  std::vector<Range>::iterator after(LineNumber line) {
    return std::upper_bound(ranges_.begin(), ranges_.end(), line, starts_later);
  }

  std::vector<Range> ranges_;  ///< Sorted, and apart.
};

}  // namespace warpsight::timing
