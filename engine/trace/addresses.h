#pragma once

#include <vector>

#include "engine/isa/grid.h"
#include "engine/trace/decoding.h"
#include "engine/trace/header.h"

namespace warpsight::trace {

/// Reads MODE and the addresses of `lanes`, and gives them as the timing model wants them. Throws InputError.
void read_access(Fields& fields, LaneMask lanes, const DecodedLine& decoding, const Header& header,
                 isa::Access& access);

/// Reads what follows the WIDTH of a bulk or tensor copy.
std::vector<isa::BulkRange> read_bulk_ranges(Fields& fields, const DecodedLine& decoding);

}  // namespace warpsight::trace
