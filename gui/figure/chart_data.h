#pragma once

#include <variant>

#include "gui/figure/data/bar_data.h"
#include "gui/figure/data/heat_data.h"
#include "gui/figure/data/point_data.h"
#include "gui/figure/data/roofline_data.h"
#include "gui/figure/data/settings_data.h"
#include "gui/figure/figure.h"

// The numbers of charts that are not over time. Launches of one kernel are added up.

namespace warpsight::gui {

using ChartData = std::variant<BarData, PointData, HeatData, RooflineData, SettingsData>;

/// For the figure's kind of chart. Throws InputError.
ChartData chart_data(const Figure& figure);
QStringList notes_of(const ChartData& data);

}  // namespace warpsight::gui
