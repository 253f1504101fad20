#include "logformat/analysis/stretches.h"

#include <algorithm>

namespace warpsight::log {
namespace {

std::vector<Range> stays_of(const Catalog& catalog, Timing timing) {
  std::vector<Range> stays;
  for (const LaunchRecord& kernel : catalog.kernels) {
    if (kernel.timing() == timing) stays.push_back({kernel.start_cycle, kernel.end.end_cycle});
  }
  return stays;
}

}  // namespace

Stretches::Stretches(std::vector<Range> ranges) {
  // Launches nearly always come in order, and a track asks for them at each frame.
  if (!std::ranges::is_sorted(ranges, {}, &Range::from)) std::ranges::sort(ranges, {}, &Range::from);
  for (const Range range : ranges) {
    if (!merged_.empty() && range.from <= merged_.back().to) {
      merged_.back().to = std::max(merged_.back().to, range.to);
      continue;
    }
    before_.push_back(merged_.empty() ? 0 : before_.back() + merged_.back().cycles());
    merged_.push_back(range);
  }
}

Stretches::Stretches(const Catalog& catalog, Timing timing) : Stretches(stays_of(catalog, timing)) {}

Stretches Stretches::with_time(const Catalog& catalog) {
  std::vector<Range> stays;
  for (const LaunchRecord& kernel : catalog.kernels) {
    if (kernel.has_time()) stays.push_back({kernel.start_cycle, kernel.end.end_cycle});
  }
  return Stretches{std::move(stays)};
}

std::uint64_t Stretches::cycles_in(Range range) const { return cycles_before(range.to) - cycles_before(range.from); }

std::uint64_t Stretches::cycles_before(std::uint64_t cycle) const {
  const auto begun =
      static_cast<std::size_t>(std::ranges::lower_bound(merged_, cycle, {}, &Range::from) - merged_.begin());
  if (begun == 0) return 0;
  const Range last = merged_[begun - 1];
  return before_[begun - 1] + std::min(cycle, last.to) - last.from;
}

}  // namespace warpsight::log
