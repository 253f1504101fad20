#pragma once

#include <memory>
#include <vector>

#include "engine/exec/state/warp.h"

// How warps wait for each other. A warp arrives at a barrier once all of its live lanes have.

namespace warpsight::exec {

/// The options of a barrier's Op, whose operands are BarrierOperand.
struct BarrierForm {
  enum class Action : u8 { Sync, Arrive, Count, All, Any, ClusterArrive, ClusterWait };
  Action action = Action::Sync;
};

namespace barrier_operand {
enum : u8 { name, threads, vote, result };
}

struct Barrier {
  u32 arrived = 0;   ///< Warps.
  u32 expected = 0;  ///< Warps; 0 for all that have not exited.
  u32 waiting = 0;   ///< A bit for each warp.
  u32 voters = 0, votes = 0;
};
inline constexpr unsigned barriers_per_block = 16;

/// The blocks of a cluster run on different SMs, so what they share changes only at edges. A block sets its own slot.
struct Cluster {
  std::vector<Block*> blocks;  ///< By rank; null before a block starts and after it ends.
  u32 live_warps = 0;
  u32 arrived = 0;
  u32 phase = 0;
};

/// A warp has arrived at its cluster's barrier, or will never again.
struct ClusterEvent {
  std::shared_ptr<Cluster> cluster;
  bool exits = false;
  u32 arrivals = 0;  ///< The warp's so far.
};

/// The end of an asynchronous operation, for an mbarrier.
struct Signal {
  u32 bytes = 0;
  u32 arrivals = 0;
  bool at_edge = false;     ///< Its data move there, or its mbarrier is another block's.
  bool is_arrival = false;  ///< An ordinary one, from another block.
  u32 rank = 0;             ///< Of the mbarrier's block.
  u32 offset = 0;           ///< In its shared memory.
};

struct ClusterSignal {
  std::shared_ptr<Cluster> cluster;
  Signal signal;
};

/// The Handler of every block and cluster barrier.
void reach_barrier(const Op& op, Context& context, LaneMask lanes);

/// Every live lane is parked at a barrier. Unless the warp then waits, those paths are ready again.
void arrive_with_parked_paths(Context& context, Warp& warp);

/// Its last lane has ended, so barriers no longer wait for it.
void exit_warp(Context& context, Warp& warp);

void apply(const ClusterEvent& event);

/// Carries out the collectives at which `present` lanes are parked, as one exchange, and makes their paths ready.
void finish_collectives(Context& context, Warp& warp, LaneMask present);

}  // namespace warpsight::exec
