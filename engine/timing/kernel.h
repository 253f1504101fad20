#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/tally.h"
#include "engine/config/occupancy.h"
#include "engine/timing/gpu.h"
#include "engine/timing/sm/decoded.h"

namespace warpsight::timing {

/// A launch, from its start until nothing of it is left on the chip.
struct Kernel {
  KernelLaunch launch;
  std::uint64_t order = 0;  ///< Counts the launches.
  KernelSlot slot = 0;      ///< 0 until its first block is placed.
  const DecodedProgram* program = nullptr;
  config::Occupancy occupancy;
  std::uint64_t blocks = 0;
  std::uint32_t blocks_in_cluster = 1;

  Cycle latency = 0;
  Cycle dispatchable = 0;                             ///< When its launch latency is over.
  std::uint64_t dispatched = 0, done = 0, freed = 0;  ///< Blocks; the scheduler frees one a while after it is done.
  Cycle first_block = never;
  Cycle last_done = 0;
  Cycle end = never;
  bool draining = false;  ///< Its blocks are done, but some of its requests are not.
  bool reported = false;
};

/// From the block scheduler to an SM.
struct BlockStart {
  Cycle cycle = 0;
  Kernel* kernel = nullptr;
  std::uint64_t index = 0;
  Bytes carveout = 0;
};

/// And back.
struct BlockEnd {
  Kernel* kernel = nullptr;
  log::BlockRecord record;
};

}  // namespace warpsight::timing
