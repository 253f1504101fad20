#pragma once

#include <array>
#include <cstdint>

#include "engine/base/units.h"
#include "engine/isa/instruction.h"

// Lets a checker watch every access to memory and every synchronization of a program. See MachineOptions::observer.

namespace warpsight::isa {
class Mnemonic;
}

namespace warpsight::exec {

class Launch;

/// Who caused an event, and where in the code.
struct EventSite {
  const Launch* launch = nullptr;
  std::uint64_t block = 0;  ///< Its index in launch order. The blocks of a cluster are consecutive.
  unsigned rank = 0;        ///< The block's index in its cluster.
  unsigned sm = 0;
  /// When the SM issued its latest instruction. Only for putting events in order; a verdict must not depend on it.
  Cycle cycle = 0;

  /// Null for an event of the whole block, which has no `warp` and no `instruction` either. Its modifiers give the
  /// memory order and the scope: see isa::Category.
  const isa::Mnemonic* mnemonic = nullptr;
  unsigned warp = 0;              ///< In its block.
  std::uint32_t instruction = 0;  ///< Index into lower::Program::instructions, which has the source line.
};

enum class Verb : std::uint8_t { Load, Store, Atomic };

/// Lanes of one instruction that each touch `bytes` of one space in the same way. An instruction may give several: a
/// copy reads and writes, a filter reads several texels, and generic addresses may point into different spaces.
struct WarpAccess {
  EventSite site;
  isa::Space space = isa::Space::None;  ///< Never Generic. Parameters that are read by address are Constant.
  Verb verb = Verb::Load;
  /// By `cp.async`, a bulk copy, `st.async` or `wgmma`: on a card it happens at any time until the program waits for
  /// it.
  bool asynchronous = false;
  unsigned owner_rank = 0;  ///< For Shared and RemoteShared: the block of the cluster whose memory it is.
  LaneMask lanes = 0;
  std::uint32_t bytes = 0;
  /// In shared and local memory, offsets from its start; otherwise device addresses, after any translation of virtual
  /// or registered ones. Only those of `lanes` are set.
  std::array<Address, warp_size> addresses{};
};

struct SyncEvent {
  enum class Kind : std::uint8_t {
    BlockStart,          ///< Of the block.
    BlockEnd,            ///< Of the block.
    WarpMeeting,         ///< `lanes` pass a shuffle, a vote, `bar.warp.sync` or the like: see `named` and `present`.
    BarrierArrive,       ///< The warp reaches barrier number `barrier`.
    BarrierComplete,     ///< Of the block: all have reached `barrier`. The `warps` that waited go on.
    ClusterArrive,       ///< The warp reaches its cluster's barrier, for the `count`th time.
    ClusterLeave,        ///< Its wait for that is over.
    Fence,               ///< `fence`, `membar` or `wgmma.fence`.
    Commit,              ///< The asynchronous accesses of `group` that `lanes` made since the last one become a batch.
    Wait,                ///< For all but the `count` latest batches of `group`. `cp.async.wait_all` is Commit and Wait.
    MbarrierInit,        ///< For `count` arrivals in each phase.
    MbarrierInvalidate,  ///<
    MbarrierArrive,      ///< `count` arrivals. There are none in a bare `expect_tx` or `complete_tx`, only `bytes`.
    MbarrierAttach,      ///< This copy, or the lane's earlier `cp.async`s, will bring `bytes` or `count` arrivals.
    MbarrierSignal,      ///< Of the block: such a copy has ended, and brings them.
    MbarrierComplete,    ///< Of the block: a phase ends.
    MbarrierPass,        ///< A lane's `test_wait` or `try_wait` succeeds.
  };

  Kind kind = Kind::Fence;
  EventSite site;
  LaneMask lanes = 0;
  std::uint32_t barrier = 0;  ///< A barrier's number, or an mbarrier's offset in shared memory.
  unsigned owner_rank = 0;    ///< The block of the cluster that holds the mbarrier.
  std::uint32_t count = 0;
  std::uint32_t bytes = 0;
  std::uint32_t warps = 0;  ///< Bit N is the block's warp N.
  isa::Group group = isa::Group::AsyncCopy;
  LaneMask named = 0, present = 0;  ///< The member mask that `lanes` gave, and those in it that took part.
};

/// Hears of each event once, and of a warp's events in the order of its program. It changes no result and no counter.
///
/// In a timed run, calls for different SMs may come at once, from different host threads; those for one SM never do.
/// An access is reported when its instruction is issued or, if the warp has to wait for the window's edge, there. An
/// instruction that faults is not reported, nor is a prefetch, which moves no data.
class ExecObserver {
 public:
  virtual void access(const WarpAccess& access) = 0;
  virtual void sync(const SyncEvent& event) = 0;
  /// A window of a timed run has ended: its global stores and atomics have taken effect, and no SM is running.
  virtual void edge(Cycle /*now*/) {}

 protected:
  ~ExecObserver() = default;
};

}  // namespace warpsight::exec
