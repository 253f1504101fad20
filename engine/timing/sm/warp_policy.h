#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "engine/base/bits.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

/// A warp's number within its sub-core, and a set of such warps.
using WarpId = unsigned;
using WarpSet = std::uint32_t;
inline constexpr WarpId no_warp = config::max_warps_per_scheduler;

constexpr WarpSet only(WarpId warp) { return WarpSet{1} << warp; }
constexpr bool contains(WarpSet set, WarpId warp) { return (std::uint64_t{set} >> warp & 1) != 0; }

/// A sub-core's warps, as its scheduler sees them.
struct SchedulerView {
  Cycle now = 0;
  WarpSet ready = 0;                                                      ///< Could issue in this cycle. Never empty.
  WarpSet resident = 0;                                                   ///< Started and not yet ended.
  WarpSet at_barrier = 0;                                                 ///< Wait for other warps.
  WarpSet on_memory = 0;                                                  ///< Wait for global, local or texture data.
  std::array<std::uint32_t, config::max_warps_per_scheduler> age_rank{};  ///< Lower started earlier.
  std::array<KernelSlot, config::max_warps_per_scheduler> kernel{};

  /// `among` must not be empty.
  WarpId oldest(WarpSet among) const {
    std::uint64_t best = ~std::uint64_t{0};
    for_each_bit(among, [&](WarpId warp) { best = std::min(best, std::uint64_t{age_rank[warp]} << 8 | warp); });
    return best & 0xff;
  }

  /// The next of `among` after `warp`, going round. `among` must not be empty.
  static WarpId after(WarpId warp, WarpSet among) {
    return (warp + 1 + std::countr_zero(std::rotr(among, static_cast<int>(warp + 1)))) % no_warp;
  }
};

/// Which ready warp issues.
class WarpPolicy : public Policy {
 public:
  static constexpr bool optional = false;

  /// Returns one of `warps.ready`, or `no_warp` to leave the cycle unused.
  virtual WarpId pick(const SchedulerView& warps) = 0;
};

}  // namespace warpsight::timing
