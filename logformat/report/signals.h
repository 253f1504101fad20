#pragma once

#include <vector>

#include "logformat/report/stats.h"

namespace warpsight::log {

/// The counters and then the ratios that have a meaning in rows of that kind, by their numbers in Layout.
std::vector<std::uint32_t> signals_by(const Layout& layout, StatsQuery::By by);

}  // namespace warpsight::log
