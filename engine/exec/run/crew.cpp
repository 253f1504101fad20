#include "engine/exec/run/crew.h"

#include <chrono>
#include <utility>

namespace warpsight::exec {
namespace {

/// Waking a thread takes longer than most of these waits do, so each begins awake.
void await_change(const std::atomic<std::uint32_t>& value, std::uint32_t old) {
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds{300};
  while (value == old && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

Crew::~Crew() {
  stopping_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::run(unsigned jobs, const Work& work) {
  for (auto thread = static_cast<unsigned>(threads_.size() + 1); thread < std::min(size_, jobs); ++thread)
    threads_.emplace_back([this, thread] { serve(thread); });
  work_ = &work;
  unfinished_ = jobs;
  left_ = std::uint64_t{jobs} << 32;
  ++round_;
  round_.notify_all();
  take_jobs(0);
  while (const std::uint32_t unfinished = unfinished_) await_change(unfinished_, unfinished);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Crew::serve(unsigned thread) {
  for (std::uint32_t seen = round_; !stopping_; seen = round_) {
    take_jobs(thread);
    await_change(round_, seen);
  }
}

void Crew::take_jobs(unsigned thread) {
  unsigned done = 0;
  for (std::uint64_t left = left_; static_cast<std::uint32_t>(left) < left >> 32;) {
    if (!left_.compare_exchange_weak(left, left + 1)) continue;
    try {
      (*work_)(thread, static_cast<std::uint32_t>(left));
    } catch (...) {
      const std::lock_guard lock{failure_mutex_};
      failure_ = std::current_exception();
    }
    ++done;
    left = left_;
  }
  if (done != 0 && (unfinished_ -= done) == 0) unfinished_.notify_all();
}

}  // namespace warpsight::exec
