#include "engine/timing/workers.h"

#include <algorithm>
#include <utility>

namespace warpsight::timing {
namespace {

/// A window takes some microseconds, far less than the system needs to wake a thread, so a wait spins at first. It
/// then yields, in case the thread that it waits for needs this core. Returns false if that was not enough.
template <class Done>
bool spin_until(Done&& done) {
  constexpr unsigned spins = 4000, yields = 2000;
  for (unsigned tried = 0; tried < spins + yields; ++tried) {
    if (done()) return true;
    if (tried >= spins) {
      std::this_thread::yield();
    } else {
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
  return false;
}

}  // namespace

void Contention::waited(Clock::time_point from, Clock::time_point to) {
  using namespace std::chrono_literals;
  constexpr Clock::duration longer_than_a_job = 1ms, period = 40ms, shortest_pause = 400ms, longest_pause = 6400ms;
  if (to - from < longer_than_a_job) return;
  if (from - period_start_ > period) {
    if (from - alone_until_ > shortest_pause) pause_ = {};
    period_start_ = from;
    lost_ = {};
  }
  lost_ += to - from;
  if (lost_ < period / 2) return;
  pause_ = std::clamp(2 * pause_, shortest_pause, longest_pause);
  alone_until_ = to + pause_;
}

Workers::~Workers() {
  stopping_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(std::span<const unsigned> bounds, const Work& work) {
  if (contention_.advises_one_thread(Contention::Clock::now())) {
    for (unsigned job = bounds.front(); job < bounds.back(); ++job) work(0, job);
    return;
  }
  // Started only now, because many runs are too small to share.
  for (auto thread = static_cast<unsigned>(threads_.size() + 1); thread < lists_.size(); ++thread) {
    threads_.emplace_back([this, thread] { serve(thread); });
  }
  work_ = &work;
  unfinished_ = bounds.back() - bounds.front();
  // A thread that is late from the last round may take a job as soon as it is listed.
  for (std::size_t thread = 0; thread < lists_.size(); ++thread) {
    if (bounds[thread] == bounds[thread + 1]) continue;
    lists_[thread].left.store(std::uint64_t{bounds[thread + 1]} << 32 | bounds[thread], std::memory_order_release);
  }
  ++round_;
  if (sleepers_ != 0) round_.notify_all();
  take_jobs(0);
  const Contention::Clock::time_point idle_since = Contention::Clock::now();
  while (!spin_until([&] { return unfinished_ == 0; })) {
  }
  contention_.waited(idle_since, Contention::Clock::now());
  for (List& list : lists_) {
    if (list.failure) std::rethrow_exception(std::exchange(list.failure, nullptr));
  }
}

void Workers::start_errand(std::function<void()> errand) {
  errand_ = std::move(errand);
  errand_state_ = Errand::Waiting;
}

void Workers::take_errand() {
  Errand expected = Errand::Waiting;
  if (errand_state_ != expected || !errand_state_.compare_exchange_strong(expected, Errand::Running)) return;
  try {
    errand_();
  } catch (...) {
    errand_failure_ = std::current_exception();
  }
  errand_state_ = Errand::None;
}

void Workers::finish_errand() {
  take_errand();
  while (!spin_until([&] { return errand_state_ == Errand::None; })) {
  }
  if (errand_failure_) std::rethrow_exception(std::exchange(errand_failure_, nullptr));
}

void Workers::serve(unsigned thread) {
  for (std::uint32_t seen = 0;;) {
    if (!spin_until([&] { return round_ != seen; })) {
      ++sleepers_;
      round_.wait(seen);
      --sleepers_;
    }
    seen = round_;
    if (stopping_) return;
    if (thread + 1 == lists_.size()) take_errand();
    take_jobs(thread);
  }
}

/// Others' jobs are taken from the end of their lists, so it is the same few that change cores.
void Workers::take_jobs(unsigned thread) {
  constexpr std::uint64_t one_from_end = std::uint64_t{1} << 32;
  unsigned done = 0;
  for (std::size_t tried = 0; tried < lists_.size(); ++tried) {
    std::atomic<std::uint64_t>& list = lists_[(thread + tried) % lists_.size()].left;
    for (std::uint64_t left = list; static_cast<std::uint32_t>(left) < left >> 32;) {
      if (!list.compare_exchange_weak(left, tried == 0 ? left + 1 : left - one_from_end)) continue;
      try {
        (*work_)(thread, static_cast<std::uint32_t>(tried == 0 ? left : (left >> 32) - 1));
      } catch (...) {
        lists_[thread].failure = std::current_exception();
      }
      ++done;
      left = list;
    }
  }
  if (done != 0) unfinished_ -= done;
}

}  // namespace warpsight::timing
