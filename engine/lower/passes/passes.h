#pragma once

#include "engine/lower/ir/ir.h"

// The passes that imitate the real assembler, in the order in which they first run. Each takes and leaves blocks that
// are all reachable and have no removed nodes.

namespace warpsight::lower {

/// Gives each value a stable register of its own, and propagates copies. The passes down to `coalesce_copies` rely on
/// it.
void make_values_stable(Routine& routine);
/// Also turns an atomic whose result is unused into a reduction.
void remove_dead_code(Routine& routine);
/// Makes an `fma` of a `mul` and an `add` that name no rounding. It changes results, so it always runs.
void contract_products(Routine& routine);

/// Gives one register to both sides of a copy wherever they never hold different values at once.
void coalesce_copies(Routine& routine);

}  // namespace warpsight::lower
