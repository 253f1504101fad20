#pragma once

#include <cstdint>

namespace warpsight::log {

/// The sample interval, which doubles each time half of the remaining size budget is spent.
class SizeBudget {
 public:
  SizeBudget(std::uint64_t interval, std::uint64_t bytes) : interval_(interval), bytes_(bytes), next_(bytes / 2) {}

  std::uint64_t interval() const { return interval_; }

  /// Call this once a page. It doubles at most once, so past the budget each page spans twice the time of the one
  /// before, and the log still grows, but only with the logarithm of the run's length.
  void spend(std::uint64_t total_bytes) {
    if (total_bytes < next_ || interval_ >= longest_interval) return;
    interval_ *= 2;
    next_ += (bytes_ - next_) / 2;
  }

 private:
  static constexpr std::uint64_t longest_interval = std::uint64_t{1} << 48;

  std::uint64_t interval_;
  std::uint64_t bytes_;
  std::uint64_t next_;
};

}  // namespace warpsight::log
