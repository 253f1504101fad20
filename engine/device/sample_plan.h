#pragma once

#include <cstdint>
#include <random>

#include "logformat/analysis/scatter.h"

namespace warpsight::device {

/// Chooses which launches of one group are timed: as many as keep the error of the run's total within 2%. It also
/// checks some at random, in epochs that double, and a check that disagrees makes it time more.
class SamplePlan {
 public:
  SamplePlan() = default;
  /// `instructions` are those of one launch, and say what a sample costs.
  SamplePlan(std::uint64_t seed, std::uint64_t instructions);

  /// Asked once for each launch, with the cycles of all launches so far, of any group.
  bool times_next(double run_cycles);
  /// The cycles of one that was timed.
  void add(double cycles) { cycles_.add(cycles); }
  const log::Scatter& samples() const { return cycles_; }

 private:
  bool is_check(std::uint64_t number);

  log::Scatter cycles_;
  std::uint64_t least_samples_ = 0, first_epoch_ = 0;
  std::uint64_t launches_ = 0;
  std::uint64_t next_check_ = 0, epoch_end_ = 0;
  std::minstd_rand random_;
};

}  // namespace warpsight::device
