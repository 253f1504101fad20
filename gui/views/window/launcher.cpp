#include "gui/views/window/launcher.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDir>
#include <QPlainTextEdit>
#include <QPushButton>

#include "gui/model/rerun.h"
#include "gui/views/build_info.h"
#include "gui/views/style.h"

namespace warpsight::gui {

QString simulator_path() {
  const QString beside = QApplication::applicationDirPath() + "/warpsight";
  return QFileInfo::exists(beside) ? beside : WARPSIGHT_SIMULATOR;
}

QString unused_log_path(const QString& folder, const QString& stem) {
  QString path = QDir{folder}.absoluteFilePath(stem + ".h5");
  for (int number = 2; QFileInfo::exists(path) || QFileInfo{path}.isSymLink(); ++number) {
    path = QDir{folder}.absoluteFilePath(stem + '-' + QString::number(number) + ".h5");
  }
  return path;
}

Launcher::Launcher(QWidget* parent, const RunRequest& request, std::function<void()> on_log)
    : QDialog(parent),
      log_(request.log),
      on_log_(std::move(on_log)),
      output_(new QPlainTextEdit),
      button_(new QPushButton{"Stop"}) {
  setObjectName("launcher");
  setWindowTitle("Starting the run");
  resize(720, 320);
  if (!request.preparation.isEmpty()) commands_ << QStringList{"run"} + request.preparation;
  commands_ << QStringList{"run", "-o", log_} + request.arguments;
  output_->setReadOnly(true);
  output_->setFont(code_font());
  output_->setMaximumBlockCount(5000);
  QBoxLayout* column = column_in(this, 12, 8);
  column->addWidget(output_);
  column->addWidget(button_, 0, Qt::AlignRight);

  connect(button_, &QPushButton::clicked, this, [this] { running() ? process_.terminate() : hide(); });
  connect(&timer_, &QTimer::timeout, this, &Launcher::look_for_log);
  connect(&process_, &QProcess::readyRead, this, [this] {
    output_->moveCursor(QTextCursor::End);
    output_->insertPlainText(QString::fromUtf8(process_.readAll().right(1 << 16)));
  });
  connect(&process_, &QProcess::finished, this, &Launcher::finish);
  connect(&process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
    if (error == QProcess::FailedToStart) finish();
  });
  show();
  timer_.start(100);
  process_.setProcessChannelMode(QProcess::MergedChannels);
  process_.setStandardInputFile(QProcess::nullDevice());
  process_.setWorkingDirectory(request.folder);
  start_next();
}

void Launcher::start_next() {
  output_->appendPlainText("$ warpsight " + quote_command(commands_.front()) + '\n');
  process_.start(simulator_path(), commands_.takeFirst());
}

Launcher::~Launcher() {
  process_.disconnect(this);
  if (!running()) return;
  process_.terminate();
  process_.waitForFinished(10'000);
}

void Launcher::look_for_log() {
  if (!timer_.isActive() || !QFileInfo::exists(log_)) return;
  timer_.stop();
  hide();
  on_log_();
}

void Launcher::finish() {
  const bool started = process_.error() != QProcess::FailedToStart;
  const bool exited = started && process_.exitStatus() == QProcess::NormalExit;
  if (!commands_.isEmpty() && exited && process_.exitCode() == 0) return start_next();
  look_for_log();
  timer_.stop();
  button_->setText("Close");
  setWindowTitle("The run has ended");
  // Status 3 is a stop, a fault or a hang, which the log itself shows.
  const bool explained = process_.exitCode() == 0 || process_.exitCode() == 3;
  if (exited && explained && commands_.isEmpty()) return hide();
  output_->appendPlainText(started ? QString{"Ended with status %1."}.arg(process_.exitCode())
                                   : process_.errorString());
  show();
}

}  // namespace warpsight::gui
