#pragma once

#include <optional>
#include <vector>

#include "engine/trace/decoding.h"
#include "engine/trace/recording.h"

// What version 6 says of barriers and mbarriers, in an instruction's immediates and the values of its registers.

namespace warpsight::trace {

/// Each reads the rest of the line, from its first immediate. They throw InputError.
BarrierUse read_barrier_use(Fields& fields, LaneMask lanes, const DecodedLine& decoding);

/// Nothing if the line lacks a value that it needs. Only if `in_spin_loop` does a mere test of a phase wait for it.
std::optional<std::vector<MbarrierUse>> read_mbarrier_uses(Fields& fields, const isa::Access& access,
                                                           const DecodedLine& decoding, bool in_spin_loop);

}  // namespace warpsight::trace
