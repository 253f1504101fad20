#pragma once

#include <vector>

#include "logformat/stats.h"

namespace warpsight::log {

/// The counters and then the ratios that have a meaning in rows of that kind, by their numbers in Layout.
std::vector<std::uint32_t> signals_by(const Layout& layout, StatsQuery::By by);

/// Like Reader::totals, but a range that reaches the last sample runs on to the log's last cycle.
Totals run_totals(Reader& reader, Range range);

}  // namespace warpsight::log
