#pragma once

#include <array>

#include "engine/exec/state/warp.h"

namespace warpsight::exec {

inline constexpr unsigned warps_in_warpgroup = 4;

/// How the four warps that share a `wgmma` wait for each other. On the card a product starts when all have come, and
/// ends for all at once. So a program may let one thread give a buffer back as soon as its own wait is over.
class Warpgroup {
 public:
  /// `wgmma.fence`: the warp waits until the others have come as far.
  void arrive(Warp& warp);
  void multiply(Warp& warp);
  void commit(const Warp& warp);
  /// `wgmma.wait_group`: it waits until the others have made the products of all but its `pending` latest groups.
  void await(Warp& warp, u64 pending);
  /// Nobody waits for a warp that has exited.
  void leave(Warp& warp) { release(warp); }

 private:
  /// Counts that may wrap round.
  struct Progress {
    u32 fences = 0, products = 0;
  };
  struct Member {
    Progress made, awaited;
    u32 commits = 0;
    std::array<u32, 8> products_at_commit{};  ///< A ring. The card, too, tells no more groups apart.
  };

  Member& member(const Warp& warp) { return members_[warp.index % warps_in_warpgroup]; }
  bool may_go_on(const Warp& warp);
  void hold_unless_done(Warp& warp);
  /// Wakes those of the warp's group whose wait is over.
  void release(const Warp& warp);

  std::array<Member, warps_in_warpgroup> members_{};
};

}  // namespace warpsight::exec
