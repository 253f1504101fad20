#pragma once

#include "engine/exec/state/launch.h"

namespace warpsight::exec {

/// A run with no timing goes in rounds, in each of which every resident warp runs until it waits, spins or has had its
/// share. One block or cluster is resident at a time, unless it seems to wait for others.
class UntimedRun {
 public:
  UntimedRun(DeviceState& device, RunningLaunch& launch);

  bool finished() const;
  /// Returns the warp instructions that it ran, and advances `now`. Throws WarpFaulted.
  u64 round(Cycle& now);

 private:
  void admit(u64 clusters);

  DeviceState& device_;
  Context& context_;
  RunningLaunch& launch_;
  RunningLaunch::Untimed& state_;
};

}  // namespace warpsight::exec
