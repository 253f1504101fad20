#pragma once

#include <cstdint>

namespace warpsight::log {

/// The 97.5% point of Student's t, for one degree of freedom or more.
double student_t(std::uint64_t freedom);

/// The mean and the scatter of some samples. Margins are half of a 95% interval, and infinite for fewer than two.
class Scatter {
 public:
  void add(double value);

  std::uint64_t count() const { return count_; }
  double mean() const { return mean_; }
  /// How far one more value may lie from the true mean.
  double margin_of_one() const;
  /// How far `mean` may.
  double margin_of_mean() const;

 private:
  std::uint64_t count_ = 0;
  double mean_ = 0, squares_ = 0;
};

}  // namespace warpsight::log
