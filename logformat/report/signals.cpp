#include "logformat/report/signals.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/error.h"

namespace warpsight::log {

std::vector<std::uint32_t> signals_by(const Layout& layout, StatsQuery::By by) {
  const bool timeless = by == StatsQuery::By::Line || by == StatsQuery::By::Buffer;
  const auto counted = [&](std::uint32_t metric) {
    const MetricInfo& info = layout.schema().metrics[metric];
    return !timeless || (by == StatsQuery::By::Line ? info.by_instruction : info.by_buffer);
  };
  std::vector<std::uint32_t> signals;
  for (std::uint32_t metric = 0; metric < layout.metrics(); ++metric) {
    if (counted(metric)) signals.push_back(metric);
  }
  for (std::uint32_t signal = layout.metrics(); signal < layout.signals(); ++signal) {
    const Layout::Terms& terms = layout.terms(signal - layout.metrics());
    if (!(timeless && terms.over_cycles) && std::all_of(terms.numerator.begin(), terms.numerator.end(), counted) &&
        std::all_of(terms.denominator.begin(), terms.denominator.end(), counted)) {
      signals.push_back(signal);
    }
  }
  return signals;
}

std::optional<RangeGrouping> range_grouping(StatsQuery::By by) {
  switch (by) {
    case StatsQuery::By::NamedRange: return RangeGrouping::NameAndParent;
    case StatsQuery::By::Operator: return RangeGrouping::Operators;
    case StatsQuery::By::Layer: return RangeGrouping::Layers;
    default: return std::nullopt;
  }
}

Range parse_range(const std::string& text) {
  const auto read = [](std::string_view digits, std::uint64_t& cycle) {
    if (digits.empty()) return true;
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), cycle);
    return result.ec == std::errc{} && result.ptr == digits.data() + digits.size();
  };
  const std::size_t colon = text.find(':');
  Range range;
  if (colon == std::string::npos || !read(text.substr(0, colon), range.from) ||
      !read(text.substr(colon + 1), range.to)) {
    throw InputError("a range is FROM:TO in cycles, such as 4000:9000, not \"" + text + '"');
  }
  if (range.to < range.from) throw InputError("the range " + text + " ends before it starts");
  return range;
}

double seconds_of(const Catalog& catalog, const LaunchRecord& launch) {
  const double slowness = catalog.timebase.slowness(launch.start_cycle, launch.end.end_cycle);
  return launch.has_time() ? quotient(static_cast<double>(launch.cycles()) * slowness, catalog.run.chip.core_hz) : NAN;
}

}  // namespace warpsight::log
