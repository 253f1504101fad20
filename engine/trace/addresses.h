#pragma once

#include "engine/isa/grid.h"
#include "engine/trace/decoding.h"
#include "engine/trace/header.h"
#include "engine/trace/recording.h"

namespace warpsight::trace {

/// Reads MODE and the addresses of `lanes`, and gives them as the timing model wants them. Throws InputError.
void read_access(Fields& fields, LaneMask lanes, const DecodedLine& decoding, const Header& header,
                 isa::Access& access);

/// Reads what follows the WIDTH of a bulk or tensor copy.
TracedCopy read_bulk_copy(Fields& fields, const DecodedLine& decoding);

}  // namespace warpsight::trace
