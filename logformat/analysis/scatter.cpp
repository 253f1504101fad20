#include "logformat/analysis/scatter.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace warpsight::log {

// Beyond the table, the first terms of its series are within 0.01.
double student_t(std::uint64_t freedom) {
  constexpr std::array table{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
  if (freedom <= table.size()) return table[freedom - 1];
  const auto n = static_cast<double>(freedom);
  return 1.96 + 2.372 / n + 2.823 / (n * n);
}

void Scatter::add(double value) {
  const double step = value - mean_;
  mean_ += step / static_cast<double>(++count_);
  squares_ += step * (value - mean_);
}

double Scatter::margin_of_one() const {
  // Those who stop sampling once their samples agree will often have stopped at a few that agree by chance.
  constexpr double least_share_for_two = 0.08;
  if (count_ < 2) return HUGE_VAL;
  const auto freedom = static_cast<double>(count_ - 1);
  return std::max(student_t(count_ - 1) * std::sqrt(squares_), least_share_for_two * mean_) / std::sqrt(freedom);
}

double Scatter::margin_of_mean() const {
  return count_ < 2 ? HUGE_VAL : margin_of_one() / std::sqrt(static_cast<double>(count_));
}

}  // namespace warpsight::log
