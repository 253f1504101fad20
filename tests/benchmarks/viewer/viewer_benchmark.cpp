// Times the real window, under X if there is a display.
//
//   viewer_benchmark LOG                   opens a log, such as one from `log_benchmark make FILE 1000000`, and zooms
//   viewer_benchmark SECONDS run ARGS...   starts that run, and follows it for so long
//
// Times are given by the wall clock and by the CPU, since only the second means much on a busy machine.

#include <fmt/core.h>
#include <sys/resource.h>

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>
#include <QWheelEvent>
#include <atomic>
#include <ctime>
#include <fstream>

#include "gui/model/address_track.h"
#include "gui/views/style.h"
#include "gui/views/timeline/timeline.h"
#include "gui/views/timeline/track_view.h"
#include "gui/views/window/launcher.h"
#include "gui/views/window/main_window.h"
#include "gui/views/window/workspace.h"
#include "logformat/remote/control.h"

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

const std::vector<TrackView*>& tracks_of(const MainWindow& window) {
  return static_cast<Timeline*>(window.findChild<QWidget*>("timeline"))->tracks();
}

Model& open(MainWindow& window, const QString& path) {
  window.open(path);
  window.show();
  window.settle(Worker::Priority::Background);
  if (!window.problem().isEmpty()) throw InputError(window.problem().toStdString());
  return window.current()->model();
}

double resident_megabytes() {
  double size = 0, pages = 0;
  std::ifstream{"/proc/self/statm"} >> size >> pages;
  return pages * 4096 / 1e6;
}

/// The last cycle that every track has in its picture.
std::uint64_t cycle_on_screen(const MainWindow& window) {
  std::uint64_t cycle = log::Range{}.to;
  for (const TrackView* track : tracks_of(window)) {
    if (track->spec().kind == TrackSpec::Kind::Kernels) continue;
    const bool drawn = track->shown() != nullptr && !track->shown()->track.bins.empty();
    cycle = std::min(cycle, drawn ? track->shown()->track.bins.back().to : 0);
  }
  return cycle;
}

/// A cycle's delay runs from when `ps` first shows it until the window has painted it in every track.
void follow_run(MainWindow& window, const QString& log, double seconds, const QStringList& arguments) {
  QProcess run;
  run.start(simulator_path(), QStringList{"run", "-o", log} + arguments);
  while (!QFileInfo::exists(log)) {
    if (run.waitForFinished(20)) throw InputError(run.readAllStandardError().toStdString());
  }
  const Model& model = open(window, log);

  using Moment = std::pair<std::uint64_t, double>;
  std::vector<Moment> simulated, shown;
  std::atomic<bool> watching = true;
  std::thread watcher{[&] {
    for (; watching; std::this_thread::sleep_for(std::chrono::milliseconds{20})) {
      for (const log::RunStatus& status : log::list_runs()) {
        const bool is_new =
            status.log == log.toStdString() && (simulated.empty() || status.cycle > simulated.back().first);
        if (is_new) simulated.emplace_back(status.cycle, milliseconds_of(CLOCK_MONOTONIC));
      }
    }
  }};
  QTimer glance;
  QObject::connect(&glance, &QTimer::timeout, [&] {
    QApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
    shown.emplace_back(cycle_on_screen(window), milliseconds_of(CLOCK_MONOTONIC));
  });
  glance.start(10);
  for (int sixth = 0; sixth < 6 && model.contents().catalog.live(); ++sixth) {
    QEventLoop loop;
    QTimer::singleShot(int(seconds * 1e3 / 6), &loop, &QEventLoop::quit);
    loop.exec();
    fmt::print("{:>9} samples: {:.0f} MB, {:.1f} s of CPU\n", model.contents().catalog.samples, resident_megabytes(),
               milliseconds_of(CLOCK_PROCESS_CPUTIME_ID) / 1e3);
  }
  watching = false;
  watcher.join();
  run.terminate();
  run.waitForFinished();

  std::vector<double> delays;
  for (const Moment& moment : simulated) {
    const auto seen = std::lower_bound(shown.begin(), shown.end(), Moment{moment.first, 0});
    if (seen != shown.end()) delays.push_back(seen->second - moment.second);
  }
  if (delays.empty()) throw InputError("the run ended too soon to be followed");
  std::sort(delays.begin(), delays.end());
  fmt::print("from a simulated cycle to the screen: median {:.0f} ms, 95th percentile {:.0f} ms, worst {:.0f} ms\n",
             delays[delays.size() / 2], delays[delays.size() * 95 / 100], delays.back());
}

void replay_memory_chart(MainWindow& window, Model& model) {
  window.current()->show_tab("memory");
  window.settle();
  const TimeAxis axis = model.viewport().axis();
  Timings frames{CLOCK_THREAD_CPUTIME_ID};
  for (int step = 0; step < 100; ++step) {
    frames.start();
    model.viewport().set_cursor(axis.cycle_at(step / 100.0));
    window.current()->findChild<QWidget*>("memory")->update();
    QApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
    frames.stop();
    window.settle(Worker::Priority::Panel);
  }
  frames.print("a frame of replay, with the chart");
}

void open_and_zoom(MainWindow& window, const QString& log, Timings& opening) {
  Timings searching = opening;
  Model& model = open(window, log);
  opening.stop();
  fmt::print("{} samples, 1920x1080, {}\n", model.contents().catalog.samples, qPrintable(QApplication::platformName()));
  opening.print("start to every view complete");
  print_peak_memory("peak memory by then");
  window.settle();
  searching.stop();
  searching.print("until heatmaps have their spikes");

  model.add_track(track_for(model.contents(), "l1.load_sectors", TrackSpec::Kind::Heatmap));
  model.add_track(track_for(model.contents(), "l2.read_sectors"));
  const log::Catalog& catalog = model.contents().catalog;
  if (!catalog.pipelines.empty()) model.add_track(pipeline_track());
  if (!catalog.address_levels.empty()) model.add_track(address_track(catalog.schema, nullptr));
  window.settle();
  const std::vector<TrackView*>& tracks = tracks_of(window);
  Timings frames{CLOCK_THREAD_CPUTIME_ID}, exact{CLOCK_PROCESS_CPUTIME_ID};
  for (int step = 0; step < 160; ++step) {
    frames.start();
    exact.start();
    turn_wheel(*tracks[1], step);
    QApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
    frames.stop();
    window.settle(Worker::Priority::Track);
    exact.stop();
  }
  frames.print(fmt::format("a frame of pan or zoom, {} tracks", tracks.size()).c_str());
  exact.print("until all tracks are sharp again");
  replay_memory_chart(window, model);
  print_peak_memory("peak memory");
}

int measure(int count, char** words) {
  Timings opening{CLOCK_PROCESS_CPUTIME_ID};
  opening.start();
  const QStringList arguments{words + 1, words + count};
  const bool live = arguments.size() > 2 && arguments[1] == "run";
  if (!live && arguments.size() != 1) throw InputError("usage: viewer_benchmark LOG | SECONDS run ARGS...");
  qputenv("QT_QPA_PLATFORM", qgetenv("DISPLAY").isEmpty() ? "offscreen" : "xcb");
  int own_count = 1;
  const QApplication application{own_count, words};
  const QTemporaryDir folder;
  QSettings settings{folder.filePath("settings"), QSettings::IniFormat};
  apply_theme(dark_theme());
  MainWindow window{settings};
  window.resize(1920, 1080);
  live ? follow_run(window, folder.filePath("live.h5"), arguments[0].toDouble(), arguments.mid(2))
       : open_and_zoom(window, arguments[0], opening);
  return 0;
}

}  // namespace
}  // namespace warpsight::gui

int main(int count, char** words) {
  try {
    return warpsight::gui::measure(count, words);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
