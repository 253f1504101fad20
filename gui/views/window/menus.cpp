// The window's menus, shortcuts and command palette.

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QGridLayout>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QTabWidget>

#include "gui/model/metric_list.h"
#include "gui/views/build_info.h"
#include "gui/views/panels/formula_dialog.h"
#include "gui/views/style.h"
#include "gui/views/window/dialogs.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"
#include "logformat/report/stats.h"

namespace warpsight::gui {
namespace {

QString layout_label(const QString& path) {
  constexpr int most_characters = 100;
  QString label = QFileInfo{path}.completeBaseName();
  try {
    const QString description = text_of(load_layout(path.toStdString()).description).simplified();
    if (!description.isEmpty()) label += ": " + description;
  } catch (const InputError&) {
    label += " (cannot be read)";
  }
  return label.size() > most_characters ? label.left(most_characters) + "…" : label;
}

void zoom_at_cursor(Model& model, double factor) {
  Viewport& viewport = model.viewport();
  const double at = viewport.axis().fraction(double(viewport.cursor()));
  viewport.zoom_about(at >= 0 && at <= 1 ? at : 0.5, factor);
}

void go_to_kernel(Model& model, const log::LaunchRecord& kernel) {
  Viewport& viewport = model.viewport();
  viewport.select(log::Range{kernel.start_cycle, kernel.end.end_cycle});
  viewport.set_cursor(middle_of_work(kernel));
  if (viewport.axis() != viewport.whole_axis()) viewport.show_around(viewport.range());
}

void go_to_neighbour(Model& model, bool next) {
  const auto& selection = model.viewport().selection();
  // Launches in several streams often start in one cycle, so their ends tell them apart.
  const auto place = [](const log::LaunchRecord& kernel) {
    return std::pair{kernel.start_cycle, kernel.end.end_cycle};
  };
  const std::uint64_t cursor = model.viewport().cursor();
  const auto here = selection ? std::pair{selection->from, selection->to} : std::pair{cursor, cursor};
  const log::LaunchRecord* best = nullptr;
  for (const log::LaunchRecord& kernel : model.contents().catalog.kernels) {
    if (kernel.cycles() == 0 || (next ? place(kernel) <= here : place(kernel) >= here)) continue;
    if (best == nullptr || (place(kernel) < place(*best)) == next) best = &kernel;
  }
  if (best != nullptr) go_to_kernel(model, *best);
}

void go_to_bookmark(Model& model, const Bookmark& mark) {
  model.viewport().show(mark.view);
  model.viewport().set_cursor(double(mark.cycle));
}

void add_bookmark(QWidget* parent, Viewport& viewport) {
  std::vector<Bookmark> marks = viewport.bookmarks();
  bool accepted = false;
  const QString name = QInputDialog::getText(parent, "Bookmark", "A name for the cursor's place", QLineEdit::Normal,
                                             QString{"mark %1"}.arg(marks.size() + 1), &accepted);
  if (!accepted) return;
  marks.push_back({name, viewport.cursor(), viewport.axis().range()});
  viewport.set_bookmarks(std::move(marks));
}

void ask_for_range(QWidget* parent, Viewport& viewport) {
  const log::Range shown = viewport.axis().range();
  bool accepted = false;
  QString text = QInputDialog::getText(parent, "Go to", "Cycles, as FROM:TO", QLineEdit::Normal,
                                       QString{"%1:%2"}.arg(shown.from).arg(shown.to), &accepted);
  if (accepted) viewport.show(log::parse_range(text.remove(',').remove(' ').toStdString()));
}

}  // namespace

QAction* MainWindow::add_command(QMenu* menu, const QString& text, const QString& keys,
                                 const std::function<void()>& act) {
  QAction* action = menu->addAction(text, this, [this, act] {
    try {
      act();
    } catch (const std::exception& error) {
      show_error(this, error.what());
    }
  });
  if (!keys.isEmpty()) action->setShortcuts(QKeySequence::listFromString(keys));
  commands_.push_back(action);
  return action;
}

QAction* MainWindow::add_log_command(QMenu* menu, const QString& text, const QString& keys, const Then& act) {
  log_commands_.push_back(add_command(menu, text, keys, [this, act] { act(current()->model()); }));
  return log_commands_.back();
}

void MainWindow::add_file_menu() {
  QMenu* menu = menuBar()->addMenu("&File");
  add_command(menu, "Open…", "Ctrl+O", [this] { choose_logs(); });
  add_command(menu, "Open a sweep's folder…", "", [this] {
    const QString folder = QFileDialog::getExistingDirectory(this, "Open a sweep");
    if (!folder.isEmpty()) open(folder);
  });
  QMenu* recent = menu->addMenu("Open recent");
  connect(recent, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : settings_.value("recent").toStringList()) {
      recent->addAction(plain_menu_text(path), this, [this, path] { open(path); });
    }
  });
  add_command(menu, "Run…", "Ctrl+R", [this] { ask_to_run({}); });
  add_command(menu, "Attach to a live run…", "Ctrl+Shift+A", [this] { ask_to_attach(); });
  add_log_command(menu, "Simulate the selection in detail…", "", [this](Model& model) { run_in_detail(model); });
  add_log_command(menu, "Compare with another log…", "", [this](Model&) { choose_compared(); });
  add_log_command(menu, "What if…", "Ctrl+I", [this](Model& model) { open_what_if_dialog(this, model); });
  add_command(menu, "Show the last run's output", "", [this] {
    const QList<QDialog*> launchers = findChildren<QDialog*>("launcher");
    launchers.isEmpty() ? show_error(this, "This window has started no run.") : launchers.back()->show();
  });
  menu->addSeparator();
  export_command_ = add_command(menu, "Export a figure or a chart…", "Ctrl+E", [this] { export_figure(); });
  add_log_command(menu, "Copy the timeline as an image", "Ctrl+Shift+C", [this](Model&) {
    QApplication::clipboard()->setPixmap(current()->findChild<QWidget*>("timeline")->grab());
  });
  menu->addSeparator();
  add_command(menu, "Reload the log", "F5", [this] { reload(); });
  add_command(menu, "Close the log", "Ctrl+W", [this] { close_log(logs_->currentIndex()); });
  add_command(menu, "Quit", "Ctrl+Q", [this] { close(); });
}

void MainWindow::add_view_menu() {
  QMenu* menu = menuBar()->addMenu("&View");
  add_command(menu, "Find a command…", "Ctrl+P", [this] { show_palette(); });
  add_log_command(menu, "Find a metric", "Ctrl+F", [this](Model&) {
    auto* search = current()->findChild<QLineEdit*>("metric search");
    if (!search->isVisible()) current()->toggle_panels();
    search->setFocus();
    search->selectAll();
  });
  add_log_command(menu, "New formula…", "Ctrl+N", [this](Model& model) { edit_formula(this, model); });
  menu->addSeparator();
  add_log_command(menu, "Zoom in", "W; +; =", [](Model& model) { zoom_at_cursor(model, 1.5); });
  add_log_command(menu, "Zoom out", "S; -", [](Model& model) { zoom_at_cursor(model, 1 / 1.5); });
  add_log_command(menu, "Pan left", "A", [](Model& model) { model.viewport().pan(-0.15); });
  add_log_command(menu, "Pan right", "D", [](Model& model) { model.viewport().pan(0.15); });
  add_log_command(menu, "Zoom to the selection", "Z",
                  [](Model& model) { model.viewport().show(model.viewport().range()); });
  add_log_command(menu, "Show the whole run", "0", [](Model& model) { model.viewport().show_all(); });
  add_log_command(menu, "Clear the selection", "Esc", [](Model& model) {
    model.viewport().select({});
    model.show_transient({});
  });
  menu->addSeparator();
  add_log_command(menu, "Switch between cycles and µs", "U",
                  [](Model& model) { model.viewport().set_microseconds(model.viewport().clock().hz == 0); });
  add_log_command(menu, "Fold or unfold idle stretches", "F",
                  [](Model& model) { model.set_folding(!model.folding()); });
  add_log_command(menu, "Hide or show the panels", "F11", [this](Model&) { current()->toggle_panels(); });
  add_command(menu, "Switch between light and dark", "Ctrl+T", [this] {
    settings_.setValue("theme", current_theme().dark ? "light" : "dark");
    apply_theme(current_theme().dark ? light_theme() : dark_theme());
  });
}

void MainWindow::add_go_menu() {
  QMenu* menu = menuBar()->addMenu("&Go");
  add_log_command(menu, "Back to the previous zoom", "Alt+Left", [](Model& model) { model.viewport().back(); });
  add_log_command(menu, "Forward to the next zoom", "Alt+Right", [](Model& model) { model.viewport().forward(); });
  add_log_command(menu, "Go to cycles…", "Ctrl+G", [this](Model& model) { ask_for_range(this, model.viewport()); });
  add_log_command(menu, "Previous kernel", "[", [](Model& model) { go_to_neighbour(model, false); });
  add_log_command(menu, "Next kernel", "]", [](Model& model) { go_to_neighbour(model, true); });
  menu->addSeparator();
  add_log_command(menu, "Play or pause the replay", "Space", [](Model& model) { model.set_playing(!model.playing()); });
  add_log_command(menu, "Previous sample", ",", [](Model& model) { model.step(false); });
  add_log_command(menu, "Next sample", ".", [](Model& model) { model.step(true); });
  menu->addSeparator();
  add_log_command(menu, "Add a bookmark…", "B", [this](Model& model) { add_bookmark(this, model.viewport()); });
  add_log_command(menu, "Remove the nearest bookmark", "Shift+B", [](Model& model) {
    std::vector<Bookmark> marks = model.viewport().bookmarks();
    const auto distance = [&](const Bookmark& mark) {
      return std::abs(double(mark.cycle) - double(model.viewport().cursor()));
    };
    if (marks.empty()) return;
    marks.erase(
        std::min_element(marks.begin(), marks.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); }));
    model.viewport().set_bookmarks(std::move(marks));
  });
  QMenu* marks = menu->addMenu("Bookmarks");
  log_commands_.push_back(marks->menuAction());
  connect(marks, &QMenu::aboutToShow, this, [this, marks] {
    marks->clear();
    Model& model = current()->model();
    for (const Bookmark& mark : model.viewport().bookmarks()) {
      marks->addAction(plain_menu_text(mark.name), &model, [&model, mark] { go_to_bookmark(model, mark); });
    }
  });
}

void MainWindow::apply_layout(Model& model, const QString& path) {
  try {
    model.arrange(load_layout(path.toStdString()));
  } catch (const InputError& error) {
    return show_error(this, error.what());
  }
  QStringList known = settings_.value("layouts").toStringList();
  if (!known.contains(path)) settings_.setValue("layouts", known << path);
}

void MainWindow::add_layout_menu() {
  static const QString filter = "Layouts (*.toml)";
  QMenu* menu = menuBar()->addMenu("&Layout");
  add_log_command(menu, "Save the layout…", "Ctrl+S", [this](Model& model) {
    QFileDialog dialog{this, "Save the layout", {}, filter};
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("toml");
    // The desktop's own dialog cannot take another field.
    dialog.setOption(QFileDialog::DontUseNativeDialog);
    dialog.setViewMode(QFileDialog::List);
    auto* description = new QLineEdit{&dialog};
    description->setObjectName("layout description");
    description->setPlaceholderText("optional; shown in Saved layouts");
    if (auto* grid = qobject_cast<QGridLayout*>(dialog.layout())) {
      const int row = grid->rowCount();
      grid->addWidget(new QLabel{"Description:"}, row, 0);
      grid->addWidget(description, row, 1);
    }
    if (dialog.exec() != QDialog::Accepted) return;
    Arrangement arrangement = model.arrangement();
    arrangement.description = description->text().toStdString();
    save_layout(dialog.selectedFiles()[0].toStdString(), arrangement);
    apply_layout(model, dialog.selectedFiles()[0]);
  });
  add_log_command(menu, "Apply a layout or recipe…", "Ctrl+L", [this](Model& model) {
    const QString path = QFileDialog::getOpenFileName(this, "Apply a layout", {}, filter);
    if (!path.isEmpty()) apply_layout(model, path);
  });
  QMenu* saved = menu->addMenu("Saved layouts");
  log_commands_.push_back(saved->menuAction());
  connect(saved, &QMenu::aboutToShow, this, [this, saved] {
    saved->clear();
    for (const QString& path : settings_.value("layouts").toStringList()) {
      if (!QFileInfo::exists(path)) continue;
      saved->addAction(plain_menu_text(layout_label(path)), this,
                       [this, path] { apply_layout(current()->model(), path); });
    }
  });
  add_log_command(menu, "Apply this layout to all open logs", "", [this](Model& model) {
    for (Workspace* other : workspaces()) {
      if (other->opened() != nullptr) other->model().arrange(model.arrangement());
    }
  });
  add_log_command(menu, "Reset the tracks", "",
                  [](Model& model) { model.set_tracks(default_tracks(model.contents())); });
}

void MainWindow::add_help_menu() {
  add_command(menuBar()->addMenu("&Help"), "About Warpsight", "", [this] {
    QMessageBox::about(this, "About Warpsight",
                       "Warpsight " WARPSIGHT_VERSION
                       ", a cycle-level GPU simulator built to be looked at.\n\n"
                       "Its source is under the BSD 3-Clause licence. This program links Qt Charts, and so is under "
                       "version 3 of the GNU General Public License.\n\nThe manual is docs/viewer.md.");
  });
}

void MainWindow::show_palette() {
  std::vector<PaletteEntry> entries;
  for (QAction* action : commands_) {
    if (!action->isEnabled()) continue;
    entries.push_back({action->text(), action->shortcut().toString(), [action] { action->trigger(); }});
  }
  if (Model* model = current() != nullptr ? current()->opened() : nullptr) {
    const Contents& contents = model->contents();
    for (const Bookmark& mark : model->viewport().bookmarks()) {
      entries.push_back({"Go to " + mark.name, "bookmark", [model, mark] { go_to_bookmark(*model, mark); }});
    }
    for (const MetricEntry& entry : list_metrics(contents, model->formulas())) {
      entries.push_back(
          {"Add " + entry.title, text_of(entry.track.formula), [model, entry] { model->add_track(entry.track); }});
    }
    for (std::size_t index = 0, names = 0; index < contents.colours.size(); ++index) {
      if (contents.colours[index] != names) continue;
      entries.push_back({"Go to " + contents.names[names++], "kernel",
                         [model, kernel = contents.catalog.kernels[index]] { go_to_kernel(*model, kernel); }});
    }
  }
  open_palette(this, std::move(entries));
}

}  // namespace warpsight::gui
