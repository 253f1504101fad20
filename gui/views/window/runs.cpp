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
  Model* like = target.isEmpty() && current() != nullptr ? current()->opened() : nullptr;
  open_run_dialog(this, target, like, [this](const RunRequest& request) { run(request); });
}

void MainWindow::run(const RunRequest& request, const Opened& then) {
  new Launcher{this, request, [=, this] { open(request.log, then); }};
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
  const QFileInfo log{model.document().path()};
  const std::optional<DetailPlan> plan =
      plan_detail(model.contents().catalog, range, log.absoluteDir().filePath(log.completeBaseName()));
  if (!plan) return show_error(this, "This log does not record a command that could be run again.");
  const QString folder = text_of(host.directory);
  const auto line_for = [](const QStringList& words) { return "\nwarpsight run " + quote_command(words); };
  // A capture that is older than the log is of another run.
  const bool captures =
      !plan->capture.isEmpty() && !(QFileInfo{plan->capture + "/capture.pack"}.lastModified() > log.lastModified());
  const QString first_line = captures ? line_for(plan->capturing) : "";
  if (!QFileInfo{folder}.isDir() || !log.exists()) {
    return show_error(this, "This log was made in " + quote_command({folder}) +
                                ", which is not on this machine. There, run:\n" + first_line +
                                line_for(plan->arguments));
  }
  const RunRequest request{plan->arguments, folder, unused_log_path(log.path(), log.completeBaseName() + "-detail"),
                           captures ? plan->capturing : QStringList{}};
  const QString details = "The command comes from the log. Run it only if you trust where the log came from.\n\nIn " +
                          quote_command({folder}) + ':' + first_line +
                          line_for(QStringList{"-o", request.log} + request.arguments);
  if (!confirm(this, plan->capture.isEmpty() || captures ? "Run this program again?" : "Run these launches again?",
               details, "Run"))
    return;
  run(request, [range = plan->range](Workspace& detailed) {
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
