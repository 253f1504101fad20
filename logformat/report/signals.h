#pragma once

#include <vector>

#include "logformat/analysis/ranges.h"
#include "logformat/report/stats.h"

namespace warpsight::log {

/// The counters and then the ratios that have a meaning in rows of that kind, by their numbers in Layout.
std::vector<std::uint32_t> signals_by(const Layout& layout, StatsQuery::By by);

/// Nothing unless rows of this kind are of named ranges.
std::optional<RangeGrouping> range_grouping(StatsQuery::By by);

/// Of the whole launch. NaN if it is untimed.
double seconds_of(const Catalog& catalog, const LaunchRecord& launch);

}  // namespace warpsight::log
