#include "gui/views/window/main_window.h"

#include <QApplication>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QCryptographicHash>
#include <QDeadlineTimer>
#include <QFileDialog>
#include <QLabel>
#include <QMenu>
#include <QMimeData>
#include <QPointer>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QStandardPaths>
#include <QStatusBar>
#include <QTabBar>
#include <QTabWidget>

#include "gui/model/rerun.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/launcher.h"
#include "gui/views/window/start_page.h"
#include "gui/views/window/status_strip.h"
#include "gui/views/window/workspace.h"

namespace warpsight::gui {
namespace {

constexpr int most_recent = 10;
constexpr std::uint64_t most_detail_cycles = 20'000;
constexpr const char* log_filter = "Logs (*.h5 *.gz *.log);;All files (*)";

/// HOST:PATH stays as it is.
QString full_path(const QString& path) {
  const QFileInfo file{path};
  return file.exists() ? file.canonicalFilePath() : path;
}

void keep_bookmarks(Model& model, QSettings& settings) {
  const QString key =
      "bookmarks/" + QCryptographicHash::hash(model.document().path().toUtf8(), QCryptographicHash::Sha1).toHex();
  std::vector<Bookmark> marks;
  for (const QString& line : settings.value(key).toStringList()) {
    const auto number = [&](int field) { return std::uint64_t{line.section(' ', field, field).toULongLong()}; };
    marks.push_back({line.section(' ', 3), number(0), {number(1), number(2)}});
  }
  Viewport& viewport = model.viewport();
  viewport.set_bookmarks(std::move(marks));
  QObject::connect(&viewport, &Viewport::bookmarks_changed, &settings, [&viewport, &settings, key] {
    QStringList lines;
    for (const Bookmark& mark : viewport.bookmarks()) {
      lines << QString{"%1 %2 %3 "}.arg(mark.cycle).arg(mark.view.from).arg(mark.view.to) + mark.name;
    }
    lines.isEmpty() ? settings.remove(key) : settings.setValue(key, lines);
  });
}

}  // namespace

MainWindow::MainWindow(QSettings& settings)
    : settings_(settings), pages_(new QStackedWidget), logs_(new QTabWidget), strips_(new QStackedWidget) {
  setAcceptDrops(true);
  resize(1680, 1020);
  logs_->setObjectName("logs");
  logs_->setTabBarAutoHide(true);
  logs_->setTabsClosable(true);
  logs_->setMovable(true);
  pages_->addWidget(logs_);
  strips_->addWidget(new QWidget);

  auto* central = new QWidget;
  auto* bar = new QFrame;
  bar->setProperty("role", "bar");
  bar->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  build_toolbar(*bar);
  QBoxLayout* column = column_in(central);
  column->addWidget(bar);
  column->addWidget(pages_, 1);
  setCentralWidget(central);
  QLabel* hints = plain_label(
      "Wheel zooms   ·   Drag selects   ·   Shift-drag pans   ·   Click a kernel to select it   ·   "
      "Right-click a track for options   ·   Ctrl+P finds any command",
      "faint");
  hints->setStyleSheet("font-size: 11px; padding-left: 8px");
  hints->setMinimumWidth(1);
  statusBar()->addWidget(hints);
  statusBar()->setSizeGripEnabled(false);

  add_file_menu();
  add_view_menu();
  add_go_menu();
  add_layout_menu();
  add_help_menu();
  connect(logs_, &QTabWidget::currentChanged, this, &MainWindow::show_current);
  connect(logs_, &QTabWidget::tabCloseRequested, this, &MainWindow::close_log);
  show_current();
}

// Documents hand their readers back to the worker, so they must go before it does.
MainWindow::~MainWindow() {
  logs_->disconnect(this);
  qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
  delete strips_;
  delete pages_;
}

void MainWindow::build_toolbar(QWidget& bar) {
  QBoxLayout* row = row_in(column_in(&bar), 6);
  row->setContentsMargins(10, 3, 10, 7);
  const auto add = [&](const char* text, const std::function<void()>& act) {
    auto* button = new QPushButton{text};
    button->setObjectName(text);
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QPushButton::clicked, this, act);
    row->addWidget(button);
    return button;
  };
  add("Open…", [this] { choose_logs(); });
  add("Run…", [this] { ask_to_run({}); });
  add("Attach…", [this] { open_attach_dialog(this, [this](const QString& log) { open(log); }); });
  log_buttons_.push_back(add("Compare…", [this] { choose_baseline(); }));
  row->addSpacing(14);
  row->addWidget(strips_, 1);
  log_buttons_.push_back(
      add("Export figure…", [this] { current()->model().want_figure(current()->model().tracks()); }));
  log_buttons_.back()->setProperty("role", "primary");
}

std::vector<Workspace*> MainWindow::workspaces() const {
  std::vector<Workspace*> all;
  for (int index = 0; index < logs_->count(); ++index) all.push_back(static_cast<Workspace*>(logs_->widget(index)));
  return all;
}

Workspace* MainWindow::current() const { return static_cast<Workspace*>(logs_->currentWidget()); }

Workspace* MainWindow::open(const QString& path) {
  const QString full = full_path(path);
  for (Workspace* workspace : workspaces()) {
    if (workspace->model().document().path() != full) continue;
    logs_->setCurrentWidget(workspace);
    return workspace;
  }
  auto* workspace = new Workspace{worker_, full};
  connect(&workspace->model(), &Model::opened, this, [this, workspace] { adopt(*workspace); });
  const int index = logs_->addTab(workspace, plain_menu_text(full.section('/', -1)));
  logs_->setTabToolTip(index, plain_tip(full));
  logs_->setCurrentIndex(index);
  return workspace;
}

void MainWindow::open_then(const QString& path, const Then& then) {
  Workspace* workspace = open(path);
  Model& model = workspace->model();
  if (!then) return;
  if (workspace->opened() != nullptr) return then(model);
  connect(&model, &Model::opened, this, [&model, then] { then(model); });
}

void MainWindow::adopt(Workspace& workspace) {
  Model& model = workspace.model();
  QStringList recent = settings_.value("recent").toStringList();
  recent.removeAll(model.document().path());
  recent.prepend(model.document().path());
  settings_.setValue("recent", recent.mid(0, most_recent));
  keep_bookmarks(model, settings_);
  strips_->addWidget(strip_of_[&workspace] = make_status_strip(model));
  connect(&model, &Model::detail_wanted, this, [this, &model] { run_in_detail(model); });
  connect(&model, &Model::figure_wanted, this, [this, &model](const Recipe& recipe) {
    open_export_dialog(this, recipe.logs.size() > 1 ? std::vector{model.baseline(), &model} : std::vector{&model},
                       recipe);
  });
  show_current();
}

void MainWindow::close_log(int index) {
  auto* workspace = static_cast<Workspace*>(logs_->widget(index));
  if (workspace == nullptr) return;
  delete strip_of_[workspace];
  strip_of_.erase(workspace);
  logs_->removeTab(index);
  delete workspace;
}

void MainWindow::reload() {
  if (current() == nullptr) return;
  const QString path = current()->model().document().path();
  const std::optional<Arrangement> arrangement =
      current()->opened() != nullptr ? std::optional{current()->model().arrangement()} : std::nullopt;
  close_log(logs_->currentIndex());
  open_then(path, [arrangement](Model& model) {
    if (arrangement) model.arrange(*arrangement);
  });
}

void MainWindow::show_current() {
  Workspace* workspace = current();
  const bool ready = workspace != nullptr && workspace->opened() != nullptr;
  for (QAction* action : log_commands_) action->setEnabled(ready);
  for (QPushButton* button : log_buttons_) button->setEnabled(ready);
  strips_->setCurrentIndex(ready ? std::max(strips_->indexOf(strip_of_[workspace]), 0) : 0);
  statusBar()->setVisible(ready);
  setWindowTitle(workspace != nullptr ? workspace->model().document().path().section('/', -1) + " – Warpsight"
                                      : "Warpsight");
  if (QWidget* old = pages_->widget(1)) {
    pages_->removeWidget(old);
    old->deleteLater();
  }
  if (workspace != nullptr) return;
  const StartActions handlers{[this] { choose_logs(); }, [this] { ask_to_run({}); },
                              [this] { open_attach_dialog(this, [this](const QString& log) { open(log); }); },
                              [this](const QString& log) { open(log); },
                              [this](const QStringList& files) { run_sample(files); }};
  pages_->setCurrentIndex(pages_->addWidget(make_start_page(settings_.value("recent").toStringList(), handlers)));
}

void MainWindow::settle() {
  // Views ask as they are painted, and an answer may lead to another question. A live log never stops asking.
  const QDeadlineTimer patience{30'000};
  for (int quiet = 0, round = 0; quiet < 2 && round < 12; ++round) {
    QApplication::processEvents();
    quiet = worker_.idle() ? quiet + 1 : 0;
    while (!worker_.idle() && !patience.hasExpired()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
}

void MainWindow::choose_logs() {
  for (const QString& path : QFileDialog::getOpenFileNames(this, "Open logs", {}, log_filter)) open(path);
}

void MainWindow::choose_baseline() {
  const QString changed = current()->model().document().path();
  auto* menu = new QMenu{this};
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (Workspace* other : workspaces()) {
    if (other == current()) continue;
    const QString path = other->model().document().path();
    menu->addAction("With " + plain_menu_text(path.section('/', -1)), this, [=, this] { compare(path, changed); });
  }
  menu->addAction("With a file…", this, [this, changed] {
    const QString path = QFileDialog::getOpenFileName(this, "Choose the baseline", {}, log_filter);
    if (!path.isEmpty()) compare(path, changed);
  });
  if (current()->model().baseline() != nullptr) {
    menu->addAction("Stop comparing", this, [this] { current()->model().set_baseline(nullptr); });
  }
  menu->popup(log_buttons_[0]->mapToGlobal(log_buttons_[0]->rect().bottomLeft()));
}

void MainWindow::compare(const QString& baseline, const QString& changed) {
  open_then(baseline, [this, changed](Model& first) {
    open_then(changed, [first = QPointer{&first}](Model& second) { second.set_baseline(first); });
  });
}

void MainWindow::ask_to_run(const QString& target) {
  open_run_dialog(this, target, [this](const RunRequest& request) { run(request); });
}

void MainWindow::run(const RunRequest& request, const Then& then) {
  new Launcher{this, request.arguments, request.folder, request.log, [=, this] { open_then(request.log, then); }};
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
  run(first, [=, this](Model&) {
    run(request_for(QFileInfo{launch_files[1]}),
        [=, this](Model& second) { compare(first.log, second.document().path()); });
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
  run(request, [this, range](Model& detailed) {
    current()->show_tab("pipeline");
    detailed.show_when_reached(range);
  });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->hasUrls()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  for (const QUrl& url : event->mimeData()->urls()) {
    const QFileInfo file{url.toLocalFile()};
    if (!file.exists()) continue;
    const bool is_log = QStringList{"h5", "gz", "log"}.contains(file.suffix());
    if (!is_log && (file.isExecutable() || QStringList{"cu", "toml", "g"}.contains(file.suffix()))) {
      ask_to_run(file.filePath());
    } else {
      open(file.filePath());
    }
  }
}

void MainWindow::closeEvent(QCloseEvent* event) {
  const QList<QDialog*> launchers = findChildren<QDialog*>("launcher");
  const bool running = std::any_of(launchers.begin(), launchers.end(),
                                   [](QDialog* dialog) { return static_cast<Launcher*>(dialog)->running(); });
  if (running &&
      !confirm(this, "Stop the runs that this window started?", "Their logs keep everything so far.", "Stop")) {
    return event->ignore();
  }
  settings_.setValue("geometry", saveGeometry());
}

}  // namespace warpsight::gui
