#include "engine/lower/analysis/divergence.h"

namespace warpsight::lower {
namespace {

/// The blocks where paths end, the one that most of the work leads to first; then the rest, for endless loops.
std::vector<BlockId> ends_by_importance(const Routine& routine, const Graph& graph) {
  std::vector<std::uint64_t> work(routine.blocks.size());
  std::vector<BlockId> ends;
  for (const BlockId id : graph.order) {
    for (const BlockId before : graph.predecessors[id]) work[id] = std::max(work[id], work[before]);
    work[id] += routine.blocks[id].nodes.size() + 1;
    if (graph.successors[id].empty()) ends.push_back(id);
  }
  for (const BlockId id : ends) {
    const Node* last = routine.blocks[id].terminator();
    if (last && last->form->opcode == Opcode::Trap) work[id] = 0;
    if (last && last->form->opcode == Opcode::Ret) work[id] = ~std::uint64_t{0};
  }
  std::ranges::stable_sort(ends, [&](BlockId a, BlockId b) { return work[a] > work[b]; });
  ends.insert(ends.end(), graph.order.rbegin(), graph.order.rend());
  return ends;
}

bool gives_uniform_result(const Node& node) {
  const Form& form = *node.form;
  if (form.opcode == Opcode::Vote || form.opcode == Opcode::Redux || form.opcode == Opcode::Activemask) return true;
  if (form.is_barrier() || node.machine == "R2UR") return true;
  if (form.opcode != Opcode::Shfl || !form.has(Modifier::Idx) || node.args.size() < 5) return false;
  const std::size_t lane = node.args[0].form == Operand::Form::Pair ? 3 : 2;
  return node.args[lane].is_immediate() && node.args[lane + 1].is_immediate() && node.args[lane + 1].bits == 31;
}

bool varies_by_itself(const Node& node, const Tables& tables) {
  const Form& form = *node.form;
  if (form.effect == Effect::Load) {
    return form.opcode != Opcode::Ld || form.space == isa::Space::Local || form.space == isa::Space::Generic;
  }
  if (form.effect != Effect::None && form.opcode != Opcode::Mov) return true;
  bool varies = false;
  node.each_arg([&](const Arg& arg) {
    varies |=
        arg.kind == Arg::Kind::Fixed || (arg.kind == Arg::Kind::Special && !is_uniform_special(tables.names[arg.name]));
  });
  return varies;
}

}  // namespace

bool is_uniform_special(std::string_view name) { return !name.starts_with("%tid") && !name.starts_with("%lane"); }

std::vector<BlockId> find_joins(const Routine& routine, const Graph& graph) {
  const std::size_t count = routine.blocks.size();
  std::vector<BlockId> joins(count, absent), bound_for(count), positions(count, absent);
  std::vector<bool> seen(count);
  for (const BlockId end : ends_by_importance(routine, graph)) {
    const std::vector<BlockId> order = reverse_postorder(graph.predecessors, end, seen);
    if (order.empty()) continue;
    find_dominators(graph.successors, order, joins, positions);
    for (const BlockId id : order) bound_for[id] = end;
  }
  for (BlockId id = 0; id < count; ++id) {
    const auto ways =
        std::ranges::count_if(graph.successors[id], [&](BlockId next) { return bound_for[next] == bound_for[id]; });
    if (ways < 2 || joins[id] == id) joins[id] = absent;
  }
  return joins;
}

Divergence::Divergence(const Routine& routine, const Graph& graph, const Liveness& liveness)
    : joins(find_joins(routine, graph)),
      varying(routine.registers.size()),
      splits(routine.blocks.size()),
      partial(routine.blocks.size()) {
  struct Reader {
    const Node* node;
    BlockId block;
  };
  std::vector<std::vector<Reader>> readers(routine.registers.size());
  std::vector<Reg> work;
  const auto taint = [&](const Node& node, BlockId only_if_live_at = absent) {
    for (const Arg& arg : node.args) {
      if (!arg.is_written() || varying[arg.index]) continue;
      if (only_if_live_at != absent && !liveness.live_in(only_if_live_at, arg.index)) continue;
      varying[arg.index] = true;
      work.push_back(arg.index);
    }
  };
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    for (const Node& node : routine.blocks[id].nodes) {
      if (gives_uniform_result(node)) continue;
      if (varies_by_itself(node, *routine.tables)) taint(node);
      node.each_arg([&](const Arg& arg) {
        if (arg.is_read()) readers[arg.index].push_back({&node, id});
      });
    }
  }

  std::vector<BlockId> covered_until(routine.blocks.size(), absent);
  const auto split = [&](BlockId branch) {
    splits[branch] = true;
    const BlockId join = joins[branch];
    if (join == absent) return;
    bool is_plain_if = std::ranges::count(graph.successors[branch], join) != 0;
    std::vector<BlockId> members;
    for (std::vector<BlockId> region = graph.successors[branch]; !region.empty();) {
      const BlockId id = region.back();
      region.pop_back();
      if (id == join) continue;
      is_plain_if &= graph.loop[id] == graph.loop[join];
      if (covered_until[id] == join) continue;
      covered_until[id] = join;
      members.push_back(id);
      for (const Node& node : routine.blocks[id].nodes) taint(node, join);
      region.insert(region.end(), graph.successors[id].begin(), graph.successors[id].end());
    }
    for (const BlockId id : members) partial[id] = partial[id] || !is_plain_if;
  };
  while (!work.empty()) {
    const Reg reg = work.back();
    work.pop_back();
    for (const Reader& reader : readers[reg]) {
      taint(*reader.node);
      const Form& form = *reader.node->form;
      if (form.effect == Effect::Control && !form.has(Modifier::Uni) && !splits[reader.block]) split(reader.block);
    }
  }
}

bool meets_whole_at_collectives(const Routine& routine, const Graph& graph, const Liveness& liveness) {
  if (!routine.source->is_kernel || routine.has(Opcode::Call)) return false;
  const Divergence divergence{routine, graph, liveness};
  const auto is_collective = [](const Node& node) { return node.form->effect == Effect::Collective; };
  std::vector<BlockId> seen_from(routine.blocks.size(), absent);
  for (BlockId branch = 0; branch < routine.blocks.size(); ++branch) {
    if (!divergence.splits[branch]) continue;
    for (std::vector<BlockId> region = graph.successors[branch]; !region.empty();) {
      const BlockId id = region.back();
      region.pop_back();
      if (id == divergence.joins[branch] || std::exchange(seen_from[id], branch) == branch) continue;
      if (std::ranges::any_of(routine.blocks[id].nodes, is_collective)) return false;
      region.insert(region.end(), graph.successors[id].begin(), graph.successors[id].end());
    }
  }
  return true;
}

}  // namespace warpsight::lower
