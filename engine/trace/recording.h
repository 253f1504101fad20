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
};

enum class StepPayload : std::uint8_t { None, Access, BulkRead, BulkWrite, Barrier, Arrival };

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

void put_ranges(Spool& spool, const std::vector<isa::BulkRange>& ranges);
void get_ranges(SpoolReader& reader, std::vector<isa::BulkRange>& ranges);

}  // namespace warpsight::trace
