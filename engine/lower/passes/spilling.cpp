// A spilled register is stored after each write and loaded before each read. Those that relieve the most crowded
// points for the fewest accesses go first. What is cheap to work out again is not stored.

#include <algorithm>
#include <map>
#include <set>

#include "engine/lower/analysis/liveness.h"
#include "engine/lower/back/back.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// Accesses to each register, those in a loop counting eightfold.
std::vector<std::uint64_t> access_costs(const Routine& routine, const Graph& graph) {
  std::vector<std::uint64_t> costs(routine.registers.size());
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    for (const Node& node : routine.blocks[id].nodes) {
      node.each_arg([&](const Arg& arg) {
        if (arg.is_register()) costs[arg.index] += std::uint64_t{1} << 3 * std::min(graph.depth[id], 8U);
      });
    }
  }
  return costs;
}

/// The registers that a few integer instructions work out from constants, parameters and the thread's index.
std::vector<bool> find_recomputable(const Routine& routine, const Graph& graph) {
  constexpr unsigned most = 12;
  std::vector<unsigned> writes(routine.registers.size()), depths(routine.registers.size(), absent);
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      for (const Arg& arg : node.args) {
        if (arg.is_written()) ++writes[arg.index];
      }
    }
  }
  for (const BlockId id : graph.order) {
    for (const Node& node : routine.blocks[id].nodes) {
      const bool is_simple =
          node.form->is_integer() || node.form->type == Type::Pred || node.form->opcode == Opcode::Delay;
      if (!is_simple || !node.is_pure() || node.args.empty() || !node.args[0].is_written()) continue;
      unsigned depth = 0;
      node.each_arg([&](const Arg& arg) { depth = std::max(depth, arg.is_read() ? depths[arg.index] : 0); });
      if (depth < most && writes[node.args[0].index] == 1) depths[node.args[0].index] = depth + 1;
    }
  }
  std::vector<bool> found;
  for (const unsigned depth : depths) found.push_back(depth != absent);
  return found;
}

/// Lets the chosen registers that can be worked out again take no room. Each block that reads one pays an instruction.
void recompute(Routine& routine, const std::vector<bool>& can, std::vector<bool>& chosen) {
  for (Reg reg = 0; reg < chosen.size(); ++reg) {
    routine.registers[reg].recomputed = chosen[reg] && can[reg];
    chosen[reg] = chosen[reg] && !can[reg];
  }
  for (Block& block : routine.blocks) {
    std::set<Reg> at_hand;
    std::vector<Node> nodes;
    for (Node& node : block.nodes) {
      node.each_arg([&](const Arg& arg) {
        if (arg.is_register() && routine.registers[arg.index].recomputed && at_hand.insert(arg.index).second &&
            !arg.written)
          nodes.push_back(routine.make_delay("IADD3", node.origin));
      });
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }
}

/// Empty if everything fits.
std::vector<bool> choose_spills(const Routine& routine, const Graph& graph, const std::vector<unsigned>& limits) {
  const Liveness liveness{routine, graph};
  std::vector<bool> spilled(routine.registers.size());
  if (peak_pressure(routine, liveness) <= std::ranges::min(limits)) return {};
  const std::vector<std::uint64_t> costs = access_costs(routine, graph);
  const std::vector<bool> recomputable = find_recomputable(routine, graph);
  std::vector<std::uint64_t> crowded_points(routine.registers.size());
  const auto at_crowded_points = [&](auto visit) {
    LiveSet live{routine};
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      live.reset(liveness.out[id]);
      for (auto node = routine.blocks[id].nodes.rbegin(); node != routine.blocks[id].nodes.rend(); ++node) {
        if (live.pressure() > limits[id]) visit(live.members(), limits[id]);
        live.step_back(*node);
      }
    }
  };
  at_crowded_points([&](const std::vector<Reg>& live, unsigned) {
    for (const Reg reg : live) ++crowded_points[reg];
  });
  at_crowded_points([&](std::vector<Reg> live, unsigned budget) {
    std::erase_if(live, [&](Reg reg) { return spilled[reg] || general_registers(routine.registers[reg]) == 0; });
    unsigned pressure = 0;
    for (const Reg reg : live) pressure += general_registers(routine.registers[reg]);
    if (pressure <= budget) return;
    std::ranges::sort(live, {}, [&](Reg reg) {
      return std::tuple{!recomputable[reg], static_cast<double>(costs[reg]) / static_cast<double>(crowded_points[reg]),
                        reg};
    });
    for (auto reg = live.begin(); pressure > budget; ++reg) {
      spilled[*reg] = true;
      pressure -= general_registers(routine.registers[*reg]);
    }
  });
  return std::ranges::count(spilled, true) == 0 ? std::vector<bool>{} : spilled;
}

}  // namespace

void spill_registers(Routine& routine, unsigned register_limit) {
  // If the real assembler stayed under the limit, it did not spill.
  constexpr unsigned granule = 8;
  if (routine.tables->options.registers.value_or(register_limit) + granule <= register_limit) return;
  const Graph graph{routine};
  const std::vector<unsigned> limits = granted_registers(routine, graph, register_limit);
  if (choose_spills(routine, graph, limits).empty()) return;
  schedule_for_few_registers(routine);
  std::vector<bool> spilled = choose_spills(routine, graph, limits);
  if (spilled.empty()) return;
  recompute(routine, find_recomputable(routine, graph), spilled);
  std::map<Reg, Arg> slots;
  const auto transfer = [&](bool stores, Reg reg, const Arg& value, std::uint32_t origin) {
    const std::uint32_t bytes = 4 * routine.registers[reg].rows();
    const auto [slot, is_new] = slots.try_emplace(reg);
    if (is_new) slot->second = address_at(routine.add_frame_slot(bytes, bytes));
    const Mnemonic access = Mnemonic{stores ? Opcode::St : Opcode::Ld}
                                .with(Modifier::Local)
                                .with(TypeFamily::Bits, std::max<unsigned>(value.width, 8));
    return stores ? routine.make(access, {slot->second, value}, origin)
                  : routine.make(access, {value, slot->second}, origin);
  };
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    for (Node& node : block.nodes) {
      std::map<Reg, Arg> stand_ins;
      std::vector<Node> stores;
      const auto redirect = [&](Arg& arg) {
        if (!arg.is_register() || arg.index >= spilled.size() || !spilled[arg.index]) return;
        const auto [entry, is_new] = stand_ins.try_emplace(arg.index);
        if (is_new) entry->second = routine.add_register(arg.width, false);
        if (is_new && !(arg.written && node.overwrites(arg)))
          nodes.push_back(transfer(false, arg.index, entry->second, node.origin));
        if (arg.written && node.form->opcode != Opcode::Undefined)
          stores.push_back(transfer(true, arg.index, entry->second, node.origin));
        arg.index = entry->second.index;
      };
      node.each_arg([&](Arg& arg) {
        if (!arg.written) redirect(arg);
      });
      for (Arg& arg : node.args) {
        if (arg.written) redirect(arg);
      }
      nodes.push_back(std::move(node));
      nodes.insert(nodes.end(), stores.begin(), stores.end());
    }
    block.nodes = std::move(nodes);
  }
  select_instructions(routine);
}

}  // namespace warpsight::lower
