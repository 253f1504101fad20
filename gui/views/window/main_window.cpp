#include "gui/views/window/main_window.h"

#include <QApplication>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QCryptographicHash>
#include <QDeadlineTimer>
#include <QFileDialog>
#include <QLabel>
#include <QMenu>
#include <QMenuBar>
#include <QMimeData>
#include <QPointer>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>

#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/start_page.h"
#include "gui/views/window/status_strip.h"
#include "gui/views/window/sweep_page.h"
#include "gui/views/window/workspace.h"
#include "logformat/profile/measured_log.h"

namespace warpsight::gui {
namespace {

constexpr int most_recent = 10;
constexpr const char* log_filter = "Logs (*.h5 *.gz *.log *.csv);;All files (*)";

/// HOST:PATH stays as it is.
QString full_path(const QString& path) {
  const QFileInfo file{path};
  return file.exists() ? file.canonicalFilePath() : path;
}

void remember_path(const QString& path, QSettings& settings) {
  QStringList recent = settings.value("recent").toStringList();
  recent.removeAll(path);
  recent.prepend(path);
  settings.setValue("recent", recent.mid(0, most_recent));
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
  hints->setStyleSheet("font-size: 11px; padding: 5px 10px 0 0");
  hints->setMinimumWidth(1);
  menuBar()->setCornerWidget(hints);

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
  add("Attach…", [this] { ask_to_attach(); });
  compare_button_ = add("Compare…", [this] { choose_compared(); });
  what_if_button_ = add("What if…", [this] { open_what_if_dialog(this, current()->model()); });
  row->addSpacing(14);
  row->addWidget(strips_, 1);
  export_button_ = add("Export figure…", [this] { export_figure(); });
  export_button_->setProperty("role", "primary");
}

std::vector<Workspace*> MainWindow::workspaces() const {
  std::vector<Workspace*> all;
  for (int index = 0; index < logs_->count(); ++index) {
    if (auto* workspace = dynamic_cast<Workspace*>(logs_->widget(index))) all.push_back(workspace);
  }
  return all;
}

Workspace* MainWindow::current() const { return dynamic_cast<Workspace*>(logs_->currentWidget()); }

SweepPage* MainWindow::current_sweep() const { return dynamic_cast<SweepPage*>(logs_->currentWidget()); }

QString MainWindow::problem() const {
  for (Workspace* workspace : workspaces()) {
    const QString& cause = workspace->model().document().problem();
    if (workspace->opened() == nullptr) return cause.isEmpty() ? "the log did not open in time" : cause;
  }
  return current_sweep() != nullptr ? current_sweep()->problem() : "";
}

void MainWindow::export_figure() {
  current() != nullptr ? current()->model().want_figure(current()->model().tracks()) : current_sweep()->export_figure();
}

/// The file's name, with its folder's if another tab has that name.
QString MainWindow::unused_label(const QString& path) const {
  const QString name = QFileInfo{path}.completeBaseName();
  const std::vector<Workspace*> all = workspaces();
  const bool taken =
      std::any_of(all.begin(), all.end(), [&](Workspace* other) { return other->model().label() == name; });
  return taken ? path.section('/', -2, -2) + '/' + name : name;
}

void MainWindow::open(const QString& path, const Opened& then, const QString& label) {
  const QString full = full_path(path);
  if (is_sweep(full)) return open_sweep(full);
  const std::vector<Workspace*> all = workspaces();
  const auto known =
      std::find_if(all.begin(), all.end(), [&](Workspace* old) { return old->model().document().path() == full; });
  const auto simulated = std::find_if(all.rbegin(), all.rend(), [](Workspace* old) {
    return !log::is_profile(old->model().document().path().toStdString());
  });
  const Document::Access beside = simulated != all.rend() ? (*simulated)->model().document().access() : nullptr;
  Workspace* workspace =
      known != all.end() ? *known : new Workspace{worker_, full, label.isEmpty() ? unused_label(full) : label, beside};
  if (known == all.end()) {
    connect(&workspace->model(), &Model::opened, this, [this, workspace] { adopt(*workspace); });
    logs_->setTabToolTip(logs_->addTab(workspace, plain_menu_text(workspace->model().label())), plain_tip(full));
  }
  logs_->setCurrentWidget(workspace);
  if (!then) return;
  if (workspace->opened() != nullptr) return then(*workspace);
  connect(&workspace->model(), &Model::opened, this, [workspace, then] { then(*workspace); });
}

void MainWindow::open_sweep(const QString& folder) {
  for (int index = 0; index < logs_->count(); ++index) {
    const auto* page = dynamic_cast<SweepPage*>(logs_->widget(index));
    if (page != nullptr && page->folder() == folder) return logs_->setCurrentIndex(index);
  }
  auto* page = new SweepPage{worker_, folder, [this](const std::vector<SweepRun>& runs) {
                               QStringList paths, labels;
                               for (const SweepRun& run : runs) {
                                 paths << run.log;
                                 labels << run.label();
                               }
                               compare(paths, {}, labels);
                             }};
  remember_path(folder, settings_);
  logs_->setTabToolTip(logs_->addTab(page, plain_menu_text(folder.section('/', -1))), plain_tip(folder));
  logs_->setCurrentWidget(page);
}

void MainWindow::adopt(Workspace& workspace) {
  Model& model = workspace.model();
  remember_path(model.document().path(), settings_);
  keep_bookmarks(model, settings_);
  strips_->addWidget(strip_of_[&workspace] = make_status_strip(model));
  serve_proofs(workspace);
  connect(&model, &Model::swap_wanted, this, [this, &model] { swap_compared(model); });
  connect(&model, &Model::detail_wanted, this, [this, &model] { run_in_detail(model); });
  connect(&model, &Model::figure_wanted, this, [this, &model](const Recipe& recipe) {
    std::vector<Document*> logs;
    for (Model* other : model.compared()) logs.push_back(&other->document());
    logs.push_back(&model.document());
    open_export_dialog(this, logs, recipe);
  });
  show_current();
}

void MainWindow::close_log(int index) {
  QWidget* page = logs_->widget(index);
  if (page == nullptr) return;
  if (const auto strip = strip_of_.extract(dynamic_cast<Workspace*>(page))) delete strip.mapped();
  logs_->removeTab(index);
  delete page;
}

void MainWindow::reload() {
  if (current_sweep() != nullptr) {
    const QString folder = current_sweep()->folder();
    close_log(logs_->currentIndex());
    return open_sweep(folder);
  }
  if (current() == nullptr) return;
  Model& model = current()->model();
  const QString path = model.document().path(), label = model.label();
  QStringList others;
  for (Model* other : model.compared()) others << other->document().path();
  const auto restore = [arrangement = model.arrangement(), comparing = model.comparing()](Workspace& workspace) {
    workspace.model().arrange(arrangement);
    workspace.model().set_comparing(comparing);
  };
  close_log(logs_->currentIndex());
  open(path, restore, label);
  if (!others.isEmpty()) compare(others << path);
}

void MainWindow::show_current() {
  Workspace* workspace = current();
  const bool ready = workspace != nullptr && workspace->opened() != nullptr;
  for (QAction* action : log_commands_) action->setEnabled(ready);
  compare_button_->setEnabled(ready);
  what_if_button_->setEnabled(ready);
  export_button_->setEnabled(ready || current_sweep() != nullptr);
  export_command_->setEnabled(export_button_->isEnabled());
  strips_->setCurrentIndex(ready ? std::max(strips_->indexOf(strip_of_[workspace]), 0) : 0);
  menuBar()->cornerWidget()->setVisible(ready);
  const QString name = workspace != nullptr         ? workspace->model().label()
                       : current_sweep() != nullptr ? current_sweep()->folder().section('/', -1)
                                                    : "";
  setWindowTitle(name.isEmpty() ? "Warpsight" : name + " – Warpsight");
  if (QWidget* old = pages_->widget(1)) {
    pages_->removeWidget(old);
    old->deleteLater();
  }
  if (logs_->count() > 0) return;
  const StartActions handlers{[this] { choose_logs(); }, [this] { ask_to_run({}); }, [this] { ask_to_attach(); },
                              [this](const QString& log) { open(log); },
                              [this](const QStringList& files) { run_sample(files); }};
  pages_->setCurrentIndex(pages_->addWidget(make_start_page(settings_.value("recent").toStringList(), handlers)));
}

void MainWindow::settle(Worker::Priority lowest) {
  // Views ask as they are painted, and an answer may lead to another question. A live log never stops asking.
  const QDeadlineTimer patience{30'000};
  for (int quiet = 0, round = 0; quiet < 2 && round < 12; ++round) {
    QApplication::processEvents();
    quiet = worker_.idle(lowest) ? quiet + 1 : 0;
    while (!worker_.idle(lowest) && !patience.hasExpired()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
}

void MainWindow::choose_logs() {
  for (const QString& path : QFileDialog::getOpenFileNames(this, "Open logs", {}, log_filter)) open(path);
}

/// The log that was opened first is the baseline, as a change comes after what it changes.
void MainWindow::choose_compared() {
  const QString own = current()->model().document().path();
  auto* menu = new QMenu{this};
  menu->setAttribute(Qt::WA_DeleteOnClose);
  QStringList all;
  for (Workspace* other : workspaces()) {
    const QString path = other->model().document().path();
    const QStringList pair = all.contains(own) ? QStringList{own, path} : QStringList{path, own};
    all << path;
    if (other != current())
      menu->addAction("With " + plain_menu_text(other->model().label()), this, [this, pair] { compare(pair); });
  }
  if (all.size() > 2) menu->addAction("With all open logs", this, [this, all] { compare(all); });
  menu->addAction("With files…", this, [this, own] {
    const QStringList paths =
        QFileDialog::getOpenFileNames(this, "Choose the logs to compare with this one", {}, log_filter);
    // A card's samples are what the simulation is judged against.
    if (!paths.isEmpty())
      compare(log::is_profile(paths[0].toStdString()) ? paths + QStringList{own} : QStringList{own} + paths);
  });
  if (current()->model().baseline() != nullptr) {
    menu->addAction("Swap with the baseline", this, [this] { swap_compared(current()->model()); });
    menu->addAction("Stop comparing", this, [this] { current()->model().compare_with({}); });
  }
  menu->popup(compare_button_->mapToGlobal(compare_button_->rect().bottomLeft()));
}

void MainWindow::swap_compared(Model& model) {
  std::vector<Model*> others = model.compared();
  if (others.empty()) return;
  Model& baseline = *std::exchange(others[0], &model);
  Comparing comparing = model.comparing();
  for (auto& pair : comparing.pairs) std::swap(pair.first, pair.second);
  model.compare_with({});
  baseline.arrange(model.arrangement());
  baseline.set_comparing(std::move(comparing));
  baseline.compare_with(others);
  open(baseline.document().path());
}

void MainWindow::compare(const QStringList& paths, const Opened& then, const QStringList& labels) {
  // A card's samples may need the simulated log to make sense of them.
  if (!paths.isEmpty() && log::is_profile(paths[0].toStdString()))
    open(paths.back(), {}, labels.value(paths.size() - 1));
  const auto opened = std::make_shared<std::vector<QPointer<Workspace>>>(paths.size());
  for (qsizetype index = 0; index < paths.size(); ++index) {
    const auto arrive = [opened, index, then](Workspace& workspace) {
      (*opened)[index] = &workspace;
      if (std::any_of(opened->begin(), opened->end(), [](auto& other) { return other.isNull(); })) return;
      std::vector<Model*> models;
      for (Workspace* other : *opened) models.push_back(&other->model());
      models.back()->compare_with(models);
      for (Workspace* other : *opened) {
        if (then) then(*other);
      }
    };
    open(paths[index], arrive, labels.value(index));
  }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (event->mimeData()->hasUrls()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  for (const QUrl& url : event->mimeData()->urls()) {
    const QFileInfo file{url.toLocalFile()};
    if (!file.exists()) continue;
    const bool is_log =
        QStringList{"h5", "gz", "log"}.contains(file.suffix()) || QDir{file.filePath()}.exists("points.json");
    if (!is_log && (file.isExecutable() || QStringList{"cu", "toml", "g"}.contains(file.suffix()))) {
      ask_to_run(file.filePath());
    } else {
      open(file.filePath());
    }
  }
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!may_stop_runs()) return event->ignore();
  settings_.setValue("geometry", saveGeometry());
}

}  // namespace warpsight::gui
