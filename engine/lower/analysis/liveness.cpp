#include "engine/lower/analysis/liveness.h"

namespace warpsight::lower {

// Each register is followed back from its reads, so the cost is that of the result's size.
Liveness::Liveness(const Routine& routine, const Graph& graph) : in(routine.blocks.size()), out(routine.blocks.size()) {
  struct Mention {
    BlockId block;
    bool overwrites;  ///< If not, the block reads it before any write.
    std::uint32_t earlier;
  };
  std::vector<Mention> mentions;
  std::vector<std::uint32_t> latest(routine.registers.size(), absent);
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    const auto mention = [&](Reg reg, bool overwrites) {
      if (latest[reg] != absent && mentions[latest[reg]].block == id) return;
      mentions.push_back({id, overwrites, latest[reg]});
      latest[reg] = static_cast<std::uint32_t>(mentions.size() - 1);
    };
    for (const Node& node : routine.blocks[id].nodes) {
      node.each_arg([&](const Arg& arg) {
        if (arg.is_read()) mention(arg.index, false);
      });
      for (const Arg& arg : node.args) {
        if (arg.is_written()) mention(arg.index, node.overwrites(arg));
      }
    }
  }

  std::vector<Reg> overwritten(routine.blocks.size(), absent);
  std::vector<BlockId> work;
  for (Reg reg = 0; reg < latest.size(); ++reg) {
    for (std::uint32_t at = latest[reg]; at != absent; at = mentions[at].earlier) {
      if (mentions[at].overwrites) {
        overwritten[mentions[at].block] = reg;
      } else {
        work.push_back(mentions[at].block);
      }
    }
    while (!work.empty()) {
      const BlockId block = work.back();
      work.pop_back();
      if (!in[block].empty() && in[block].back() == reg) continue;
      in[block].push_back(reg);
      for (const BlockId before : graph.predecessors[block]) {
        if (!out[before].empty() && out[before].back() == reg) continue;
        out[before].push_back(reg);
        if (overwritten[before] != reg) work.push_back(before);
      }
    }
  }
}

void LiveSet::reset(const std::vector<Reg>& live) {
  while (!members_.empty()) erase(members_.back());
  for (const Reg reg : live) insert(reg);
}

void LiveSet::step_back(const Node& node) {
  for (const Arg& arg : node.args) {
    if (arg.is_written() && node.overwrites(arg)) erase(arg.index);
  }
  node.each_arg([&](const Arg& arg) {
    if (arg.is_read() || (arg.is_written() && !node.overwrites(arg))) insert(arg.index);
  });
}

void LiveSet::insert(Reg reg) {
  if (reg >= places_.size()) places_.resize(routine_.registers.size(), absent);
  if (places_[reg] != absent) return;
  places_[reg] = static_cast<std::uint32_t>(members_.size());
  members_.push_back(reg);
  pressure_ += general_registers(routine_.registers[reg]);
}

void LiveSet::erase(Reg reg) {
  if (!contains(reg)) return;
  places_[members_.back()] = places_[reg];
  members_[places_[reg]] = members_.back();
  members_.pop_back();
  places_[reg] = absent;
  pressure_ -= general_registers(routine_.registers[reg]);
}

unsigned peak_pressure(const Routine& routine, const Liveness& liveness) {
  unsigned peak = 0;
  LiveSet live{routine};
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    live.reset(liveness.out[id]);
    for (auto node = routine.blocks[id].nodes.rbegin(); node != routine.blocks[id].nodes.rend(); ++node) {
      peak = std::max(peak, live.pressure());
      live.step_back(*node);
    }
  }
  return peak;
}

std::vector<unsigned> granted_registers(const Routine& routine, const Graph& graph, unsigned otherwise) {
  constexpr std::uint64_t least = 24, most = 255;
  std::vector<unsigned> within(routine.blocks.size()), at_end(routine.blocks.size());
  for (const BlockId id : graph.order) {
    unsigned count = id == 0 ? otherwise : 0;
    for (const BlockId before : graph.predecessors[id]) count = std::max(count, at_end[before]);
    within[id] = count;
    for (const Node& node : routine.blocks[id].nodes) {
      if (!node.is(Opcode::Setmaxnreg, 1)) continue;
      count = static_cast<unsigned>(std::clamp(node.args[0].bits, least, most));
      within[id] = std::max(within[id], count);
    }
    at_end[id] = count;
  }
  return within;
}

std::vector<unsigned> register_budgets(const Routine& routine, const Graph& graph, const Liveness& liveness,
                                       unsigned register_limit) {
  // Up to 32 registers cost no occupancy. Past that, the assembler takes little more than the code needs.
  constexpr unsigned free_registers = 32, granule = 8;
  const unsigned needed = peak_pressure(routine, liveness) + reserved_registers;
  const unsigned wanted =
      routine.tables->options.registers.value_or(needed <= free_registers ? needed : round_up(needed + 2, granule));
  std::vector<unsigned> budgets =
      granted_registers(routine, graph, std::min(std::max(wanted, free_registers), register_limit));
  for (unsigned& budget : budgets) budget -= reserved_registers;
  return budgets;
}

}  // namespace warpsight::lower
