#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/units.h"
#include "engine/isa/instruction.h"

// The contract between the timing model, which decides when things happen, and a source of instructions (execution or
// a trace), which decides what happens.

namespace warpsight::isa {

/// Where a warp stands.
struct Position {
  std::uint32_t instruction = 0;  ///< The next one to issue.
  LaneMask lanes = 0;             ///< Those on this path, whether or not their guard holds.
  /// How many instructions from here on the source has already carried out. All are of Kind::Compute and touch only the
  /// warp's registers, so the moment cannot matter; the timing model issues them in order without calling
  /// Block::issue. Running them back to back keeps the registers in the host's cache.
  std::uint32_t executed_ahead = 0;
};

/// The memory that one warp instruction touches.
struct Access {
  Space space = Space::None;  ///< Never Generic: a generic access reports the space of its first enabled lane.
  LaneMask lanes = 0;         ///< Lanes that access `space`; 0 if none does.
  std::uint32_t bytes = 0;    ///< For each lane: 1 to 16.
  std::uint32_t rank = 0;     ///< RemoteShared: the block of the cluster that the first of `lanes` accesses.
  /// Shared: the offset in the block's memory. Local: the offset in the thread's own memory, which the timing model
  /// interleaves. Others: the device address. Entries outside `lanes` mean nothing.
  alignas(64) std::array<Address, warp_size> addresses{};
};

/// Contiguous global memory that a bulk copy reads or writes.
struct BulkRange {
  Address address = 0;
  std::uint32_t bytes = 0;
};

/// What a Kind::BulkCopy moves.
struct BulkCopy {
  enum class Route : std::uint8_t { Load, Store, Prefetch, BetweenBlocks };

  std::span<const BulkRange> ranges;  ///< Valid until the SM's next issue.
  Route route = Route::Load;
  std::uint8_t fetch_sectors = 0;  ///< A tensor map's L2Advice::fetch_sectors.
  std::uint16_t receivers = 0;     ///< A bit for each block of the cluster that gets `bytes`; 0 if it stays in its own.
  std::uint32_t bytes = 0;
};

enum class Outcome : std::uint8_t {
  Continues,  ///< Step::next is valid.
  Waits,      ///< Until another step, or Block::complete, lists this warp as woken.
  Exits,      ///< The warp's last lane has ended.
  Faults,     ///< Like Waits, but the Environment asks for attention at the next edge.
};

/// Bit N is the block's warp N.
using WarpMask = std::uint32_t;

/// What an instruction did. The caller resets `outcome`, `woken`, `completion`, `bulk` and `access.lanes` before each
/// issue.
struct Step {
  Outcome outcome = Outcome::Continues;
  Position next;
  WarpMask woken = 0;            ///< Waiting warps of this block that may go on; the caller asks for their positions.
  std::uint32_t completion = 0;  ///< If not 0, the caller passes it to Block::complete when the transfer ends.
                                 ///< For Kind::AsyncCopy, that is when the warp's earlier copies have.
  Cycles sleep_cycles = 0;       ///< Kind::Sleep only.
  bool yields = false;           ///< A failed wait, after which the warp looks for other lanes to run.
  EvictionPolicy policy{0};      ///< Only with L2Advice::has_policy.
  BulkCopy bulk;
  Access access;
};

/// What happens at a block's mbarriers, for those who want to show it.
struct MbarrierLog {
  struct Event {
    /// An operation is `Attached` to the mbarrier that its end will signal. A test is `Refused` or `Passed`.
    enum class Kind : std::uint8_t { Initialized, Arrived, ArrivedAtOtherBlock, Attached, Completed, Refused, Passed };

    Kind kind = Kind::Initialized;
    std::uint32_t offset = 0;  ///< Of the mbarrier, in shared memory.
    std::uint32_t warp = 0;
    std::uint32_t bytes = 0;       ///< That an arrival announces, or that an attached operation moves.
    std::uint32_t completion = 0;  ///< If attached.
    Cycle cycle = 0;
  };

  void add(Event event) {
    event.cycle = now;
    events.push_back(event);
  }

  Cycle now = 0;  ///< Whoever is about to cause an event sets it.
  std::vector<Event> events;
};

/// A resident thread block. All calls for one SM come from one host thread at a time, in order of their cycles.
class Block {
 public:
  /// Where a warp starts, or goes on after it was woken. Called once each time.
  virtual Position position(unsigned warp) = 0;

  /// Carries out the first instruction from the warp's position that was not executed ahead.
  /// A result that comes from the window's edge (a global atomic's, say) is in place before the timing model lets
  /// anything read it, because the round trip takes longer than a window; until then nothing may be executed ahead.
  /// For a load that normally hits in L1 but must wait for the edge, see `Environment::at_edge`.
  virtual void issue(unsigned warp, Cycle now, Step& step) = 0;

  /// A hint, with no effect on any result, that `issue` will soon be called for the warp.
  virtual void warm_host_cache(unsigned /*warp*/) {}

  /// The transfer named by Step::completion has ended. Returns the warps that this wakes.
  virtual WarpMask complete(std::uint32_t completion, Cycle now) = 0;

  /// Until the block ends. A trace knows nothing of its mbarriers.
  virtual void report_mbarriers_to(MbarrierLog& /*log*/) {}

 protected:
  ~Block() = default;
};

struct LaunchShape {
  Dim3 grid, block;
  Dim3 cluster;                 ///< In blocks. Blocks of one cluster are started together.
  std::uint32_t registers = 0;  ///< For each thread, as occupancy counts them.
  Bytes shared_bytes = 0;       ///< Static and dynamic, without what the system reserves.
  std::optional<unsigned> preferred_carveout_percent;
  std::uint32_t barriers = 0;  ///< That a block may use; 0 if none, or if that is not known.
  AccessWindow window;
  std::optional<Persistence> persistence;  ///< Without it, L2 stays as it is.

  unsigned warps_per_block() const { return static_cast<unsigned>(ceil_div(block.volume(), warp_size)); }
};

/// One launch of a kernel.
class Grid {
 public:
  virtual ~Grid() = default;

  /// The same object for every launch of one kernel, whose decoding is cached by address until Gpu::forget.
  virtual const Program& program() const = 0;
  virtual const LaunchShape& shape() const = 0;

  /// `index` counts blocks in launch order: x fastest, but cluster by cluster. Like `end_block`, this is called on the
  /// SM's host thread, so calls for different SMs may come at once.
  virtual Block& start_block(std::uint64_t index, unsigned sm) = 0;

  /// Every warp has exited and every transfer has completed.
  virtual void end_block(Block& block) = 0;
};

/// A warp that waited for something from outside its SM.
struct Wakeup {
  unsigned sm = 0;
  Block* block = nullptr;
  WarpMask warps = 0;
  bool by_transfer = false;  ///< Data that the timing model has carried have reached an mbarrier.
};

/// What all SMs share. It changes only at the edges of windows, while no SM runs.
class Environment {
 public:
  struct Edge {
    /// Warps whose step had Outcome::Waits for a cluster barrier or for a value that the edge supplies.
    std::span<const Wakeup> wakeups;
    bool needs_attention = false;  ///< A fault, a hang or a child launch: the GPU returns to its caller.
  };

  /// Applies the window's global stores and atomics. Called at each edge while any kernel has a resident block.
  virtual Edge at_edge(Cycle now) = 0;
  /// Right before that, host threads may call this at once for each of `shares`, to take some of its work.
  virtual void apply_stores(unsigned /*share*/, unsigned /*shares*/) {}
  /// From cycle `from`, which is `steady_cycle` of the full clock, a cycle lasts `slowness` of those.
  virtual void set_clock(Cycle /*from*/, double /*steady_cycle*/, double /*slowness*/) {}

 protected:
  ~Environment() = default;
};

}  // namespace warpsight::isa
