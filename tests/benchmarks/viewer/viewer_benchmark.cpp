// Times the real window on a log, which `log_benchmark make FILE 1000000` can write.
//
//   viewer_benchmark LOG
//
// Times are given by the wall clock and by the CPU, since only the second means much on a busy machine.

#include <fmt/core.h>
#include <sys/resource.h>

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>
#include <QWheelEvent>
#include <ctime>

#include "gui/views/style.h"
#include "gui/views/timeline/timeline.h"
#include "gui/views/timeline/track_view.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"

namespace warpsight::gui {
namespace {

double milliseconds_of(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return double(now.tv_sec) * 1e3 + double(now.tv_nsec) / 1e6;
}

class Timings {
 public:
  explicit Timings(clockid_t cpu_clock) : cpu_clock_(cpu_clock) {}

  void start() {
    wall_.push_back(milliseconds_of(CLOCK_MONOTONIC));
    cpu_.push_back(milliseconds_of(cpu_clock_));
  }

  void stop() {
    wall_.back() = milliseconds_of(CLOCK_MONOTONIC) - wall_.back();
    cpu_.back() = milliseconds_of(cpu_clock_) - cpu_.back();
  }

  void print(const char* what) {
    std::sort(wall_.begin(), wall_.end());
    std::sort(cpu_.begin(), cpu_.end());
    const std::size_t middle = wall_.size() / 2, high = wall_.size() * 95 / 100;
    fmt::print("{:<34} wall {:7.1f} ms, CPU {:7.1f} ms", what, wall_[middle], cpu_[middle]);
    if (wall_.size() > 1) fmt::print("; 95th percentile: wall {:6.1f} ms, CPU {:6.1f} ms", wall_[high], cpu_[high]);
    fmt::print("\n");
  }

 private:
  clockid_t cpu_clock_;
  std::vector<double> wall_, cpu_;
};

void print_peak_memory(const char* when) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:<34} {} MB\n", when, usage.ru_maxrss / 1024);
}

/// Zooms in, pans, zooms out halfway and pans back, so that most steps need data that was never read.
void turn_wheel(TrackView& track, int step) {
  const int phase = step / 40 % 4;
  const QPoint notch = std::array<QPoint, 4>{{{0, 120}, {-120, 0}, {0, -60}, {120, 0}}}[phase];
  const QPoint point = track.plot().center();
  QWheelEvent event{point, point, {}, phase == 0 ? notch * 0.7 : notch, {}, {}, Qt::NoScrollPhase, false};
  QApplication::sendEvent(&track, &event);
}

int measure(int count, char** words) {
  Timings opening{CLOCK_PROCESS_CPUTIME_ID};
  opening.start();
  qputenv("QT_QPA_PLATFORM", qgetenv("DISPLAY").isEmpty() ? "offscreen" : "xcb");
  const QApplication application{count, words};
  const QTemporaryDir folder;
  QSettings settings{folder.filePath("settings"), QSettings::IniFormat};
  apply_theme(dark_theme());
  MainWindow window{settings};
  window.resize(1920, 1080);
  Model& model = window.open(words[1])->model();
  window.show();
  window.settle();
  opening.stop();
  if (!model.document().contents()) throw InputError(model.document().problem().toStdString());
  fmt::print("{} samples, 1920x1080, {}\n", model.contents().catalog.samples, qPrintable(QApplication::platformName()));
  opening.print("start to every view complete");
  print_peak_memory("peak memory by then");

  model.add_track(track_for(model.contents(), "l1.load_sectors", TrackSpec::Kind::Heatmap));
  model.add_track(track_for(model.contents(), "l2.read_sectors"));
  window.settle();
  const std::vector<TrackView*>& tracks = static_cast<Timeline*>(window.findChild<QWidget*>("timeline"))->tracks();
  Timings frames{CLOCK_THREAD_CPUTIME_ID}, exact{CLOCK_PROCESS_CPUTIME_ID};
  for (int step = 0; step < 160; ++step) {
    frames.start();
    exact.start();
    turn_wheel(*tracks[1], step);
    QApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
    frames.stop();
    window.settle();
    exact.stop();
  }
  frames.print(fmt::format("a frame of pan or zoom, {} tracks", tracks.size()).c_str());
  exact.print("until all tracks are exact again");
  print_peak_memory("peak memory");
  return 0;
}

}  // namespace
}  // namespace warpsight::gui

int main(int count, char** words) {
  try {
    if (count != 2) throw warpsight::InputError("usage: viewer_benchmark LOG");
    return warpsight::gui::measure(count, words);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
