#include <algorithm>
#include <set>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// One side of a branch, as a candidate for guards.
struct Arm {
  BlockId block = absent;
  unsigned instructions = 0;
  bool possible = true;
  bool waits = false;  ///< Perhaps for the other side, which must then be able to run meanwhile.
  bool stores = false;
  std::vector<Arg> global_loads;  ///< Their addresses. Guards let them start early.
};

/// Arrivals at an `mbarrier`, tests of one, and asynchronous copies.
bool is_asynchronous(const Form& form) { return form.opcode == Opcode::Mbarrier || form.opcode == Opcode::Cp; }

Arm examine(const Routine& routine, BlockId id, const Arg& condition) {
  Arm arm{id};
  for (const Node& node : routine.blocks[id].nodes) {
    const Form& form = *node.form;
    if (form.opcode == Opcode::Undefined) continue;
    ++arm.instructions;
    const bool is_plain_access = form.opcode == Opcode::Ld || form.opcode == Opcode::St || form.opcode == Opcode::Red ||
                                 form.opcode == Opcode::Atom;
    const bool may_have_guard = is_asynchronous(form) || (form.opcode == Opcode::Delay && !node.args.empty());
    arm.possible &= (!node.guarded() || may_have_guard) && node.machine != "BSSY" &&
                    (is_plain_access || is_asynchronous(form) || form.effect == Effect::None ||
                     form.effect == Effect::Load || form.effect == Effect::Carry);
    arm.waits |= form.has_any({Modifier::TryWait, Modifier::WaitGroup, Modifier::WaitAll});
    arm.possible &= std::ranges::none_of(
        node.args, [&](const Arg& arg) { return arg.is_written() && arg.index == condition.index; });
    if (form.effect == Effect::Load && form.space == isa::Space::Global)
      arm.global_loads.push_back(node.address() ? *node.address() : Arg{});
    arm.stores |= form.effect == Effect::Store;
  }
  return arm;
}

/// By register, the last loop in which it is written.
std::vector<BlockId> find_writing_loops(const Routine& routine, const Graph& graph) {
  std::vector<BlockId> loops(routine.registers.size(), absent);
  for (const BlockId id : graph.order) {
    for (const Node& node : routine.blocks[id].nodes) {
      for (const Arg& arg : node.args) {
        if (arg.is_written() && graph.loop[id] != absent) loops[arg.index] = graph.loop[id];
      }
    }
  }
  return loops;
}

/// `streams` says that it loads from another place in each trip of a loop.
bool is_short(const Arm& arm, bool has_other_side, bool may_split, bool streams) {
  if (arm.waits && has_other_side) return false;
  if (!arm.global_loads.empty() && (!arm.stores || streams)) return arm.instructions <= (has_other_side ? 16 : 20);
  return arm.instructions <= (may_split && !has_other_side ? 8 : has_other_side ? 7 : 6);
}

}  // namespace

void predicate_branches(Routine& routine) {
  const Graph graph{routine};
  const Liveness liveness{routine, graph};
  const Divergence divergence{routine, graph, liveness};
  const std::vector<BlockId> writing_loops = find_writing_loops(routine, graph);
  const auto leads_to = [&](BlockId id) {
    const Block& block = routine.blocks[id];
    return graph.predecessors[id].size() == 1 && !block.terminator() ? block.next : absent;
  };
  for (const BlockId id : graph.order) {
    Block& block = routine.blocks[id];
    const Node* branch = block.terminator();
    if (!branch || branch->form->opcode != Opcode::Bra) continue;
    const BlockId taken = branch->args[0].index, other = block.next;
    const BlockId join = leads_to(other) == taken             ? taken
                         : leads_to(taken) == other           ? other
                         : leads_to(taken) == leads_to(other) ? leads_to(taken)
                                                              : absent;
    if (join == absent) continue;
    const Arg condition = branch->guard;
    std::vector<Arm> arms;
    for (const BlockId side : {other, taken}) {
      if (side != join) arms.push_back(examine(routine, side, condition));
    }
    if (!std::ranges::all_of(arms, [&](const Arm& arm) {
          const bool streams = graph.loop[id] != absent && !block.joins_conditions &&
                               std::ranges::any_of(arm.global_loads, [&](const Arg& address) {
                                 return address.is_register() && writing_loops[address.index] == graph.loop[id];
                               });
          return arm.possible && is_short(arm, arms.size() == 2, divergence.splits[id], streams);
        })) {
      continue;
    }
    block.nodes.pop_back();
    std::set<Reg> written;
    for (const Arm& arm : arms) {
      for (Node& node : routine.blocks[arm.block].nodes) {
        if (node.form->opcode == Opcode::Undefined) {
          // The other side's lanes may need the register.
          if (liveness.live_out(id, node.args[0].index) || !written.insert(node.args[0].index).second) continue;
        } else if (node.form->opcode != Opcode::Delay || (!node.args.empty() && !node.guarded())) {
          Arg guard = condition;
          guard.negated = condition.negated != (arm.block == other);
          for (Arg& arg : node.args) {
            if (arg.is_written())
              arg.fresh = !liveness.live_out(id, arg.index) && written.insert(arg.index).second && !node.guarded();
          }
          if (node.guarded()) {
            const Arg both = routine.add_register(1, false);
            block.nodes.push_back(routine.make("and.pred", {both, guard, node.guard}, node.origin));
            block.nodes.back().machine = "PLOP3";
            guard = both;
          }
          node.guard = guard;
        }
        block.nodes.push_back(std::move(node));
      }
      routine.blocks[arm.block].nodes.clear();
    }
    block.next = join;
  }
  tidy(routine);
}

}  // namespace warpsight::lower
