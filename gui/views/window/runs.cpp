// The runs that the window starts or attaches to.

#include <QDir>
#include <QStandardPaths>

#include "gui/model/rerun.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/launcher.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"

namespace warpsight::gui {
namespace {

constexpr std::uint64_t most_detail_cycles = 20'000;

}  // namespace

void MainWindow::ask_to_attach() {
  open_attach_dialog(this, [this](const QString& log) { open(log); });
}

void MainWindow::ask_to_run(const QString& target) {
  open_run_dialog(this, target, [this](const RunRequest& request) { run(request); });
}

void MainWindow::run(const RunRequest& request, const Opened& then) {
  new Launcher{this, request.arguments, request.folder, request.log, [=, this] { open(request.log, then); }};
}

void MainWindow::run_sample(const QStringList& launch_files) {
  const QString folder = QStandardPaths::writableLocation(QStandardPaths::CacheLocation);
  QDir{}.mkpath(folder);
  const auto request_for = [folder](const QFileInfo& file) {
    const QString sample = file.dir().dirName();
    const QString stem = sample == file.baseName() ? sample : sample + '-' + file.baseName();
    return RunRequest{{file.filePath()}, folder, unused_log_path(folder, stem)};
  };
  const RunRequest first = request_for(QFileInfo{launch_files[0]});
  if (launch_files.size() == 1) return run(first);
  run(first, [=, this](Workspace&) {
    const RunRequest second = request_for(QFileInfo{launch_files[1]});
    run(second, [=, this](Workspace&) { compare({first.log, second.log}); });
  });
}

void MainWindow::run_in_detail(Model& model) {
  const log::HostInfo& host = model.contents().catalog.run.host;
  const log::Range range = model.viewport().selection().value_or(model.viewport().axis().range());
  if (range.cycles() > most_detail_cycles) {
    return show_error(this, "Select at most " + Clock{}.duration(most_detail_cycles) +
                                " first: each cycle can hold hundreds of instructions.");
  }
  const std::optional<QStringList> arguments = detail_arguments(host, range);
  if (!arguments) return show_error(this, "This log does not record a command that could be run again.");
  const QString folder = text_of(host.directory);
  const QFileInfo log{model.document().path()};
  if (!QFileInfo{folder}.isDir() || !log.exists()) {
    return show_error(this, "This log was made in " + quote_command({folder}) +
                                ", which is not on this machine. There, run:\n\nwarpsight run " +
                                quote_command(*arguments));
  }
  const RunRequest request{*arguments, folder, unused_log_path(log.path(), log.completeBaseName() + "-detail")};
  const QString details =
      "The command comes from the log. Run it only if you trust where the log came from.\n\n"
      "In " +
      quote_command({folder}) + ":\nwarpsight " +
      quote_command(QStringList{"run", "-o", request.log} + request.arguments);
  if (!confirm(this, "Run this program again?", details, "Run")) return;
  run(request, [range](Workspace& detailed) {
    detailed.show_tab("pipeline");
    detailed.model().show_when_reached(range);
  });
}

bool MainWindow::may_stop_runs() {
  const QList<QDialog*> launchers = findChildren<QDialog*>("launcher");
  const bool running = std::any_of(launchers.begin(), launchers.end(),
                                   [](QDialog* dialog) { return static_cast<Launcher*>(dialog)->running(); });
  return !running ||
         confirm(this, "Stop the runs that this window started?", "Their logs keep everything so far.", "Stop");
}

}  // namespace warpsight::gui
