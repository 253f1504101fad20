#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/lower/ir/ir.h"

// From optimized functions to a program.

namespace warpsight::lower {

/// The machine instructions that do a node's work, separated by blanks. Each waits for the one before, unless marked:
/// `^` needs only the node's sources, `<` only their low halves, `+` what the one before needed, and `~` nothing.
/// `@` is guarded by the last comparison, and `?` needs only that guard.
/// `=` gives the low half of the result, and `*`, or else the last, gives the result.
std::string machine_recipe(const Node& node, const Tables& tables);

/// Whether `node` adds 1 to shared memory, which the machine does once for all the lanes that name an address.
bool counts_lanes(const Node& node);

/// Gives each node one machine opcode, adding "delay" nodes where its recipe has several. It may run again.
void select_instructions(Routine& routine);

/// What the timing model needs to know of a node, but for its registers.
isa::Instruction describe_for_timing(const Node& node);
/// How many 32-bit registers the card's instruction reads for one of the node's sources.
unsigned words_read(const Node& node, const Arg& source);

/// Makes the first user of a load's result also read those of the loads that share its counter on the card.
void share_counters(std::span<isa::Instruction> block);

/// Sets Block::join, and adds BSSY and BSYNC where lanes may part.
void mark_reconvergence(Routine& routine);

/// Who calls whom.
struct CallGraph {
  explicit CallGraph(const std::vector<Routine>& routines);

  /// Lays out something of which each function needs `sizes`, so that a function's share lies past those of all its
  /// callers, except the ones that it can call back. Returns where each begins.
  std::vector<std::uint32_t> stack_up(const std::vector<std::uint32_t>& sizes, std::uint32_t alignment = 1) const;

  std::vector<std::vector<std::uint32_t>> callees;
  std::vector<std::vector<std::uint32_t>> cycles;  ///< Functions that can call one another; callers come first.
  std::vector<std::uint32_t> cycle_of;
  bool recursive = false;
};

/// Turns Frame addresses into numbers or, with recursion or `alloca`, into offsets from a stack pointer, and saves the
/// registers that a recursive call would overwrite. Sets `local_bytes` and `recursive`.
void build_frames(std::vector<Routine>& routines, const CallGraph& calls, Program& program);

struct RegisterCounts {
  std::uint32_t rows = 0, predicates = 0;
  std::uint32_t pressure = 0;  ///< The most general registers that the machine would need at once.
};

/// Sets RegisterInfo::row, counting from 0.
RegisterCounts allocate_registers(Routine& routine);

/// Allocates registers, and fills in the program's instructions and what they refer to.
void emit_program(std::vector<Routine>& routines, const CallGraph& calls, const ptx::Module& module, Program& program);

/// The most registers that the kernel's directives leave a thread.
unsigned register_limit(const ptx::Function& kernel);

}  // namespace warpsight::lower
