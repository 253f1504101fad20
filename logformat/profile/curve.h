#pragma once

#include <vector>

namespace warpsight::log {

/// What a launch has counted, by the cycles since its start. The rate is even within each step, and 0 after the last.
class Curve {
 public:
  /// Adds the step from the last one's end to `cycle`, unless that is no later.
  void add(double cycle, double count);

  /// Where each step ends, after a first 0.
  const std::vector<double>& edges() const { return edges_; }
  double cycles() const { return edges_.back(); }
  double total() const { return totals_.back(); }
  double total_by(double cycle) const;
  /// The same counts in another number of cycles.
  Curve stretched_to(double new_cycles) const;

 private:
  std::vector<double> edges_{0}, totals_{0};
};

/// Adds up how far `other` is from `reference` in each of the reference's steps, and after the last.
double gaps_between(const Curve& reference, const Curve& other);

}  // namespace warpsight::log
