#pragma once

#include <QObject>
#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpsight::gui {

/// The one thread that reads logs, so that the window never waits for a disk and HDF5 never meets two threads.
class Worker : public QObject {
 public:
  /// The first goes first.
  enum class Priority : std::uint8_t { Track, Panel, Background, Search };
  /// Runs on the worker, and returns what to do afterwards on the thread that owns it.
  using Job = std::function<std::function<void()>()>;

  Worker();
  ~Worker() override;

  /// Takes the place of a job with the same key that has not started: nobody wants its answer any more.
  void submit(const void* key, Priority priority, Job job);
  /// Whether every job of this priority or a higher one has been answered.
  bool idle(Priority lowest = Priority::Search) const;

 private:
  struct Waiting {
    const void* key;
    Priority priority;
    Job job;
  };

  void work();

  std::array<int, std::size_t(Priority::Search) + 1> unanswered_{};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Waiting> waiting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace warpsight::gui
