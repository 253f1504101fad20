#include "tests/gui/scene.h"

#include <QLoggingCategory>
#include <QMenu>

#include "gui/render/lanes.h"
#include "gui/views/style.h"
#include "gui/views/timeline/timeline.h"

namespace warpsight::gui {
namespace {

log::Detail strided_load() {
  log::Detail detail;
  detail.issues = {{.cycle = 110'020,
                    .kernel = 1,
                    .instruction = 2,
                    .lanes = ~0U,
                    .waited = 19,
                    .stall = 1,
                    .space = log::IssueRecord::Space::Global,
                    .lane_bytes = 4,
                    .address_lanes = ~0U},
                   {.cycle = 110'090, .kernel = 1, .instruction = 3, .lanes = 0xffff, .waited = 69, .stall = 1}};
  for (std::uint64_t lane = 0; lane < 32; ++lane) {
    detail.addresses.push_back(0x2000 + 128 * lane);
    detail.requests.push_back({.issue_cycle = 110'020,
                               .address = 0x2000 + 128 * lane,
                               .sectors = 1,
                               .l1_cycle = 110'025,
                               .l2_cycle = 110'040,
                               .reply_cycle = 110'060,
                               .done_cycle = 110'085});
  }
  return detail;
}

}  // namespace

Scene::Scene(const std::string& first_name, std::uint64_t gather_issues)
    : LogRig("void kernels() {\n  a = x[i];\n  b = y[32 * i];\n  z[i] = a < b;\n}\n") {
  writer().add_source("k.ptx",
                      std::string(100, '\n') + "mov.u32 %r1, 0;\nld.global.f32 x;\nld.global.f32 y;\nsetp.lt;\n");
  writer().add_copy({.bytes = 4096, .end_cycle = 100'000});
  end_sample(100'000);
  for (const bool gathering : {false, true}) {
    launch(gathering ? "gather" : first_name, {.registers = 24, .occupancy_limit = "warps"}, 1000);
    end_sample(1000);
    for (int sample = 0; sample < 40; ++sample) {
      for (std::uint32_t sm = 0; sm < 4; ++sm) {
        const log::At load{sm, gathering ? 2U : 1U, gathering ? 1U : 0U};
        const std::uint64_t issues = gathering ? gather_issues * (sm + 1) : 200;
        count("sm.warp_instructions", issues, {sm, load.instruction});
        count("sm.thread_instructions", 32 * issues, {sm, load.instruction});
        count("sm.flops", issues, {sm});
        count("sm.warp_states:selected", issues, {sm, load.instruction});
        count("sm.warp_states:long_scoreboard", gathering ? 6000 : 200, {sm, gathering ? 3U : 1U});
        count("sm.stalls_caused", gathering ? 6000 : 200, {sm, load.instruction});
        count("l1.load_requests", 5, load);
        count("l1.ideal_sectors", 20, load);
        count("l1.load_sectors", gathering ? 160 : 20, load);
        count("l2.read_sectors", gathering ? 160 : 20, {sm});
        count("dram.read_bytes", 750, {sm});
        count("dram.write_bytes", 250, {sm});
      }
      if (sample == 39) block(1, (gathering ? gather : stream).from + 1000, (gathering ? gather : stream).to);
      end_sample(100);
    }
    end_kernel();
  }
  writer().record({.end_cycle = 110'100,
                   .values = log::Counts(log::Layout{log::small_schema()}.values()),
                   .detail = strided_load()});
  writer().finish(110'100, log::Status::Finished);
}

void start_application() {
  static int count = 1;
  static char name[] = "gui_tests";
  static char* words[] = {name, nullptr};
  if (qApp != nullptr) return;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  QLoggingCategory::setFilterRules("default.warning=false");
  QHashSeed::setDeterministicGlobalSeed();
  static const auto* const application = new QApplication{count, words};
  apply_theme(dark_theme());
  ASSERT_EQ(application, qApp);
}

Window::Window() {
  start_application();
  qputenv("XDG_CACHE_HOME", home_.path().c_str());
  window_ = std::make_unique<MainWindow>(settings_);
  window_->resize(1366, 768);
  window_->show();
  refocus();
}

void Window::open(const std::string& path) {
  window_->open(text_of(path));
  window_->settle();
}

std::vector<std::string> Window::titles() {
  std::vector<std::string> all;
  for (const TrackView* view : find<Timeline>("timeline")->tracks())
    all.push_back(view->accessibleName().toStdString());
  return all;
}

TrackView* Window::track(const QString& title) {
  for (TrackView* view : find<Timeline>("timeline")->tracks()) {
    if (view->accessibleName() == title) return view;
  }
  throw std::runtime_error("there is no track named " + title.toStdString());
}

QPoint Window::at(const TrackView* view, double cycle, double depth) {
  const QRect plot = view->plot();
  return QPointF{x_of(model().viewport().axis(), plot, cycle), plot.top() + depth * plot.height()}.toPoint();
}

void Window::click(QWidget* widget, QPoint point) {
  QTest::mouseClick(widget, Qt::LeftButton, {}, point);
  window_->settle();
}

void Window::click_row(Table* table, int row) {
  click(table->viewport(), table->visualRect(table->model()->index(row, 0)).center());
}

void Window::drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
  QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
  QMouseEvent move{QEvent::MouseMove, to, widget->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers};
  QApplication::sendEvent(widget, &move);
  QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
  window_->settle();
}

void Window::wheel(QWidget* widget, QPoint point, int notches) {
  QWheelEvent event{point, widget->mapToGlobal(point), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase, false};
  QApplication::sendEvent(widget, &event);
  window_->settle();
}

std::string Window::hover(QWidget* widget, QPoint point) {
  QMouseEvent move{QEvent::MouseMove, point, widget->mapToGlobal(point), Qt::NoButton, Qt::NoButton, {}};
  QApplication::sendEvent(widget, &move);
  return find("hover")->accessibleDescription().toStdString();
}

void Window::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window_->windowHandle(), key, modifiers);
  window_->settle();
}

void Window::choose(TrackView* view, const QString& item) {
  QContextMenuEvent event{QContextMenuEvent::Mouse, {20, 10}, view->mapToGlobal(QPoint{20, 10})};
  QApplication::sendEvent(view, &event);
  QWidget* menu = QApplication::activePopupWidget();
  ASSERT_NE(menu, nullptr);
  const QList<QAction*> actions = menu->findChildren<QAction*>();
  const auto found =
      std::find_if(actions.begin(), actions.end(), [&](QAction* action) { return action->text() == item; });
  ASSERT_NE(found, actions.end()) << item.toStdString();
  (*found)->trigger();
  menu->close();
  window_->settle();
}

void Window::when_asked(const std::function<void(QWidget*)>& act) {
  QTimer::singleShot(10, window_.get(), [this, act] {
    QWidget* dialog = QApplication::activeModalWidget();
    dialog != nullptr ? act(dialog) : when_asked(act);
  });
}

void Window::refocus() {
  while (QWidget* dialog = QApplication::activeModalWidget()) dialog->close();
  window_->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window_.get()));
}

}  // namespace warpsight::gui
