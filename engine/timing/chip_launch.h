#pragma once

#include <array>
#include <cstdint>

#include "engine/api/launches.h"
#include "engine/base/launch_limits.h"
#include "engine/config/occupancy.h"
#include "engine/isa/grid_with_edges.h"
#include "engine/timing/gpu.h"
#include "engine/timing/ideal_plan.h"
#include "engine/timing/sm/decoded.h"

namespace warpsight::timing {

/// A launch, from its start until nothing of it is left on the chip.
struct ChipLaunch : LaunchState {
  std::shared_ptr<isa::Grid> grid;  ///< Null once its end has been reported.
  std::uint64_t order = 0;          ///< Counts the launches that the chip gets.
  const DecodedProgram* program = nullptr;
  config::Occupancy occupancy;

  Cycle latency = 0;
  Cycle dispatchable = 0;   ///< When its launch latency is over.
  std::uint64_t freed = 0;  ///< Blocks whose room the scheduler has taken back, a while after they are done.
  Cycle first_block = never;
  Cycle last_done = 0;
  Cycles end_latency = 0;
  Cycle end = never;
  bool draining = false;  ///< Its blocks are done, but some of its requests are not.
  bool reported = false;
  AccessWindow window;
  std::shared_ptr<const IdealPlan> ideal;
  bool has_edges = false;  ///< Its grid is an isa::GridWithEdges.

  bool is_ideal_in(IdealPlan::Kind kind) const { return ideal != nullptr && ideal->has(kind); }
  void serialize(Archive& archive);
};

/// By rank.
using ClusterSms = std::array<std::uint16_t, max_cluster_blocks>;

/// From the block scheduler to an SM.
struct BlockStart {
  Cycle cycle = 0;
  ChipLaunch* kernel = nullptr;
  std::uint64_t index = 0;
  Bytes carveout = 0;
  ClusterSms cluster_sms{};
};

/// And back. Warps give their slots and registers back as they exit, so enough for another block may come free, from
/// any of the kernel's blocks, before one of those has ended.
struct BlockEnd {
  ChipLaunch* kernel = nullptr;
  log::BlockRecord record;
  bool frees_block = true;  ///< Its place and its shared memory. If not, no block has ended.
  bool frees_warps = true;  ///< As many as a block has.
};

}  // namespace warpsight::timing
