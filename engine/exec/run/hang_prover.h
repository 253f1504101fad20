#pragma once

#include <unordered_set>

#include "engine/exec/state/device_state.h"

namespace warpsight::exec {

/// Proves that resident warps will never end: while no block starts or ends and memory stays as it is, each is blocked
/// or comes back to a state that it had before. A kernel that is merely long costs little, because one warp is watched
/// at first, and more only when all that are watched are stuck.
class HangProver {
 public:
  explicit HangProver(DeviceState& device) : device_(device) {}

  /// To be called now and then, while no SM runs and every value from the edge is in place.
  void look();
  void restart();
  bool proved() const { return proved_; }

  /// Each live warp with what it waits for; those that spin come first.
  std::vector<FaultSite> waiting_warps() const;
  /// A warning, once, when nothing has changed for very long and a warp is polling, but there is no proof.
  std::optional<std::string> take_suspicion();

 private:
  struct Watched {
    Warp* warp = nullptr;
    u32 first_steps = 0, last_steps = 0;
    bool repeats = false, moved_then_blocked = false;
    std::unordered_set<u64> states;
  };

  void begin_round(std::size_t warps);
  u64 shared_memory_digest() const;
  static bool is_stuck(Watched& watched);
  std::vector<Warp*> live_warps() const;

  DeviceState& device_;
  u64 block_events_ = 0;
  u64 quiet_looks_ = 0;  ///< Since the last sign of progress.
  std::vector<Watched> watched_;
  bool watches_all_ = false;
  u64 shared_digest_ = 0;
  bool proved_ = false, suspected_ = false;
};

}  // namespace warpsight::exec
