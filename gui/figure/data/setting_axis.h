#pragma once

#include <QStringList>

#include "gui/figure/data/results.h"

namespace warpsight::gui {

/// The values that a setting takes in the shown columns of a grid: numbers by size, and names as they come.
class SettingAxis {
 public:
  /// Throws InputError unless each of those has the setting.
  SettingAxis(const Results& results, const QString& key);

  std::size_t step_of(std::size_t column) const { return steps_.at(column); }

  QString title;
  QStringList values;  ///< As the logs have them.
  QStringList labels;  ///< As people write them, or as they were renamed.

 private:
  std::map<std::size_t, std::size_t> steps_;
};

/// A number, or a size in bytes; nothing for a name.
std::optional<double> amount_of_setting(const QString& value);
/// "25 MiB" for l2.size's "26214400", and "1980" for "1980.0".
QString setting_text(const QString& key, const QString& value);
/// Throws InputError, with the nearest name, unless some run has it.
void require_setting(const ChartRuns& runs, const QString& key);
/// The settings in which any two of these runs differ, but for their seeds.
QStringList varied_settings(const std::vector<const ChartRun*>& runs);

}  // namespace warpsight::gui
