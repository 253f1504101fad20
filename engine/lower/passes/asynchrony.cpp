// What the assembler puts round the instructions that go on working after they have issued.

#include <algorithm>
#include <set>
#include <utility>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool is_product_control(const Node& node, Modifier action) {
  return node.form->opcode == Opcode::Wgmma && node.form->has(action);
}

/// By block, the sums that some `wgmma` may still be adding to at its end.
std::vector<std::set<Reg>> find_open_sums(const Routine& routine, const Graph& graph) {
  std::vector<std::set<Reg>> open(routine.blocks.size());
  for (const BlockId id : graph.order) {
    for (const BlockId before : graph.predecessors[id]) {
      if (before != id) open[id].insert(open[before].begin(), open[before].end());
    }
    for (const Node& node : routine.blocks[id].nodes) {
      if (is_product_control(node, Modifier::WaitGroup) && !node.args.empty() && node.args[0].bits == 0)
        open[id].clear();
      for (const Arg& arg : node.args) {
        if (node.form->accumulates && arg.is_written()) open[id].insert(arg.index);
      }
    }
  }
  return open;
}

/// Whether a path that sets the sums by moves meets one on which they are still being added to. That happens where a
/// loop of products may be skipped, and the wait for its last ones comes after the paths have met. A path that has
/// itself waited for those products, as at the end of a tile, does no harm.
bool mixes_open_sums(const Routine& routine) {
  const Graph graph{routine};
  const std::vector<std::set<Reg>> open = find_open_sums(routine, graph);
  for (const BlockId id : graph.order) {
    const Block& block = routine.blocks[id];
    if (block.next == absent || !open[id].empty() || graph.dominates(id, block.next)) continue;
    for (const BlockId other : graph.predecessors[block.next]) {
      if (graph.dominates(other, id)) continue;
      if (std::ranges::any_of(block.nodes, [&](const Node& node) {
            return node.is(Opcode::Mov, 2) && node.args[0].is_written() && open[other].contains(node.args[0].index);
          }))
        return true;
    }
  }
  return false;
}

bool moves_bulk_data(const Node& node) {
  return node.form->opcode == Opcode::Cp && node.form->has(Modifier::Bulk) && node.address() != nullptr;
}

bool reads_result_of(const Node& reader, const Node& writer) {
  return std::ranges::any_of(reader.args, [&](const Arg& source) {
    return source.is_read() && std::ranges::any_of(writer.args, [&](const Arg& result) {
             return result.is_written() && result.index == source.index;
           });
  });
}

}  // namespace

void serialize_products(Routine& routine) {
  if (!routine.has(Opcode::Wgmma) || !mixes_open_sums(routine)) return;
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    for (Node& node : block.nodes) {
      const std::uint32_t origin = node.origin;
      if (node.form->opcode != Opcode::Wgmma) {
        nodes.push_back(std::move(node));
      } else if (node.form->accumulates) {
        nodes.push_back(routine.make("wgmma.fence.sync.aligned", {}, origin));
        nodes.push_back(node);
        nodes.push_back(routine.make("wgmma.commit_group.sync.aligned", {}, origin));
        nodes.push_back(routine.make("wgmma.wait_group.sync.aligned", {immediate(0)}, origin));
        for (auto added = nodes.end() - 4; added != nodes.end(); ++added) added->guard = node.guard;
      }
    }
    block.nodes = std::move(nodes);
  }
}

void surround_bulk_copies(Routine& routine) {
  const bool elects = routine.has(Opcode::Elect);
  for (Block& block : routine.blocks) {
    if (std::ranges::none_of(block.nodes, moves_bulk_data)) continue;
    std::vector<Node> nodes;
    for (Node& node : block.nodes) {
      if (!moves_bulk_data(node)) {
        nodes.push_back(std::move(node));
        continue;
      }
      const std::uint32_t origin = node.origin;
      const auto add = [&](std::string_view machine, std::vector<Arg> sources) {
        const Arg result = routine.add_register(1, false);
        sources.insert(sources.begin(), result);
        nodes.push_back(routine.make_delay(machine, origin, std::move(sources)));
        return result;
      };
      // Its operands lie in a row of uniform registers, into which two or so have to be moved.
      node.await(add("UMOV", {}));
      node.await(add("UMOV", {}));
      if (node.guarded() && node.guard.is_register() && !routine.registers[node.guard.index].uniform) {
        node.await(add("VOTEU", {routine.read(node.guard.index)}));
        node.await(add("VOTEU", {routine.read(node.guard.index)}));
      }
      // Unless `elect` shows that one lane runs it, a loop gives each lane its turn.
      const Arg lane = elects ? Arg{} : add("ELECT", {add("PLOP3", {})});
      nodes.push_back(std::move(node));
      if (elects) continue;
      const Arg more = add("PLOP3", {add("PLOP3", {lane})});
      nodes.push_back(routine.make_delay("BRA", origin));
      nodes.back().guard = more;
    }
    block.nodes = std::move(nodes);
  }
}

void pad_hazards(Routine& routine) {
  if (!routine.has(Opcode::Cp) && !routine.has(Opcode::Mma)) return;
  // An instruction can hold up the next for 15 cycles, which is less than an `mma` takes.
  constexpr std::size_t too_close = 4;
  bool has_read_shared = true;
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    std::size_t product = absent;
    for (Node& node : block.nodes) {
      // Three loads that no lane carries out keep a copy from overtaking earlier reads of its target.
      const bool copies = node.machine == "LDGSTS";
      if (copies && std::exchange(has_read_shared, false))
        nodes.insert(nodes.end(), 3, routine.make_delay("NOP", node.origin));
      has_read_shared |= node.form->is_barrier() || node.unit() == "LDS" || node.unit() == "LDSM";
      if (product != absent && nodes.size() - product <= too_close && reads_result_of(node, nodes[product])) {
        nodes.push_back(routine.make_delay("NOP", node.origin));
        product = absent;
      }
      if (node.unit() == "HMMA") product = nodes.size();
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }
}

}  // namespace warpsight::lower
