#pragma once

#include "engine/config/gpu_config.h"
#include "engine/timing/chip_launch.h"
#include "engine/timing/sm/warp.h"

namespace warpsight::timing {

/// How much of one instruction's work is left to a warp, once the work is packed or spread as its launch's plan says.
/// Each is a share of the times that the warp comes to it.
struct Shares {
  double awaited = 1;   ///< Those that take their usual time.
  double issued = 1;    ///< With those that take their turn and make their traffic, but that nothing waits for.
  bool in_runs = true;  ///< The awaited ones follow each other, and are not spread evenly.
};

/// What `shares_of` needs to know of a warp's surroundings.
struct WarpScene {
  const config::GpuConfig& config;
  const ChipLaunch& launch;
  unsigned running_warps = 0;      ///< Of its block: those that have not exited, and wait at no barrier.
  unsigned lane = 0;               ///< One that is picked evenly among the warps.
  std::uint64_t instructions = 0;  ///< That it has come to so far.
};

/// For the warp's next instruction.
Shares shares_of(const Warp& warp, const WarpScene& scene);

}  // namespace warpsight::timing
