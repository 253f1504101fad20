#pragma once

#include "engine/isa/grid.h"
#include "engine/timing/buffer_map.h"

// Where a warp's lanes would point if the program laid its data out ideally. Only the timing model sees these
// addresses.

namespace warpsight::timing {

/// Leaves an access alone unless it is wasteful. Lanes that stride through a buffer get the addresses that its
/// transpose would give them, which keeps the data that a launch touches, and its reuse. Other lanes close up behind
/// the first.
void coalesce_access(isa::Access& access, const BufferMap& buffers);

/// As if the buffer's elements had half their size.
void halve_access(isa::Access& access, const BufferMap& buffers);

/// For shared and constant memory.
void remove_conflicts(isa::Access& access, unsigned banks, bool broadcast);

/// Moves a global access to lines that only this `warp` of this SM uses. Each lane of an atomic gets a word of its own.
void remove_contention(isa::Access& access, unsigned sm, unsigned warp, bool is_atomic);

}  // namespace warpsight::timing
