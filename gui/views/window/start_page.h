#pragma once

#include <QStringList>
#include <functional>

class QWidget;

namespace warpsight::gui {

struct StartActions {
  std::function<void()> open, run, attach;
  std::function<void(const QString& log)> open_recent;
  /// One launch file, or a before-and-after pair to compare.
  std::function<void(const QStringList& launch_files)> run_sample;
};

/// What the window shows while no log is open.
QWidget* make_start_page(const QStringList& recent, const StartActions& actions);

}  // namespace warpsight::gui
