// What the window does for Measure and What if.

#include <QDir>
#include <QStandardPaths>

#include "gui/model/proofs.h"
#include "gui/model/rerun.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/launcher.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"
#include "logformat/remote/remote.h"

namespace warpsight::gui {
namespace {

/// Beside the log if that can be, so that a figure of the two timelines can be made again.
QString folder_for_what_ifs(const QString& log) {
  const std::optional<log::RemotePath> remote = log::split_remote(log.toStdString());
  const QFileInfo file{remote ? text_of(remote->path) : log};
  const bool beside = remote || QFileInfo{file.path()}.isWritable();
  return QDir{beside ? file.path() : QStandardPaths::writableLocation(QStandardPaths::CacheLocation)}.filePath(
      file.completeBaseName() + "-what-if");
}

bool agrees_to_run(QWidget* parent, const log::HostInfo& host) {
  QStringList command;
  for (const std::string& word : host.command) command << text_of(word);
  return confirm(parent, "Run this program again?",
                 "The command comes from the log. Run it only if you trust where the log came from.\n\nIn " +
                     quote_command({text_of(host.directory)}) + ":\n" + quote_command(command) +
                     "\n\nThis log stays as it is, and you are not asked again while it is open.",
                 "Run");
}

}  // namespace

void MainWindow::serve_proofs(Workspace& workspace) {
  Model& model = workspace.model();
  Proofs& proofs = model.proofs();
  connect(&proofs, &Proofs::what_if_wanted, this, [this, &model] { open_what_if_dialog(this, model); });
  connect(&proofs, &Proofs::wanted, this, [this, &workspace](const Inquiry& inquiry) { measure(workspace, inquiry); });
  connect(&proofs, &Proofs::timelines_wanted, this, [this, &model](Proof proof) {
    proof.share_of = model.label();
    const auto& answers = model.proofs().answers();
    const QString number = answers.size() > 1 ? ' ' + QString::number(answers.size()) : "";
    compare({proof.log_before, proof.log_after},
            [proof](Workspace& opened) {
              if (opened.model().baseline() != nullptr &&
                  opened.model().document().path().endsWith(proof.log_after.section('/', -1)))
                opened.model().proofs().set_origin(proof);
            },
            {"unchanged" + number, "what if" + number});
  });
}

void MainWindow::measure(Workspace& workspace, const Inquiry& inquiry) {
  Model& model = workspace.model();
  Proofs& proofs = model.proofs();
  const log::HostInfo host = model.contents().catalog.run.host;
  if (proofs.running())
    return show_error(this, "Another measurement of this log is under way. Cancel it, or let it end.");
  if (host.command.empty()) return show_error(this, "This log does not record a command that could be run again.");
  if (!proofs.agreed && !agrees_to_run(this, host)) return;
  proofs.agreed = true;
  if (!workspace.findChild<QWidget*>("findings")->isVisibleTo(&workspace)) workspace.toggle_panels();
  const QString& path = model.document().path();
  proofs.start(inquiry, simulator_path(), path, folder_for_what_ifs(path));
}

}  // namespace warpsight::gui
