#pragma once

#include <QMainWindow>
#include <functional>
#include <map>

#include "gui/model/worker.h"

class QPushButton;
class QSettings;
class QStackedWidget;
class QTabWidget;

namespace warpsight::gui {

class Model;
class SweepPage;
class Workspace;
struct Inquiry;
struct RunRequest;

class MainWindow : public QMainWindow {
 public:
  /// `settings` keeps recent files, bookmarks, the theme and the window's size.
  explicit MainWindow(QSettings& settings);
  ~MainWindow() override;

  using Opened = std::function<void(Workspace&)>;

  /// A log or a sweep's folder. Goes to its tab if it is open already. `then` is called once a log has opened.
  void open(const QString& path, const Opened& then = {}, const QString& label = {});
  /// Opens all, and shows the last with the others. The first is the baseline. `then` is called for each.
  void compare(const QStringList& paths, const Opened& then = {}, const QStringList& labels = {});
  /// Null while the start page or a sweep shows.
  Workspace* current() const;
  /// Why a tab has nothing to show, if one has not.
  QString problem() const;

  /// Returns once every view shows its answer of this priority or a higher one, for screenshots and tests.
  void settle(Worker::Priority lowest = Worker::Priority::Search);

 private:
  using Then = std::function<void(Model&)>;

  std::vector<Workspace*> workspaces() const;
  SweepPage* current_sweep() const;
  void open_sweep(const QString& folder);
  QString unused_label(const QString& path) const;
  void export_figure();
  void adopt(Workspace& workspace);
  void close_log(int index);
  void reload();
  void show_current();
  void build_toolbar(QWidget& bar);

  void choose_logs();
  void choose_compared();
  void swap_compared(Model& model);

  // In measuring.cpp.
  void serve_proofs(Workspace& workspace);
  void measure(Workspace& workspace, const Inquiry& inquiry);

  // In runs.cpp.
  void ask_to_attach();
  void ask_to_run(const QString& target);
  void run(const RunRequest& request, const Opened& then = {});
  void run_sample(const QStringList& launch_files);
  void run_in_detail(Model& model);
  /// Whether the window may close: no run of its own is going, or the user lets them stop.
  bool may_stop_runs();

  // In menus.cpp.
  QAction* add_command(QMenu* menu, const QString& text, const QString& keys, const std::function<void()>& act);
  QAction* add_log_command(QMenu* menu, const QString& text, const QString& keys, const Then& act);
  void add_file_menu();
  void add_view_menu();
  void add_go_menu();
  void add_layout_menu();
  void add_help_menu();
  void show_palette();
  void apply_layout(Model& model, const QString& path);

  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

  QSettings& settings_;
  Worker worker_;
  QStackedWidget* pages_;
  QTabWidget* logs_;
  QStackedWidget* strips_;
  std::map<Workspace*, QWidget*> strip_of_;
  QPushButton* compare_button_ = nullptr;
  QPushButton* what_if_button_ = nullptr;
  QPushButton* export_button_ = nullptr;
  QAction* export_command_ = nullptr;
  std::vector<QAction*> commands_, log_commands_;
};

}  // namespace warpsight::gui
