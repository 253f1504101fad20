#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "engine/exec/machine.h"
#include "engine/system/warmer.h"
#include "engine/system/workload.h"
#include "engine/timing/gpu.h"

namespace warpsight::sys {

/// Simulated time, and all that is under way in it: timed grids and copies, which the timing model runs, and untimed
/// grids, which are run here in turns. An `instruction_limit` is a total of warp instructions for the whole run.
class Clock {
 public:
  /// Short enough that a full chip takes a fraction of a second, so that the user is never kept waiting for an answer.
  static constexpr Cycle cycles_per_step = 1024;

  /// Where a run ends, and what keeps the user served while an untimed grid has its turn.
  struct Limits {
    std::uint64_t instructions = never;
    Cycle cycles = never;
    std::function<bool()> goes_on;  ///< Asked now and then. No time passes meanwhile.
  };

  /// With `cold_caches`, nothing is warmed.
  Clock(const config::GpuConfig& config, exec::Machine& machine, timing::Gpu& gpu, bool cold_caches)
      : config_(config), machine_(machine), gpu_(gpu), cold_caches_(cold_caches) {}

  Moment now() const { return gpu_.now(); }
  /// Of timed and untimed grids together.
  std::uint64_t warp_instructions() const { return gpu_.warp_instructions() + untimed_instructions_; }

  void start_copy(const timing::Copy& copy);
  void start_timed(timing::KernelLaunch launch);
  /// A null `launch` is skipped: it ends in its first turn. Otherwise it must live until its end is reported.
  void start_untimed(KernelId id, exec::Launch* launch, bool warms = false);
  /// Runs a launch whole, with no timing, while nothing else runs. If that works, it must next be either taken back or
  /// started as estimated. If not, it has been taken back. `host_is_awake`: see exec::Tracking.
  std::optional<Workload> rehearse(exec::Launch& launch, const Limits& limits, bool host_is_awake);
  bool has_rehearsed() const { return rehearsal_ != nullptr; }
  void take_back(exec::Launch& launch);
  /// Its results stand, and it ends after `cycles`.
  void start_estimated(KernelId id, exec::Launch& launch, Cycle cycles, double slowness);
  /// Puts into the caches what untimed launches have left for them. A timed launch does this by itself.
  void warm_caches() { warmer_.warm_caches(); }
  /// At most `launch.max_kernels` untimed grids run at once. The timing model has its own queue for timed ones.
  bool has_room_for_untimed() const { return untimed_.size() < config_.launch.max_kernels; }

  bool runs_grid() const { return timed_grids_ > 0 || !untimed_.empty(); }
  bool runs_copy() const { return copies_ > 0; }
  /// The untimed grids whose next turn comes no later than `moment`, in the order of their ids.
  std::vector<KernelId> untimed_due_by(Moment moment) const;

  /// Runs a share of an untimed grid that is due, which moves its next turn into the future. In the turn after its
  /// last instruction it ends, and only then is there a result.
  std::optional<timing::KernelEnd> give_turn(KernelId id, const Limits& limits);
  /// Lets a little time pass: no further than `limit`, the next untimed turn, or the end of a timed grid or a copy.
  timing::Ended advance(Moment limit, std::uint64_t instruction_limit);

  /// Whether all resident warps are proved to wait for ever, and no copy, starting launch or ending untimed grid can
  /// change that.
  bool is_at_standstill() const;

  /// While nothing runs.
  void serialize(Archive& archive) { archive(untimed_instructions_, all_begun_by_, warmer_); }

 private:
  struct UntimedGrid {
    exec::Launch* launch = nullptr;  ///< Null if it is skipped.
    Moment start{};
    Cycle next_turn = 0;
    bool has_finished = false;                 ///< Only its time is left to pass.
    std::unique_ptr<exec::Tracking> tracking;  ///< If it warms the caches, or there is managed memory.
    bool warms = false;
  };

  Cycle step_end(Cycle limit, std::uint64_t instruction_limit) const;

  const config::GpuConfig& config_;
  exec::Machine& machine_;
  timing::Gpu& gpu_;
  bool cold_caches_;
  Warmer warmer_{config_, gpu_};
  std::unique_ptr<exec::Tracking> rehearsal_;
  std::map<KernelId, UntimedGrid> untimed_;
  std::size_t timed_grids_ = 0, copies_ = 0;
  std::uint64_t untimed_instructions_ = 0;
  Cycle all_begun_by_ = 0;  ///< Until then, a launch that has started may still get its first block.
};

}  // namespace warpsight::sys
