#pragma once

#include "engine/lower/ir/ir.h"

// The passes that imitate the real assembler, in the order in which they first run. Each takes and leaves blocks that
// are all reachable and have no removed nodes. Their thresholds come from the disassembly of ptxas 13.0 for sm_90.

namespace warpsight::lower {

/// Makes each `wgmma` wait for the one before, where the assembler cannot tell that their sums are left alone.
void serialize_products(Routine& routine);
/// Turns a guarded move of a constant into a choice, whose result can be a stable value.
void choose_constants(Routine& routine);
/// Gives each value a stable register of its own, and propagates copies. The passes down to `coalesce_copies` need it.
void make_values_stable(Routine& routine);
/// Also turns an atomic whose result is unused into a reduction.
void remove_dead_code(Routine& routine);
/// Makes an `fma` of a `mul` and an `add` that name no rounding. It changes results, so it always runs.
void contract_products(Routine& routine);
/// Folds constants, moves offsets into addresses, and computes no value twice.
void simplify(Routine& routine);
/// Makes one branch of two that lead to the same place, if little lies between them.
void join_conditions(Routine& routine);
/// Splits off the work that needs only a divisor or the size of a copy, so that it can be shared and hoisted.
void split_preparations(Routine& routine);
void hoist_invariants(Routine& routine);
/// Unrolls small counted loops. Returns whether it did, and so left values that are not stable.
bool unroll_loops(Routine& routine);
/// Has one lane do an integer atomic whose address the warp shares. Returns whether it did, like `unroll_loops`.
bool aggregate_atomics(Routine& routine);
/// Joins neighbouring accesses to shared, local or constant memory into vector accesses, where their alignment can be
/// proved.
void merge_accesses(Routine& routine);
/// Makes one node of the operations that one machine instruction does.
void fuse_instructions(Routine& routine);
/// Loads the constants that an instruction has no room for, and moves each load of a constant or parameter to its use.
void place_constants(Routine& routine);
/// Gives one register to both sides of a copy wherever they never hold different values at once.
void coalesce_copies(Routine& routine);
/// Charges nothing for the half of a 64-bit integer that is unused or zero. Shared, local and constant addresses have
/// 32 bits.
void narrow_integers(Routine& routine);

// These come after instructions have been selected.

/// Replaces a branch round a few instructions by guards on them.
void predicate_branches(Routine& routine);
/// Moves integer work that is the same for a whole warp to the uniform datapath.
void use_uniform_datapath(Routine& routine);
/// Adds what a bulk copy needs round it, since one instruction serves the whole warp.
void surround_bulk_copies(Routine& routine);
/// Moves the loads of parameters into the loops that are short of registers.
void reload_in_crowded_loops(Routine& routine, unsigned register_limit);
/// Orders each block so that loads start early, within the registers that the kernel may use.
void schedule_instructions(Routine& routine, unsigned register_limit);
/// Orders each block so that few values are live at once.
void schedule_for_few_registers(Routine& routine);
/// Keeps values in local memory until the rest fit in `register_limit`, or in what `setmaxnreg` has granted.
void spill_registers(Routine& routine, unsigned register_limit);
/// Clears registers in pairs, and shares moves, additions and shifts between the two integer pipes.
void balance_pipes(Routine& routine);
/// Adds the instructions that do nothing, which the assembler puts before `cp.async` and after `mma`.
void pad_hazards(Routine& routine);

}  // namespace warpsight::lower
