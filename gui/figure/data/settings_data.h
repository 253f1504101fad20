#pragma once

#include <QStringList>

#include "gui/figure/chart_runs.h"
#include "gui/figure/notes.h"

namespace warpsight::gui {

/// The simulated GPU, as a paper's table of it.
struct SettingsData {
  QStringList headings;
  std::vector<QStringList> rows;
  std::size_t first_varied = SIZE_MAX;  ///< The rows from here on are of what differs between the runs.
  Notes notes;
};

/// The baseline's main figures, and then what the runs vary. If the chart names settings, it is those alone, with a
/// column for each configuration if they differ. Throws InputError.
SettingsData settings_data(const ChartRuns& runs, const ChartSpec& chart);

}  // namespace warpsight::gui
