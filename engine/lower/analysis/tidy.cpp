#include <algorithm>
#include <numeric>

#include "engine/lower/analysis/graph.h"

namespace warpsight::lower {
namespace {

constexpr std::uint64_t rank_spacing = 16;

template <class Visit>
void each_target(Block& block, Visit visit) {
  if (block.next != absent) visit(block.next);
  if (Node* last = block.terminator()) {
    for (Arg& arg : last->args) {
      if (arg.kind == Arg::Kind::Block) visit(arg.index);
    }
  }
}

void skip_empty_blocks(std::vector<Block>& blocks) {
  std::vector<BlockId> finally(blocks.size(), absent), passed;
  for (BlockId start = 0; start < blocks.size(); ++start) {
    BlockId at = start;
    for (; finally[at] == absent && blocks[at].nodes.empty() && blocks[at].next != absent; at = blocks[at].next) {
      finally[at] = at;  // A cycle of empty blocks ends here.
      passed.push_back(at);
    }
    if (finally[at] == absent) finally[at] = at;
    for (const BlockId empty : passed) finally[empty] = finally[at];
    passed.clear();
  }
  for (Block& block : blocks) each_target(block, [&](BlockId& target) { target = finally[target]; });
}

void simplify_branch(Block& block, const std::vector<Block>& blocks) {
  const auto exit_at = [&](BlockId id) -> const Node* {
    const std::vector<Node>& nodes = blocks[id].nodes;
    return nodes.size() == 1 && nodes[0].form->opcode == Opcode::Exit && !nodes[0].guarded() ? nodes.data() : nullptr;
  };
  Node* last = block.terminator();
  if (last && last->form->opcode == Opcode::Bra) {
    const BlockId target = last->args[0].index;
    if (target == block.next) {
      block.nodes.pop_back();
    } else if (exit_at(target) || (exit_at(block.next) && blocks[target].rank > block.rank)) {
      if (!exit_at(target)) last->guard.negated = !last->guard.negated;
      last->form = exit_at(exit_at(target) ? target : block.next)->form;
      last->args.clear();
      if (!exit_at(target)) block.next = target;
    }
  }
  if (!block.terminator() && block.next != absent && exit_at(block.next)) {
    block.nodes.push_back(*exit_at(block.next));
    block.next = absent;
  }
}

std::vector<BlockId> reachable_blocks(const Routine& routine, Edges& successors) {
  for (const Block& block : routine.blocks) successors.push_back(block.successors());
  std::vector<bool> seen(successors.size());
  return reverse_postorder(successors, 0, seen);
}

void renumber(Routine& routine, std::vector<BlockId> kept) {
  std::stable_sort(kept.begin() + 1, kept.end(),
                   [&](BlockId a, BlockId b) { return routine.blocks[a].rank < routine.blocks[b].rank; });
  std::vector<BlockId> numbers(routine.blocks.size());
  for (BlockId at = 0; at < kept.size(); ++at) numbers[kept[at]] = at;
  std::vector<Block> blocks;
  blocks.reserve(kept.size());
  for (const BlockId old : kept) {
    Block& block = blocks.emplace_back(std::move(routine.blocks[old]));
    block.rank = blocks.size() * rank_spacing;
    each_target(block, [&](BlockId& target) { target = numbers[target]; });
  }
  routine.blocks = std::move(blocks);
}

void renumber_all(Routine& routine) {
  std::vector<BlockId> all(routine.blocks.size());
  std::iota(all.begin(), all.end(), 0);
  renumber(routine, std::move(all));
}

}  // namespace

void tidy(Routine& routine) {
  routine.sweep();
  std::vector<Block>& blocks = routine.blocks;
  skip_empty_blocks(blocks);
  for (Block& block : blocks) simplify_branch(block, blocks);

  Edges successors;
  const std::vector<BlockId> order = reachable_blocks(routine, successors);
  std::vector<std::uint32_t> entries(blocks.size());
  for (const BlockId id : order) {
    for (const BlockId next : successors[id]) ++entries[next];
  }
  std::vector<BlockId> kept;
  for (const BlockId id : order) {
    if (id != 0 && entries[id] == 0) continue;
    kept.push_back(id);
    Block& block = blocks[id];
    while (!block.terminator() && block.next != absent && entries[block.next] == 1) {
      Block& next = blocks[block.next];
      entries[block.next] = 0;
      block.nodes.insert(block.nodes.end(), std::make_move_iterator(next.nodes.begin()),
                         std::make_move_iterator(next.nodes.end()));
      block.no_unroll |= next.no_unroll;
      block.joins_conditions = next.joins_conditions;
      block.jump_origin = next.jump_origin;
      block.next = next.next;
    }
  }
  renumber(routine, std::move(kept));
}

void add_preheaders(Routine& routine) {
  const Graph graph{routine};
  const auto count = static_cast<BlockId>(routine.blocks.size());
  std::vector<BlockId> first_block(count, absent);
  for (BlockId id = 0; id < count; ++id) {
    for (BlockId loop = graph.loop[id]; loop != absent && first_block[loop] == absent; loop = graph.outer_loop[loop]) {
      first_block[loop] = id;
    }
  }
  for (const BlockId header : graph.order) {
    if (!graph.is_header(header)) continue;
    std::vector<BlockId> entries = graph.predecessors[header];
    std::erase_if(entries, [&](BlockId from) { return graph.dominates(header, from); });
    if (entries.size() == 1 && !routine.blocks[entries[0]].terminator()) continue;
    for (const BlockId from : entries)
      routine.blocks[from].retarget(header, static_cast<BlockId>(routine.blocks.size()));
    routine.blocks.push_back({.next = header,
                              .jump_origin = routine.blocks[entries[0]].jump_origin,
                              .rank = routine.blocks[first_block[header]].rank - 1});
  }
  renumber_all(routine);
}

void add_loop_exits(Routine& routine) {
  const Graph graph{routine};
  for (const BlockId id : graph.order) {
    const BlockId next = routine.blocks[id].next;
    if (next == absent || graph.in_loop(next, graph.loop[id]) || graph.predecessors[next].size() < 2) continue;
    routine.blocks[id].next = static_cast<BlockId>(routine.blocks.size());
    routine.blocks.push_back(
        {.next = next, .jump_origin = routine.blocks[id].jump_origin, .rank = routine.blocks[id].rank + 1});
  }
  renumber_all(routine);
}

}  // namespace warpsight::lower
