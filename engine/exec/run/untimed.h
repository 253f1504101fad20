#pragma once

#include "engine/exec/state/launch.h"

namespace warpsight::exec {

/// A run with no timing goes in rounds, in each of which every resident warp runs until it waits, spins or has had its
/// share. One block or cluster is resident at a time, unless it seems to wait for others. This order defines the
/// results, however many threads compute them.
class UntimedRun {
 public:
  /// It runs the blocks from `state.next_block` to before `end`.
  UntimedRun(Context& context, RunningLaunch& launch, RunningLaunch::Untimed& state, u64 end);

  bool is_between_blocks() const { return state_.resident.empty(); }
  bool finished() const { return is_between_blocks() && state_.next_block == end_; }
  /// Returns the warp instructions that it ran, and advances `now`. Throws WarpFaulted.
  u64 round(Cycle& now);
  void admit(u64 clusters);
  /// Ends the resident blocks where they stand.
  void drop_blocks();

 private:
  Context& context_;
  RunningLaunch& launch_;
  RunningLaunch::Untimed& state_;
  u64 end_;
  u64 instructions_per_cycle_;
};

}  // namespace warpsight::exec
