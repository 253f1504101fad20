#pragma once

#include "engine/exec/code/op.h"
#include "engine/exec/memory/tiles.h"

namespace warpsight::exec {

/// A tile is one register of a fragment. Operands: the first of the rows to fill, and the descriptor.
void fetch_tiles(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
