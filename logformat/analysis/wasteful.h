#pragma once

// Where waste begins, for the findings and for the marks beside the source alike.

namespace warpsight::log {

/// Sectors asked for, over the fewest that could hold the bytes. A misaligned row takes 5 for 4, which is healthy;
/// reading every other element takes twice what it needs.
inline constexpr double wasteful_sectors = 1.9;
/// Passes through the banks of shared memory, over those needed with no conflict.
inline constexpr double wasteful_passes = 1.5;
/// The part of a warp's lanes that is active; here less is worse.
inline constexpr double wasteful_lane_share = 0.75;

}  // namespace warpsight::log
