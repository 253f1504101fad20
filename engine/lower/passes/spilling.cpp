// A spilled register is stored after each write and loaded before each read. Those that relieve the most crowded
// points for the fewest accesses go first.

#include <algorithm>
#include <map>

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

std::vector<bool> choose_spills(const Routine& routine, unsigned budget) {
  const Graph graph{routine};
  const Liveness liveness{routine, graph};
  std::vector<bool> spilled(routine.registers.size());
  if (peak_pressure(routine, liveness) <= budget) return {};
  const std::vector<std::uint64_t> costs = access_costs(routine, graph);
  std::vector<std::uint64_t> crowded_points(routine.registers.size());
  const auto at_crowded_points = [&](auto visit) {
    LiveSet live{routine};
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      live.reset(liveness.out[id]);
      for (auto node = routine.blocks[id].nodes.rbegin(); node != routine.blocks[id].nodes.rend(); ++node) {
        if (live.pressure() > budget) visit(live.members());
        live.step_back(*node);
      }
    }
  };
  at_crowded_points([&](const std::vector<Reg>& live) {
    for (const Reg reg : live) ++crowded_points[reg];
  });
  at_crowded_points([&](std::vector<Reg> live) {
    std::erase_if(live, [&](Reg reg) { return spilled[reg] || general_registers(routine.registers[reg]) == 0; });
    unsigned pressure = 0;
    for (const Reg reg : live) pressure += general_registers(routine.registers[reg]);
    if (pressure <= budget) return;
    std::ranges::sort(live, {}, [&](Reg reg) {
      return std::pair{static_cast<double>(costs[reg]) / static_cast<double>(crowded_points[reg]), reg};
    });
    for (auto reg = live.begin(); pressure > budget; ++reg) {
      spilled[*reg] = true;
      pressure -= general_registers(routine.registers[*reg]);
    }
  });
  return spilled;
}

}  // namespace

void spill_registers(Routine& routine, unsigned register_limit) {
  // If the real assembler stayed under the limit, it did not spill.
  constexpr unsigned granule = 8;
  if (routine.tables->options.registers.value_or(register_limit) + granule <= register_limit) return;
  const std::vector<bool> spilled = choose_spills(routine, register_limit);
  if (spilled.empty()) return;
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
