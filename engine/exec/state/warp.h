#pragma once

#include <vector>

#include "engine/exec/code/op.h"
#include "engine/exec/observer.h"

namespace warpsight::exec {

class Block;

inline constexpr u32 nowhere = 0xffffffff;

/// Lanes of a warp that stand at one instruction, while other lanes run.
struct Path {
  enum class State : u8 {
    Ready,
    Spinning,    ///< Ready, but it has just been polling in vain, so others go first.
    Collective,  ///< At a shuffle, vote or warp barrier that names lanes which have not come.
    Barrier,     ///< At a block or cluster barrier.
  };

  u32 pc = 0;  ///< Where it goes on; for one that waits, the instruction after `op`.
  LaneMask lanes = 0;
  u32 depth = 0;  ///< Of calls.
  State state = State::Ready;
  const Op* op = nullptr;  ///< What it waits at.
  LaneMask enabled = 0;    ///< Its lanes for which that operation's guard held.
  LaneMask members = 0;    ///< The lanes that a collective names.
};

/// A place where lanes that parted wait for each other, like the card's convergence barriers.
struct Join {
  u32 pc = 0;
  u32 depth = 0;
  LaneMask members = 0;
  LaneMask arrived = 0;
};

/// An `mbarrier.try_wait` that holds its warp.
struct Suspension {
  const Op* op = nullptr;
  LaneMask lanes = 0;
  Ref result = 0;
  u32 offset = 0;  ///< Of the mbarrier.
};

struct alignas(64) Warp {
  enum class State : u8 {
    Running,
    AtBarrier,
    AtClusterBarrier,
    AtWarpgroup,
    AtPrerequisites,  ///< In `griddepcontrol.wait`.
    AtEdge,           ///< Its last instruction is carried out at the window's edge.
    Suspended,        ///< In `mbarrier.try_wait`.
    Exited,
  };

  // What every instruction needs, in one line of the host's cache. The path that runs is `pc`, `lanes` and `depth`.
  Row* registers = nullptr;
  LaneMask* predicates = nullptr;
  u32 pc = 0;
  LaneMask lanes = 0;
  LaneMask live = 0;
  u32 join_at = nowhere;  ///< The running path's next Join, if that is in its current function.
  u32 depth = 0;
  u32 steps = 0;            ///< Counts up whenever it moves.
  u32 pending_results = 0;  ///< Atomics whose values come at the edge.
  u32 poll_signature = 0;   ///< Of the addresses that it polled since its last backward branch; 0 if none.
  u32 waits_at = 0;         ///< The instruction, for a State that waits.
  State state = State::Exited;
  u8 index = 0;  ///< In its block.
  ObservedBlock::Following following = ObservedBlock::Following::No;
  bool has_met = false;  ///< See EventSite.
  Block* block = nullptr;

  std::vector<Path> parked;
  std::vector<Join> joins;         ///< Outermost first.
  std::vector<Row> return_points;  ///< By depth, for each lane.
  std::vector<Row> local;          ///< Word N of each lane's local memory; it grows as it is touched.

  u32 last_poll_signature = 0;
  u32 impatience = 0;            ///< Grows while the running path polls and other lanes are held up.
  LaneMask impatient_lanes = 0;  ///< Those that it counts for.
  bool always_polls = false;     ///< It was found going round in circles, so all its loops give way until it converges.
  u32 polls_at = nowhere;
  Address polled_address = 0;
  bool polls_in_vain = false;    ///< Its last two trips round a loop polled the same addresses.
  bool polls_global = false;     ///< It has polled memory that other clusters can write.
  u64 tracked_instructions = 0;  ///< See Trail.
  u32 clock_reads = 0;
  u32 cluster_arrivals = 0;
  Suspension suspension;

  bool diverged() const { return lanes != live; }
};

}  // namespace warpsight::exec
