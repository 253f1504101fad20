#pragma once

#include "engine/api/cache_policies.h"
#include "engine/api/dram_policies.h"
#include "engine/api/warp_policy.h"
#include "engine/isa/grid.h"

// An observer watches one level of the chip and counts what it likes. No setting chooses it: once it is registered,
// each unit of its level has one. It changes nothing, and sees only launches that are timed.

namespace warpsight::timing {

/// One for each SM.
class WarpObserver : public Policy {
 public:
  static constexpr std::string_view kind = "warp observer";

  /// The warp issues `warp.next`.
  virtual void issued(const WarpState& /*warp*/, Cycle /*now*/) {}
  /// Right after `issued`, if that instruction's lanes touch memory of any space.
  virtual void accessed(const WarpState& /*warp*/, const isa::Access& /*access*/, Cycle /*now*/) {}
};

/// One for each SM.
class L1Observer : public Policy, public CacheWatcher {
 public:
  static constexpr std::string_view kind = "L1 observer";
};

/// One for each slice.
class L2Observer : public Policy, public CacheWatcher {
 public:
  static constexpr std::string_view kind = "L2 observer";
};

/// One for each channel.
class DramObserver : public Policy {
 public:
  static constexpr std::string_view kind = "DRAM observer";

  /// The access has its first column command at `start`.
  virtual void served(const DramAccess& access, bool row_was_open, Cycle start) = 0;
};

}  // namespace warpsight::timing
