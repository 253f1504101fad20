// Conditions that PTX spells with branches or guarded moves, and the assembler as plain logic.

#include <algorithm>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// When `block` goes on to `target`, if it ends in a branch with that as one of its two ways.
Arg condition_for(const Block& block, BlockId target) {
  const Node* branch = block.terminator();
  if (!branch || branch->form->opcode != Opcode::Bra || !branch->guard.is_register() ||
      (branch->args[0].index == target) == (block.next == target))
    return {};
  Arg condition = branch->guard;
  condition.negated = condition.negated != (block.next == target);
  return condition;
}

/// Whether `first` leaves the register that `copy` writes with the same value.
bool hands_on_the_same(const Routine& routine, const Block& first, const Node& copy) {
  if (!copy.is(Opcode::Mov, 2) || copy.guarded() || !routine.is_stable(copy.args[1])) return false;
  const auto last = std::find_if(first.nodes.rbegin(), first.nodes.rend(), [&](const Node& node) {
    return std::ranges::any_of(node.args,
                               [&](const Arg& arg) { return arg.is_written() && arg.index == copy.args[0].index; });
  });
  if (last == first.nodes.rend() || !last->is(Opcode::Mov, 2) || last->guarded()) return false;
  const Arg &a = last->args[1], &b = copy.args[1];
  return a.kind == b.kind && a.index == b.index && a.bits == b.bits && a.name == b.name && a.negated == b.negated;
}

/// Whether all of `second` but its branch is cheap, and may run for the lanes that `first` sends past it.
bool may_run_early(const Routine& routine, const Block& first, const Block& second) {
  constexpr unsigned most_instructions = 6;
  unsigned count = 0;
  return std::all_of(second.nodes.begin(), second.nodes.end() - 1, [&](const Node& node) {
    if (!node.is_pure() || node.args.empty() || !node.args[0].is_written()) return false;
    if (!routine.is_stable(node.args[0])) return hands_on_the_same(routine, first, node);
    return ++count <= most_instructions &&
           among(node.form->opcode, {Opcode::Add, Opcode::Sub, Opcode::Setp, Opcode::And, Opcode::Or, Opcode::Xor,
                                     Opcode::Not, Opcode::Shl, Opcode::Shr, Opcode::Mov});
  });
}

}  // namespace

void choose_constants(Routine& routine) {
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      if (node.is(Opcode::Mov, 2) && node.guard.is_register() && node.form->is_integer() && node.form->bits == 32 &&
          node.args[0].is_register() && node.args[0].width == 32 && node.args[1].is_immediate())
        node = routine.make("selp.b32", {node.args[0], node.args[1], node.args[0], node.guard}, node.origin);
    }
  }
}

void join_conditions(Routine& routine) {
  const Graph graph{routine};
  std::vector<bool> changed(routine.blocks.size());
  for (const BlockId id : graph.order) {
    if (graph.predecessors[id].size() != 1 || graph.successors[id].size() != 2) continue;
    const BlockId above = graph.predecessors[id][0];
    if (changed[above] || graph.successors[above].size() != 2) continue;
    Block &first = routine.blocks[above], &second = routine.blocks[id];
    const BlockId past = graph.successors[above][graph.successors[above][0] == id ? 1 : 0];
    const Arg early = condition_for(first, past), late = condition_for(second, past);
    if (!early.is_register() || !late.is_register() || !routine.is_stable(early) || graph.is_header(past) ||
        !may_run_early(routine, first, second))
      continue;
    Node& branch = second.nodes.back();
    if (second.next == past) std::swap(second.next, branch.args[0].index);
    branch.guard = routine.add_register(1);
    second.append(routine.make("or.pred", {branch.guard, early, late}, branch.origin));
    second.joins_conditions = true;
    first.nodes.pop_back();
    first.next = id;
    changed[id] = changed[above] = true;
  }
  tidy(routine);
}

}  // namespace warpsight::lower
