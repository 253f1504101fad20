#pragma once

#include "gui/figure/tables/table.h"

namespace warpsight::gui {

/// The numbers that a chart draws, in their own units, without its notes.
QString chart_csv(const ChartData& data, const Recipe& recipe);

/// Bars as a table whose columns are named for numbers that are not scaled or rounded.
ResultTable raw_table(const BarData& data);

}  // namespace warpsight::gui
