#pragma once

#include <cstdint>
#include <random>

#include "logformat/analysis/scatter.h"

namespace warpsight::device {

/// Chooses which launches of one group are timed. It times them until their mean is known to 2%. From then on it checks
/// some at random, in epochs that double, and a check that disagrees makes it time more.
class SamplePlan {
 public:
  SamplePlan() = default;
  explicit SamplePlan(std::uint64_t seed);

  /// Asked once for each launch.
  bool times_next();
  /// The cycles of one that was timed.
  void add(double cycles) { cycles_.add(cycles); }
  double mean() const { return cycles_.mean(); }

 private:
  log::Scatter cycles_;
  std::uint64_t launches_ = 0;
  std::uint64_t next_check_ = 0, stratum_end_ = 0;  ///< One launch is checked in each stratum, a part of an epoch.
  std::minstd_rand random_;
};

}  // namespace warpsight::device
