#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace warpsight::timing {

/// Notices that threads keep losing their cores to other programs in the middle of a job. One thread alone is then
/// faster, so it advises that for a while, and for longer each time.
class Contention {
 public:
  using Clock = std::chrono::steady_clock;

  bool advises_one_thread(Clock::time_point now) const { return now < alone_until_; }
  /// The caller, with no job left to take, has waited for the others.
  void waited(Clock::time_point from, Clock::time_point to);

 private:
  Clock::time_point period_start_, alone_until_;
  Clock::duration lost_{}, pause_{};
};

/// Runs numbered jobs on host threads. Each thread begins with its own, whose state is in its cache, and then takes
/// those that nobody has begun, so neither a heavy job nor a thread that has no core holds up the rest.
class Workers {
 public:
  using Work = std::function<void(unsigned thread, unsigned job)>;

  explicit Workers(unsigned threads) : lists_(threads) {}
  ~Workers();

  /// Thread N's own jobs are those from `bounds[N]` to before `bounds[N + 1]`. The caller is thread 0.
  /// Returns when all are done, and rethrows what one has thrown.
  void run(std::span<const unsigned> bounds, const Work& work);

  /// An errand is one long job that need not end with a round: the last thread begins it in the next, and the others
  /// take that thread's jobs meanwhile. There is one at a time.
  void start_errand(std::function<void()> errand);
  /// Waits for it, or does it if nobody has begun it, and rethrows what it has thrown.
  void finish_errand();

 private:
  enum class Errand : std::uint8_t { None, Waiting, Running };

  struct alignas(64) List {
    std::atomic<std::uint64_t> left{0};  ///< The next job in the low half, and the end in the high one.
    std::exception_ptr failure;
  };

  void serve(unsigned thread);
  void take_jobs(unsigned thread);
  void take_errand();

  std::vector<List> lists_;
  std::vector<std::thread> threads_;
  Contention contention_;
  alignas(64) std::atomic<std::uint32_t> round_{0};
  const Work* work_ = nullptr;
  std::atomic<unsigned> sleepers_{0};
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<unsigned> unfinished_{0};
  alignas(64) std::atomic<Errand> errand_state_{Errand::None};
  std::function<void()> errand_;
  std::exception_ptr errand_failure_;
};

}  // namespace warpsight::timing
