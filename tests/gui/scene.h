#pragma once

#include <QApplication>
#include <QSettings>
#include <QTest>

#include "gui/views/table.h"
#include "gui/views/timeline/track_view.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"
#include "tests/logformat/rig.h"

namespace warpsight::gui {

using testing::contains;

/// A copy of 100,000 cycles, then two kernels of 5,000 cycles, each with 1,000 of launch latency, on 4 SMs.
///  - `stream` has an IPC of 2, and loads `x` in full sectors on line 2.
///  - `gather` has an IPC of 0.1 * (SM + 1). It waits on line 4 for 32-sector loads of `y` on line 3.
/// The last 100 cycles hold detail: one load by warp 0 of SM 0, whose lanes lie 128 bytes apart.
class Scene : public log::LogRig {
 public:
  static constexpr log::Range stream{100'000, 105'000}, gather{105'000, 110'000};

  explicit Scene(const std::string& first_name = "stream", std::uint64_t gather_issues = 10);
};

/// Starts Qt with no display, once.
void start_application();

/// The real window, driven by mouse and keyboard events.
class Window : public ::testing::Test {
 protected:
  Window();

  void open(const std::string& path);
  Model& model() { return window_->current()->model(); }

  template <class T = QWidget>
  T* find(const QString& name) {
    for (QWidget* widget : window_->findChildren<QWidget*>(name)) {
      if (widget->isVisible()) return static_cast<T*>(widget);
    }
    throw std::runtime_error("nothing named " + name.toStdString() + " is shown");
  }
  Table* table_in(const QString& panel) { return static_cast<Table*>(find(panel)->findChild<QTableView*>()); }
  std::string csv_of(const QString& panel) { return table_in(panel)->csv().toStdString(); }
  std::vector<std::string> titles();
  TrackView* track(const QString& title);
  /// `depth` runs from 0 at the top of the track's plot to 1 at its foot.
  QPoint at(const TrackView* view, double cycle, double depth = 0.5);

  void click(QWidget* widget, QPoint point = {});
  void click_row(Table* table, int row);
  void drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  void wheel(QWidget* widget, QPoint point, int notches);
  std::string hover(QWidget* widget, QPoint point);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  /// Right-clicks the track, and chooses the item with this text from its menu or a submenu.
  void choose(TrackView* view, const QString& item);
  /// Has `act` work the next modal dialog.
  void when_asked(const std::function<void(QWidget*)>& act);
  /// Closes what dialogs are left, and gives the keyboard back to the window.
  void refocus();
  bool eventually(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 60'000); }

  testing::ScratchFolder home_;
  QSettings settings_{text_of((home_ / "settings.ini").string()), QSettings::IniFormat};
  std::unique_ptr<MainWindow> window_;
};

}  // namespace warpsight::gui
