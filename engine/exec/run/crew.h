#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpsight::exec {

/// Host threads that begin numbered jobs in order. One that has no core just now takes none, and holds nobody up.
class Crew {
 public:
  using Work = std::function<void(unsigned thread, unsigned job)>;

  explicit Crew(unsigned threads) : size_(threads) {}
  ~Crew();

  unsigned size() const { return size_; }
  /// The caller is thread 0. Returns when all are done, and rethrows what one has thrown.
  void run(unsigned jobs, const Work& work);

 private:
  void serve(unsigned thread);
  void take_jobs(unsigned thread);

  unsigned size_;
  std::vector<std::thread> threads_;
  const Work* work_ = nullptr;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<std::uint32_t> round_{0};
  alignas(64) std::atomic<std::uint64_t> left_{0};  ///< The next job in the low half, and the end in the high one.
  alignas(64) std::atomic<std::uint32_t> unfinished_{0};
};

}  // namespace warpsight::exec
