#include "logformat/store/spans.h"

#include <algorithm>

namespace warpsight::log {
namespace {

/// Which is also how many samples end at or before it.
std::uint64_t sample_holding(EndCycles ends, std::uint64_t cycle) {
  return static_cast<std::uint64_t>(std::upper_bound(ends.begin(), ends.end(), cycle) - ends.begin());
}

}  // namespace

SampleSpan samples_in(EndCycles ends, Range range) {
  // A sample of no length at cycle 0 has no last cycle, and belongs to the first range.
  const auto bound = [ends](std::uint64_t cycle) { return cycle == 0 ? 0 : sample_holding(ends, cycle); };
  return {bound(range.from), bound(std::max(range.from, range.to))};
}

Range cycles_of(EndCycles ends, SampleSpan samples) {
  const auto start_of = [ends](std::uint64_t sample) { return sample == 0 ? 0 : ends[sample - 1]; };
  return {start_of(samples.first), start_of(samples.last)};
}

std::vector<SampleSpan> samples_of_bins(EndCycles ends, const Edges& edges) {
  if (edges.size() < 2) return {};
  std::vector<std::uint64_t> exact;
  for (const std::uint64_t edge : edges) exact.push_back(sample_holding(ends, edge));

  std::vector<std::uint64_t> bounds = exact;
  for (std::size_t edge = 1; edge + 1 < edges.size(); ++edge) {
    const std::uint64_t narrower = std::min(exact[edge] - exact[edge - 1], exact[edge + 1] - exact[edge]);
    std::uint64_t step = 1;
    while (step * level_fan_out <= narrower) step *= level_fan_out;
    bounds[edge] = (exact[edge] + step / 2) / step * step;
  }

  std::vector<SampleSpan> bins;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const bool within_one = bounds[bin] >= bounds[bin + 1] && bounds[bin] < ends.size();
    bins.push_back({bounds[bin], within_one ? bounds[bin] + 1 : bounds[bin + 1]});
  }
  return bins;
}

}  // namespace warpsight::log
