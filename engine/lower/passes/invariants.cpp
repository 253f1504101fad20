#include <algorithm>
#include <utility>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {

void hoist_invariants(Routine& routine) {
  add_preheaders(routine);
  const Graph graph{routine};
  std::vector<BlockId> written_in(routine.registers.size(), absent);
  std::vector<bool> has_reciprocal(routine.blocks.size());
  const auto runs_each_trip = [&](BlockId block, BlockId header) {
    return std::ranges::all_of(graph.predecessors[header], [&](BlockId latch) {
      return !graph.dominates(header, latch) || graph.dominates(block, latch);
    });
  };
  const auto is_invariant = [&](const Node& node, BlockId header) {
    bool invariant = true;
    node.each_arg([&](const Arg& arg) {
      invariant &= routine.is_stable(arg) && !(arg.is_read() && graph.in_loop(written_in[arg.index], header));
    });
    return invariant;
  };
  for (const BlockId id : graph.order) {
    const bool worth_it = graph.loop[id] != absent && runs_each_trip(id, graph.loop[id]);
    for (Node& node : routine.blocks[id].nodes) {
      BlockId place = id;
      // Predicates are too few to hold, and of several divisions the assembler prepares only the first.
      const bool is_reciprocal = node.form->opcode == Opcode::Delay;
      const bool has_guards = is_reciprocal && node.machine.find("SETP") != std::string_view::npos;
      if (worth_it && !has_guards && node.is_pure() && node.form->opcode != Opcode::Undefined &&
          node.form->opcode != Opcode::Setp && !(is_reciprocal && has_reciprocal[graph.loop[id]])) {
        while (graph.loop[place] != absent && is_invariant(node, graph.loop[place]) &&
               (place == id || runs_each_trip(place, graph.loop[place]))) {
          place = graph.dominator[graph.loop[place]];
        }
      }
      for (const Arg& arg : node.args) {
        if (arg.is_written()) written_in[arg.index] = place;
      }
      if (place == id) continue;
      if (is_reciprocal) has_reciprocal[graph.loop[id]] = true;
      routine.blocks[place].append(std::exchange(node, {}));
    }
  }
  tidy(routine);
}

}  // namespace warpsight::lower
