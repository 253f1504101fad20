#pragma once

#include <span>
#include <vector>

#include "logformat/schema/queries.h"
#include "logformat/store/page_cache.h"

// From cycles to samples, and from samples to the fewest rows that hold them.

namespace warpsight::log {

struct SampleSpan {
  std::uint64_t first = 0;
  std::uint64_t last = 0;  ///< Not included.

  bool operator==(const SampleSpan&) const = default;
};

using EndCycles = std::span<const std::uint64_t>;

SampleSpan samples_in(EndCycles ends, Range range);
Range cycles_of(EndCycles ends, SampleSpan samples);

/// Bounds are moved, by at most half a bin, to where coarse rows meet, so that a bin needs few rows.
std::vector<SampleSpan> samples_of_bins(EndCycles ends, const Edges& edges);

template <class Visitor>
void for_each_row(const FileReader& file, SampleSpan samples, const Visitor& visit) {
  for (std::uint64_t next = samples.first; next < samples.last;) {
    LevelRow row{0, next};
    while (row.level + 1 < max_levels && row.index % level_fan_out == 0) {
      const LevelRow parent{row.level + 1, row.index / level_fan_out};
      if (parent.index >= file.rows(parent.level) ||
          LevelRow{parent.level, parent.index + 1}.first_sample() > samples.last) {
        break;
      }
      row = parent;
    }
    visit(row);
    next = LevelRow{row.level, row.index + 1}.first_sample();
  }
}

}  // namespace warpsight::log
