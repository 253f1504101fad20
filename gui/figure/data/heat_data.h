#pragma once

#include <QStringList>

#include "gui/figure/data/results.h"

namespace warpsight::gui {

/// One metric over two settings.
struct HeatData {
  struct Axis {
    QString title;
    QStringList values, labels;  ///< See SettingAxis.
  };

  Axis across, up;
  std::vector<std::vector<Measure>> cells;  ///< From the foot up, then from the left.
  QString quantity;
  std::string unit;
  bool normalized = false;
  Notes notes;
};

/// Either axis may be "benchmark". Otherwise a cell is the mean over the benchmarks. Throws InputError.
HeatData heat_data(const ChartRuns& runs, const Recipe& recipe);

}  // namespace warpsight::gui
