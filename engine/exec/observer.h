#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "engine/base/units.h"
#include "engine/exec/address_map.h"
#include "engine/exec/memory/tiles.h"
#include "engine/exec/report.h"
#include "engine/isa/instruction.h"

// Lets a checker watch the accesses to memory and the synchronization of a program. See MachineOptions::observer.

namespace warpsight::exec {

class Launch;

/// The warp that caused an event, and where in the code.
struct EventSite {
  /// Index into lower::Program::instructions. The last of its operations is the one that accesses or synchronizes.
  std::uint32_t instruction = 0;
  std::uint8_t warp = 0;  ///< In its block.
  /// Since the warp's last event, all its lanes have met: at a shuffle, a vote, `bar.warp.sync`, `mma` or the like.
  bool has_met = false;
};

enum class Verb : std::uint8_t { Load, Store, Atomic };

/// What a store writes.
class StoredValues {
 public:
  /// Whether memory holds the lane's value already. For global memory it is known only to an observer that
  /// `spans_blocks`.
  virtual bool is_repeat(unsigned lane) const = 0;
  virtual bool are_equal(unsigned lane, unsigned other) const = 0;

 protected:
  ~StoredValues() = default;
};

/// Lanes of one instruction that each touch `bytes` of one space in the same way. An instruction may give several: a
/// copy reads and then writes, a filter reads several texels, and generic addresses may point into different spaces.
struct WarpAccess {
  enum class Pattern : std::uint8_t {
    Uniform,     ///< All lanes have one address.
    Contiguous,  ///< Each lane's address is `bytes` more than that of the lane before it, enabled or not.
    Scattered,   ///< Perhaps neither.
    Tiles,       ///< An operand of `wgmma`, which lies somewhere between `begin` and `end`: see `tiles`.
  };
  struct Mbarrier {
    std::uint32_t offset = 0, rank = 0;
  };

  EventSite site;
  isa::Space space = isa::Space::None;  ///< Never Generic. Parameters that are read by address are Constant.
  Verb verb = Verb::Load;
  Pattern pattern = Pattern::Scattered;
  std::uint8_t owner_rank = 0;  ///< For Shared and RemoteShared: the block of the cluster whose memory it is.
  LaneMask lanes = 0;
  std::uint32_t bytes = 0;
  /// The one that the end of this copy will signal. A multicast has one at that offset in each block that it reaches.
  std::optional<Mbarrier> mbarrier;
  /// In shared and local memory, offsets from its start; otherwise device addresses, after any translation of virtual
  /// or registered ones.
  Address begin = 0, end = 0;
  const std::uint32_t* offsets = nullptr;  ///< From `begin`, for each of `lanes`.
  const StoredValues* values = nullptr;    ///< Of a store.
  const TileOperand* tiles = nullptr;

  Address address(unsigned lane) const { return begin + offsets[lane]; }
};

struct SyncEvent {
  enum class Kind : std::uint8_t {
    PartialMeeting,    ///< Only `present` lanes pass a collective, which `lanes` carry out with the mask `named`.
    BarrierArrive,     ///< The warp reaches barrier number `barrier`, and does not wait.
    BarrierComplete,   ///< Of the block: `count` warps, or if 0 all, have reached `barrier`. `warps` waited there.
    ClusterArrive,     ///< The warp reaches its cluster's barrier, for the `count`th time.
    ClusterLeave,      ///< Its wait for that is over.
    ClusterExit,       ///< It ends after `count` arrivals, so that barrier no longer waits for it.
    Fence,             ///< `fence` or `membar`.
    Prerequisites,     ///< `griddepcontrol.wait`.
    Commit,            ///< The asynchronous accesses of `group` that `lanes` made since the last one become a batch.
    Wait,              ///< For all but the `count` latest batches of `group`. `cp.async.wait_all` is Commit and Wait.
    MbarrierInit,      ///<
    MbarrierArrive,    ///< Once for the lanes that arrive at the same one. Also for `expect_tx` and `complete_tx`.
    MbarrierAttach,    ///< This copy, or the lane's earlier `cp.async`s, will bring `bytes` or `count` arrivals.
    MbarrierSignal,    ///< Of the block: such a copy has ended, and brings them.
    MbarrierReceive,   ///< Of the block: an arrival has come that another block made in the last window.
    MbarrierComplete,  ///< Of the block: a phase ends.
    MbarrierPass,      ///< A `test_wait` or `try_wait` succeeds; once for the lanes that test the same one.
    Malloc,            ///< It has given the lane `bytes` at `address`.
  };

  Kind kind = Kind::Fence;
  EventSite site;  ///< Not for an event of the block.
  LaneMask lanes = 0;
  std::uint32_t barrier = 0;  ///< A barrier's number, or an mbarrier's offset in shared memory.
  unsigned owner_rank = 0;    ///< The block of the cluster that holds the mbarrier.
  std::uint32_t count = 0;
  Bytes bytes = 0;
  Address address = 0;
  std::uint32_t warps = 0;  ///< Bit N is the block's warp N.
  isa::Group group = isa::Group::AsyncCopy;
  LaneMask named = 0, present = 0;
};

/// A shuffle of a warp that is followed, or one in which a lane reads from another that takes no part.
struct Shuffle {
  EventSite site;
  LaneMask lanes = 0;
  LaneMask absent = 0;                     ///< Those of `lanes` whose source takes no part.
  const std::uint32_t* sources = nullptr;  ///< For each of `lanes`, the lane that it reads.
};

/// What an observer may ask of a block.
class ObservedBlock {
 public:
  enum class Following : std::uint8_t {
    No,
    Ready,  ///< Not yet, but it may begin at any access. Otherwise it can begin only at a shuffle.
    Yes,
  };

  virtual const Launch& observed_launch() const = 0;
  /// What ExecObserver::watch gave for it.
  virtual void* launch_state() const = 0;
  /// In launch order. The blocks of a cluster are consecutive.
  virtual std::uint64_t launch_index() const = 0;
  /// The warps that have not exited.
  virtual std::uint32_t running_warps() const = 0;
  /// The instruction of the barrier at which a warp waits.
  virtual std::uint32_t waits_at(unsigned warp) const = 0;
  /// Whether other SMs may be running. If so, what the event does outside the block takes effect at the window's edge.
  virtual bool is_in_window() const = 0;
  /// See lower::Value::index.
  virtual const std::uint32_t* register_row(unsigned warp, std::uint32_t index) const = 0;
  virtual LaneMask predicate_lanes(unsigned warp, std::uint32_t index) const = 0;

  /// Takes a Span for each instruction. From now on, an access that lies within its instruction's is not reported.
  virtual void leave_unwatched(const Span* spans) = 0;
  /// See BlockObserver::operation.
  virtual void follow(unsigned warp, Following following) = 0;
  /// Like ReportList::add. If the block's work is thrown away, so is the report.
  virtual Report* add_report(const Report::Key& key) = 0;

 protected:
  ~ObservedBlock() = default;
};

/// Hears of the events of one block after another: of each once, and of a warp's in the order of its program.
///
/// An access is reported when its instruction is issued or, if the warp has to wait for the window's edge, there. An
/// instruction that faults is not reported, nor is a prefetch, an overrun of shared memory or a use of an mbarrier.
/// While an access to another block's shared memory is reported, no other block of the cluster runs.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  /// Returns whether it wants to hear of this block. If so, it must have called `leave_unwatched`.
  virtual bool start(ObservedBlock& block) = 0;
  /// A block that is not `whole` was cut short, and may be run again.
  virtual void end(bool /*whole*/) {}

  virtual void access(const WarpAccess& access) = 0;
  virtual void sync(const SyncEvent& event) = 0;
  virtual void shuffle(const Shuffle& /*shuffle*/) {}
  /// For a warp that is followed: its `path` is about to run this operation of an instruction, whatever the guard says.
  virtual void operation(unsigned /*warp*/, std::uint32_t /*instruction*/, unsigned /*operation*/, LaneMask /*path*/) {}
};

/// It changes no result and no counter.
class ExecObserver {
 public:
  /// Whether it relates what different clusters do. If so, the host must give the machine one thread, and no block
  /// runs ahead of its turn. If not, the observers of different blocks may be called at once from different threads.
  virtual bool spans_blocks() const { return true; }
  /// Any thread may call this. The observer that it makes serves one block at a time.
  virtual std::unique_ptr<BlockObserver> make_block_observer() = 0;
  /// A launch has been made. It keeps the result for as long as it lives.
  virtual std::shared_ptr<void> watch(const Launch& /*launch*/) { return nullptr; }
  /// A window of a timed run has ended: its global stores and atomics have taken effect, and no SM is running.
  virtual void edge() {}

 protected:
  ~ExecObserver() = default;
};

}  // namespace warpsight::exec
