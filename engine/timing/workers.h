#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace warpsight::timing {

/// Runs the shares of a window on host threads. Each thread begins with its own share, whose state is in its cache,
/// and then takes those that nobody has begun, so a thread that has no core holds up nothing.
class Workers {
 public:
  using Work = std::function<void(unsigned share)>;

  /// There is a share for each thread.
  explicit Workers(unsigned threads);
  ~Workers();

  /// Returns when every share is done, and rethrows what one has thrown. The caller works too.
  void run(const Work& work);

 private:
  struct alignas(64) Share {
    std::atomic<std::uint32_t> claimed_in{0};  ///< The last round in which a thread took it.
    std::exception_ptr failure;
  };

  void serve(unsigned first_share);
  void claim_shares(unsigned first_share, std::uint32_t round);

  const Work* work_ = nullptr;
  std::vector<Share> shares_;
  alignas(64) std::atomic<std::uint32_t> round_{0};
  std::atomic<unsigned> sleepers_{0};
  std::atomic<bool> stopping_{false};
  alignas(64) std::atomic<unsigned> unfinished_{0};
  std::vector<std::thread> threads_;
};

}  // namespace warpsight::timing
