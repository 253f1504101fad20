#pragma once

#include <QString>
#include <vector>

namespace warpsight::gui {

/// A point of `warpsight sweep` that is done.
struct SweepRun {
  QString benchmark;
  QString machine;  ///< Its configuration and varied settings.
  QString log;
  bool baseline = false;
  QString suite;

  /// Charts group their logs by labels of this form.
  QString label() const { return benchmark + " / " + machine; }
};

bool is_sweep(const QString& path);
/// The baseline's runs come first. Throws InputError.
std::vector<SweepRun> read_sweep(const QString& folder);

}  // namespace warpsight::gui
