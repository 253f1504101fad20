#pragma once

#include <vector>

#include "engine/isa/grid.h"
#include "engine/trace/spool.h"

// A launch in the form that is replayed. A kernel file lists one warp after another and the GPU runs them side by side,
// so the file is first turned into this, in which each warp can be read by itself.

namespace warpsight::trace {

struct Recording {
  Spool steps;               ///< For each warp instruction a StepHead, and then what its payload says.
  Spool warps;               ///< For each block, an Extent of `steps` for each of its warps.
  std::uint64_t blocks = 0;  ///< How many the file has. Those that it leaves out have no instructions.
  Dim3 cluster;
  bool lacks_values = false;  ///< Some mbarrier was used, and the tracer left out the values of registers.
};

/// A Bulk step has a TracedCopy, the two at a barrier a BarrierUse, and an Mbarrier an Access and its MbarrierUses.
enum class StepPayload : std::uint8_t { None, Access, Bulk, Barrier, Arrival, Mbarrier, ClusterArrival, ClusterWait };

/// An address in a cluster's shared memory has its block's rank above these bits.
inline constexpr unsigned shared_offset_bits = 24;

struct TracedCopy {
  std::vector<isa::BulkRange> ranges;
  isa::BulkCopy::Route route = isa::BulkCopy::Route::Load;
  std::uint32_t mbarrier = 0;   ///< Its offset, in each block that gets the data.
  std::uint32_t bytes = 0;      ///< That the mbarrier hears of, with those out of bounds.
  std::uint16_t receivers = 0;  ///< As in isa::BulkCopy.
};

struct BarrierUse {
  static constexpr std::uint32_t unnamed = 16;  ///< Before version 6, a trace does not say which barrier is meant.

  std::uint32_t name = unnamed;
  std::uint32_t threads = 0;  ///< 0 for the whole block.
};

/// What some lanes do to one mbarrier.
struct MbarrierUse {
  enum class Kind : std::uint8_t { Initialize, Update, UpdateAfterCopies, WaitForEven, WaitForOdd };
  static constexpr std::uint32_t own_block = 255;

  Kind kind = Kind::Update;
  std::uint32_t rank = own_block;
  std::uint32_t offset = 0;
  std::int64_t arrivals = 0;  ///< That it makes, or that each phase will need.
  std::int64_t bytes = 0;     ///< That it announces; below 0, that have come.
};

struct StepHead {
  std::uint32_t entry = 0;  ///< A TracedCode::Entry's number.
  LaneMask lanes = all_lanes;
  StepPayload payload = StepPayload::None;
};

/// `previous` is the warp's last head, or a fresh one.
void put_head(Spool& spool, const StepHead& head, const StepHead& previous);
StepHead get_head(SpoolReader& reader, const StepHead& previous);

/// At least one lane takes part.
void put_access(Spool& spool, const isa::Access& access);
void get_access(SpoolReader& reader, isa::Access& access);

void put_copy(Spool& spool, const TracedCopy& copy);
void get_copy(SpoolReader& reader, TracedCopy& copy);

void put_barrier_use(Spool& spool, const BarrierUse& use);
BarrierUse get_barrier_use(SpoolReader& reader);

void put_mbarrier_uses(Spool& spool, const std::vector<MbarrierUse>& uses);
void get_mbarrier_uses(SpoolReader& reader, std::vector<MbarrierUse>& uses);

}  // namespace warpsight::trace
