#include "gui/model/worker.h"

#include <algorithm>

namespace warpsight::gui {
namespace {

// A live log renews every track ten times a second. Without this, panels could wait for ever.
constexpr int jobs_before_oldest = 12;

}  // namespace

Worker::Worker() : thread_([this] { work(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Worker::submit(const void* key, Priority priority, Job job) {
  const std::lock_guard lock{mutex_};
  for (Waiting& waiting : waiting_) {
    if (waiting.key != key) continue;
    waiting.job = std::move(job);
    return;
  }
  waiting_.push_back({key, priority, std::move(job)});
  ++unanswered_[std::size_t(priority)];
  wake_.notify_one();
}

bool Worker::idle(Priority lowest) const {
  return std::all_of(unanswered_.begin(), unanswered_.begin() + int(lowest) + 1, [](int jobs) { return jobs == 0; });
}

void Worker::work() {
  for (int overtaken = 0;;) {
    std::unique_lock lock{mutex_};
    wake_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    auto next = std::min_element(waiting_.begin(), waiting_.end(),
                                 [](const Waiting& a, const Waiting& b) { return a.priority < b.priority; });
    if (overtaken >= jobs_before_oldest) next = waiting_.begin();
    overtaken = next == waiting_.begin() ? 0 : overtaken + 1;
    const Job job = std::move(next->job);
    const Priority priority = next->priority;
    waiting_.erase(next);
    lock.unlock();

    const auto deliver = [this, priority, answer = job()] {
      --unanswered_[std::size_t(priority)];
      answer();
    };
    QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
  }
}

}  // namespace warpsight::gui
