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
class Workspace;
struct RunRequest;

class MainWindow : public QMainWindow {
 public:
  /// `settings` keeps recent files, bookmarks, the theme and the window's size.
  explicit MainWindow(QSettings& settings);
  ~MainWindow() override;

  /// Goes to the log's tab if it is open already.
  Workspace* open(const QString& path);
  /// Opens both, and shows the second against the first.
  void compare(const QString& baseline, const QString& changed);
  /// Null while the start page shows.
  Workspace* current() const;
  /// Returns once every view shows its answer, for screenshots and tests.
  void settle();

 private:
  using Then = std::function<void(Model&)>;

  std::vector<Workspace*> workspaces() const;
  void open_then(const QString& path, const Then& then);
  void adopt(Workspace& workspace);
  void close_log(int index);
  void reload();
  void show_current();
  void build_toolbar(QWidget& bar);

  void choose_logs();
  void choose_baseline();
  void ask_to_run(const QString& target);
  void run(const RunRequest& request, const Then& then = {});
  void run_sample(const QStringList& launch_files);
  void run_in_detail(Model& model);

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
  std::vector<QPushButton*> log_buttons_;
  std::vector<QAction*> commands_, log_commands_;
};

}  // namespace warpsight::gui
