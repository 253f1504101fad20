#include "engine/lower/analysis/divergence.h"
#include "engine/lower/back/back.h"

namespace warpsight::lower {

namespace {

bool only_computes(const Block& block) {
  return std::ranges::all_of(block.nodes, [](const Node& node) { return node.form->effect == Effect::None; });
}

/// The lanes of a warp leave a loop round `mbarrier.try_wait` together.
bool only_awaits_phase(const Block& block, BlockId id) {
  const auto awaits = [](const Node& node) { return node.form->has_any({Modifier::TryWait, Modifier::TestWait}); };
  return std::ranges::count(block.successors(), id) != 0 && std::ranges::any_of(block.nodes, awaits);
}

}  // namespace

void mark_reconvergence(Routine& routine) {
  add_preheaders(routine);
  const Graph graph{routine};
  const Divergence divergence{routine, graph, Liveness{routine, graph}};
  const auto marker = [&](std::string_view opcode, const Block& block) {
    return routine.make_delay(opcode, block.nodes.empty() ? block.jump_origin : block.nodes.back().origin);
  };
  std::vector<bool> marked(routine.blocks.size());
  for (const BlockId id : graph.order) {
    BlockId join = divergence.joins[id];
    // A few moves on the way to an outer join are not worth a join of their own.
    if (join != absent && !marked[join]) {
      const Block& first = routine.blocks[join];
      if (first.nodes.size() <= 2 && only_computes(first) && marked[first.next]) join = first.next;
    }
    routine.blocks[id].join = join;
    if (join == absent || !divergence.splits[id] || marked[join] || only_awaits_phase(routine.blocks[id], id)) continue;
    std::vector<Node>& meeting = routine.blocks[join].nodes;
    if (meeting.size() == 1 && meeting[0].form->opcode == Opcode::Exit && !meeting[0].guarded()) continue;
    marked[join] = true;
    meeting.insert(meeting.begin(), marker("BSYNC", routine.blocks[id]));
    BlockId start = id;
    while (!graph.in_loop(join, graph.loop[start])) start = graph.dominator[graph.loop[start]];
    routine.blocks[start].append(marker("BSSY", routine.blocks[start]));
  }
}

}  // namespace warpsight::lower
