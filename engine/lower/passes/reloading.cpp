// A loop whose loads want every register loads its parameters anew in each trip, instead of keeping them.

#include <algorithm>
#include <utility>

#include "engine/lower/analysis/dependences.h"
#include "engine/lower/analysis/liveness.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// Where a register is named. A stretch is a run of nodes that the scheduler may reorder.
struct Mentions {
  Node* writer = nullptr;
  unsigned writes = 0;
  BlockId block = absent;
  std::uint32_t stretch = absent;
  bool in_one_stretch = true;  ///< Its reads.
};

std::vector<Mentions> find_mentions(Routine& routine) {
  std::vector<Mentions> all(routine.registers.size());
  std::uint32_t stretch = 0;
  for (BlockId id = 0; id < routine.blocks.size(); ++id, ++stretch) {
    for (Node& node : routine.blocks[id].nodes) {
      node.each_arg([&](const Arg& arg) {
        if (!arg.is_register()) return;
        Mentions& mentions = all[arg.index];
        if (arg.written) {
          mentions.writer = &node;
          ++mentions.writes;
          return;
        }
        mentions.in_one_stretch &= mentions.stretch == absent || mentions.stretch == stretch;
        mentions.stretch = stretch;
        mentions.block = id;
      });
      if (is_scheduling_fence(node) || node.form->is_barrier()) ++stretch;
    }
  }
  return all;
}

/// The registers that a block would need to have all its loads in flight at once.
unsigned appetite(const Routine& routine, const Block& block, const std::vector<Reg>& live) {
  unsigned registers = 0;
  for (const Reg reg : live) registers += general_registers(routine.registers[reg]);
  for (const Node& node : block.nodes) {
    for (const Arg& arg : node.args) {
      if (node.form->effect == Effect::Load && arg.is_written())
        registers += general_registers(routine.registers[arg.index]);
    }
  }
  return registers;
}

bool loads_parameter(const Node& node) {
  return node.machine.starts_with("LDC") && node.is(Opcode::Mov, 2) && node.absorbed.empty() && !node.guarded() &&
         node.args[1].kind == Arg::Kind::Parameter;
}

}  // namespace

void reload_in_crowded_loops(Routine& routine, unsigned register_limit) {
  const Graph graph{routine};
  const Liveness liveness{routine, graph};
  const std::vector<unsigned> budgets = register_budgets(routine, graph, liveness, register_limit);
  const std::vector<Mentions> mentions = find_mentions(routine);
  std::vector<std::pair<BlockId, Reg>> chosen;
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    const bool is_whole_loop = std::ranges::count(graph.successors[id], id) != 0;
    if (!is_whole_loop || appetite(routine, routine.blocks[id], liveness.in[id]) <= budgets[id]) continue;
    for (const Reg reg : liveness.in[id]) {
      const Mentions& of = mentions[reg];
      if (of.writes == 1 && of.block == id && of.in_one_stretch && loads_parameter(*of.writer))
        chosen.emplace_back(id, reg);
    }
  }
  std::vector<Node> loads;
  loads.reserve(chosen.size());
  for (const auto& [id, reg] : chosen) loads.push_back(std::exchange(*mentions[reg].writer, {}));
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    std::vector<Node>& nodes = routine.blocks[chosen[at].first].nodes;
    nodes.insert(nodes.begin(), std::move(loads[at]));
  }
  routine.sweep();
}

}  // namespace warpsight::lower
