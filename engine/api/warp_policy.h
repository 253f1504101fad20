#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "engine/api/cache.h"
#include "engine/api/registry.h"

namespace warpsight::timing {

// An SM is made of *sub-cores*. Each has its share of the SM's warps, and a scheduler that issues one instruction of
// one of them in a cycle.

/// A warp's number within its sub-core, and a set of such warps.
using WarpId = unsigned;
using WarpSet = std::uint32_t;
inline constexpr WarpId no_warp = config::max_warps_per_scheduler;

constexpr WarpSet only(WarpId warp) { return WarpSet{1} << warp; }
constexpr bool contains(WarpSet set, WarpId warp) { return (std::uint64_t{set} >> warp & 1) != 0; }

/// The sub-core of the warp that made an access, and its number there.
inline unsigned sub_core_of(const Origin& origin, const config::GpuConfig& gpu) {
  return origin.warp % gpu.sm.schedulers;
}
inline WarpId warp_of(const Origin& origin, const config::GpuConfig& gpu) { return origin.warp / gpu.sm.schedulers; }

/// All that is known of one warp. It is valid during the call that gave it.
struct WarpState {
  const LaunchState& launch;
  std::uint64_t block;  ///< Its block's number in the grid.
  unsigned warp_in_block;
  const isa::Instruction& next;  ///< With its `kind`, `opcode` and `space`.
  Address code_address;          ///< Of `next`.
  LaneMask lanes;                ///< The threads that will run it.
  Origin origin;                 ///< For Tally::add, to count for the source line of `next`.
};

class WarpDirectory {
 public:
  virtual WarpState warp_state(unsigned sub_core, WarpId warp) const = 0;

 protected:
  ~WarpDirectory() = default;
};

/// A sub-core's warps, as its scheduler sees them.
struct SchedulerView {
  Cycle now = 0;
  WarpSet ready = 0;                                                      ///< Could issue in this cycle. Never empty.
  WarpSet resident = 0;                                                   ///< Started and not yet ended.
  WarpSet at_barrier = 0;                                                 ///< Wait for other warps.
  WarpSet on_memory = 0;                                                  ///< Wait for global, local or texture data.
  std::array<WarpSet, config::max_warps_per_scheduler> older_than{};      ///< The same order as `age_rank`.
  std::array<std::uint32_t, config::max_warps_per_scheduler> age_rank{};  ///< Lower started earlier.
  std::array<KernelSlot, config::max_warps_per_scheduler> kernel{};
  const WarpDirectory* directory = nullptr;
  unsigned sub_core = 0;

  /// Throws if the warp is not resident.
  WarpState operator[](WarpId warp) const { return directory->warp_state(sub_core, warp); }

  /// `among` must not be empty.
  WarpId oldest(WarpSet among) const {
    auto warp = static_cast<WarpId>(std::countr_zero(among));
    while ((among &= older_than[warp]) != 0) warp = static_cast<WarpId>(std::countr_zero(among));
    return warp;
  }

  /// The next of `among` after `warp`, going round. `among` must not be empty.
  static WarpId after(WarpId warp, WarpSet among) {
    return (warp + 1 + std::countr_zero(std::rotr(among, static_cast<int>(warp + 1)))) % no_warp;
  }
};

/// Which ready warp issues. Each sub-core has one. To hear of its SM's L1, derive from CacheWatcher too.
class WarpPolicy : public Policy {
 public:
  static constexpr std::string_view kind = "warp scheduler";

  /// Returns one of `warps.ready`, or `no_warp` to leave the cycle unused.
  virtual WarpId pick(const SchedulerView& warps) = 0;
};

}  // namespace warpsight::timing
