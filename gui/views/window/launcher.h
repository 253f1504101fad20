#pragma once

#include <QDialog>
#include <QProcess>
#include <QTimer>
#include <functional>

#include "gui/views/window/dialogs.h"

class QPlainTextEdit;
class QPushButton;

namespace warpsight::gui {

/// The `warpsight` program that belongs to this viewer.
QString simulator_path();

/// A path like `folder/stem.h5` that no file has.
QString unused_log_path(const QString& folder, const QString& stem);

/// One RunRequest, started with no shell. Its dialog shows the program's output until the log exists, and again
/// if the run ends badly.
class Launcher : public QDialog {
 public:
  Launcher(QWidget* parent, const RunRequest& request, std::function<void()> on_log);
  /// Asks a run that is still going to stop, so that its log is finished.
  ~Launcher() override;

  bool running() const { return process_.state() != QProcess::NotRunning; }

 private:
  void start_next();
  void look_for_log();
  void finish();

  QString log_;
  QList<QStringList> commands_;  ///< Still to start.
  std::function<void()> on_log_;
  QProcess process_;
  QTimer timer_;
  QPlainTextEdit* output_;
  QPushButton* button_;
};

}  // namespace warpsight::gui
