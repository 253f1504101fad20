#include "logformat/profile/curve.h"

#include <algorithm>
#include <cmath>

namespace warpsight::log {

void Curve::add(double cycle, double count) {
  if (cycle <= edges_.back()) return;
  edges_.push_back(cycle);
  totals_.push_back(totals_.back() + count);
}

double Curve::total_by(double cycle) const {
  if (cycle <= 0) return 0;
  if (cycle >= edges_.back()) return total();
  const auto step = static_cast<std::size_t>(std::ranges::upper_bound(edges_, cycle) - edges_.begin());
  return std::lerp(totals_[step - 1], totals_[step], (cycle - edges_[step - 1]) / (edges_[step] - edges_[step - 1]));
}

Curve Curve::stretched_to(double new_cycles) const {
  Curve result = *this;
  for (std::size_t index = 1; index < edges_.size(); ++index) result.edges_[index] *= new_cycles / cycles();
  return result;
}

double gaps_between(const Curve& reference, const Curve& other) {
  double gaps = 0, lead = 0;
  for (const double edge : reference.edges()) {
    const double new_lead = other.total_by(edge) - reference.total_by(edge);
    gaps += std::abs(new_lead - lead);
    lead = new_lead;
  }
  return gaps + other.total() - other.total_by(reference.cycles());
}

}  // namespace warpsight::log
