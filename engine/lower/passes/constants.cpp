// An instruction has room for one constant. Before sm_90 that may be a parameter; from then on, parameters are loaded.

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/analysis/values.h"
#include "engine/lower/back/back.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

constexpr unsigned hopper = 90;

/// Whether `arg`, a constant source of `node`, has to be in a register. `taken` says whether the node has its one.
bool needs_register(const Node& node, const Arg& arg, bool& taken) {
  const Form& form = *node.form;
  if (arg.kind == Arg::Kind::Symbol) return arg.is_address() && form.space == isa::Space::Global;
  if (!arg.is_immediate() || arg.bits == 0 || arg.width == 1 || arg.name != 0 || arg.is_address()) return false;
  if (among(form.opcode, {Opcode::St, Opcode::Red})) return arg.operand == 1 && !counts_lanes(node);
  if (form.opcode == Opcode::Atom) return arg.operand == 2 || (arg.operand == 3 && form.has(Modifier::Cas));
  if (form.opcode == Opcode::Mma) return arg.form == Operand::Form::Vector;
  if (!among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mad, Opcode::Fma, Opcode::Selp, Opcode::Setp,
                           Opcode::Min, Opcode::Max}) ||
      node.machine.find("LEA") != std::string_view::npos)
    return false;
  // A double fits if its low half is zeros.
  if (form.type == Type::F64 && form.opcode != Opcode::Selp && truncated(arg.bits, 32) != 0) return true;
  return std::exchange(taken, true);
}

void load_extra_constants(Routine& routine, const Graph& graph) {
  // A number is loaded anew in each block, and an address once for a loop.
  std::map<std::tuple<std::size_t, Arg::Kind, std::uint32_t, std::uint64_t, unsigned>, Arg> loaded;
  std::vector<Node> loads;
  std::size_t stretch = routine.blocks.size();
  const bool reloads = routine.tables->options.architecture >= hopper;
  for (BlockId id = 0; id < routine.blocks.size(); ++id, ++stretch) {
    std::vector<Node> nodes;
    for (Node& node : routine.blocks[id].nodes) {
      bool taken = false;
      stretch += node.form->has_slow_path() ? 1 : 0;
      for (Arg& arg : node.args) {
        const bool is_variable =
            arg.kind == Arg::Kind::Shared && arg.is_address() && routine.tables->options.architecture >= hopper;
        if (!is_variable && !needs_register(node, arg, taken)) continue;
        const std::uint64_t offset = arg.is_address() ? std::exchange(arg.bits, 0) : 0;
        const bool stays = arg.is_immediate() && graph.loop[id] != absent && reloads;
        const std::size_t user = graph.loop[id] == absent || stays ? stretch : graph.loop[id];
        const auto [entry, is_new] = loaded.try_emplace({user, arg.kind, arg.index + arg.name, arg.bits, arg.width});
        if (is_new) {
          entry->second = routine.add_register(arg.width, !stays);
          (stays ? nodes : loads).push_back(routine.make_copy(entry->second, arg, node.origin));
        }
        arg.assign(entry->second);
        arg.name = 0;
        arg.bits = offset;
      }
      nodes.push_back(std::move(node));
    }
    routine.blocks[id].nodes = std::move(nodes);
  }
  std::vector<Node>& entry = routine.blocks.front().nodes;
  entry.insert(entry.begin(), loads.begin(), loads.end());
}

bool reads_constant_bank(const Node& node, const Tables& tables) {
  if (!node.is(Opcode::Mov, 2) || !node.absorbed.empty()) return false;
  const std::string_view name = tables.names[node.args[1].name];
  return node.args[1].kind == Arg::Kind::Parameter ||
         (node.args[1].kind == Arg::Kind::Special && (name.starts_with("%ntid") || name.starts_with("%nctaid")));
}

void use_constant_operands(Routine& routine) {
  Values values{routine};
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      if (node.removed() || !node.is_pure() || node.is_copy() || node.form->opcode == Opcode::Delay) continue;
      const bool has_room =
          node.machine.find("LEA") != std::string_view::npos || node.form->has(Modifier::Wide) ||
          std::ranges::none_of(node.args, [](const Arg& arg) { return arg.is_immediate() && arg.bits != 0; });
      for (std::size_t at = node.args.size(); has_room && at-- > 1;) {
        const Node* load = node.args[at].name == 0 ? values.formula(node.args[at]) : nullptr;
        if (!load || !reads_constant_bank(*load, *routine.tables) || load->args[1].width != node.args[at].width)
          continue;
        Node with_operand = node;
        with_operand.args[at].assign(load->args[1]);
        values.replace(node, std::move(with_operand));
        break;
      }
    }
  }
  routine.sweep();
}

bool loads_constant(const Node& node, const Routine& routine) {
  return node.is(Opcode::Mov, 2) && node.is_pure() && node.absorbed.empty() && node.args[0].is_register() &&
         routine.is_stable(node.args[0]) && !node.args[1].is_register();
}

/// Gives each innermost loop and each other block a load of its own of the parameters that it uses, since loading again
/// is cheaper than keeping a register. A 32-bit one is kept within one level of loops.
void reload_parameters(Routine& routine, const Graph& graph, const std::vector<bool>& is_innermost) {
  constexpr std::size_t most_tried = 8;
  struct Copy {
    BlockId place;
    Reg reg;
  };
  std::vector<Node> originals(routine.registers.size()), loads;
  std::vector<std::vector<Copy>> copies(routine.registers.size());
  for (const BlockId id : graph.order) {
    const BlockId place = is_innermost[id] ? graph.dominator[graph.loop[id]] : id;
    for (Node& node : routine.blocks[id].nodes) {
      if (loads_constant(node, routine) && node.args[1].kind == Arg::Kind::Parameter)
        originals[node.args[0].index] = node;
      node.each_arg([&](Arg& arg) {
        if (!arg.is_read() || arg.index >= originals.size() || originals[arg.index].removed()) return;
        std::vector<Copy>& made = copies[arg.index];
        const auto oldest = made.rbegin() + static_cast<std::ptrdiff_t>(std::min(made.size(), most_tried));
        const auto found = std::find_if(made.rbegin(), oldest, [&](const Copy& copy) {
          return copy.place == place ||
                 (arg.width <= 32 && graph.loop[copy.place] == graph.loop[place] && graph.dominates(copy.place, place));
        });
        if (found != oldest) {
          arg.index = found->reg;
          return;
        }
        loads.push_back(originals[arg.index]);
        arg.index = loads.back().args[0].index = routine.add_register(arg.width).index;
        made.push_back({place, arg.index});
      });
    }
  }
  std::vector<Node>& entry = routine.blocks.front().nodes;
  entry.insert(entry.begin(), loads.begin(), loads.end());
}

std::vector<bool> in_innermost_loops(const Graph& graph) {
  std::vector<bool> has_inner(graph.loop.size()), result;
  for (const BlockId outer : graph.outer_loop) {
    if (outer != absent) has_inner[outer] = true;
  }
  for (const BlockId loop : graph.loop) result.push_back(loop != absent && !has_inner[loop]);
  return result;
}

/// To just before the first use, or to the end of the last block that is on the way to all. Only parameters go into a
/// loop, and not into an innermost one.
void sink_constants(Routine& routine, const Graph& graph, const std::vector<bool>& is_innermost) {
  std::vector<Node> moving(routine.registers.size());
  std::vector<BlockId> places(routine.registers.size(), absent);
  for (const BlockId id : graph.order) {
    for (Node& node : routine.blocks[id].nodes) {
      if (loads_constant(node, routine)) {
        std::swap(moving[node.args[0].index], node);
        continue;
      }
      node.each_arg([&](const Arg& arg) {
        if (!arg.is_read() || moving[arg.index].removed()) return;
        const bool is_parameter = moving[arg.index].args[1].kind == Arg::Kind::Parameter;
        BlockId& place = places[arg.index];
        place = place == absent ? id : graph.common_dominator(place, id);
        while (is_parameter ? is_innermost[place] : graph.loop[place] != absent)
          place = graph.dominator[graph.loop[place]];
      });
    }
  }
  Edges arriving(routine.blocks.size());
  for (Reg reg = 0; reg < places.size(); ++reg) {
    if (places[reg] != absent) arriving[places[reg]].push_back(reg);
  }
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    Block& block = routine.blocks[id];
    std::vector<Node> nodes;
    nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      node.each_arg([&](const Arg& arg) {
        if (arg.is_read() && places[arg.index] == id && !moving[arg.index].removed())
          nodes.push_back(std::exchange(moving[arg.index], {}));
      });
      if (!node.removed()) nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
    for (const Reg reg : arriving[id]) {
      if (!moving[reg].removed()) block.append(std::move(moving[reg]));
    }
  }
}

/// The addresses of shared variables all start from the block's rank, which is read once in a basic block.
void share_rank(Block& block) {
  std::set<std::uint32_t> variables;
  for (Node& node : block.nodes) {
    if (!node.is(Opcode::Mov, 2) || node.args[1].kind != Arg::Kind::Shared || !node.machine.empty()) continue;
    if (!variables.empty()) node.machine = variables.contains(node.args[1].index) ? "MOV" : "MOV LEA";
    variables.insert(node.args[1].index);
  }
}

/// A kernel sets its stack pointer, and loads a descriptor before its first access to global memory.
void add_prologue(Routine& routine, const Graph& graph) {
  BlockId place = absent;
  for (const BlockId id : graph.order) {
    const bool accesses = std::ranges::any_of(routine.blocks[id].nodes, [](const Node& node) {
      return node.address() && (node.form->space == isa::Space::Global || node.form->space == isa::Space::Generic);
    });
    if (accesses) place = place == absent ? id : graph.common_dominator(place, id);
  }
  const auto add = [&](BlockId id, std::string_view machine) {
    std::vector<Node>& nodes = routine.blocks[id].nodes;
    nodes.insert(nodes.begin(), routine.make("delay", {}, nodes.empty() ? 0 : nodes.front().origin))->machine = machine;
  };
  const unsigned architecture = routine.tables->options.architecture;
  if (place != absent && architecture >= 80) {
    while (graph.loop[place] != absent) place = graph.dominator[graph.loop[place]];
    add(place, "ULDC.64");
  }
  add(0, architecture >= hopper ? "LDC" : "MOV");
}

}  // namespace

void place_constants(Routine& routine) {
  add_preheaders(routine);
  const Graph graph{routine};
  load_extra_constants(routine, graph);
  if (routine.tables->options.architecture < hopper) use_constant_operands(routine);
  const std::vector<bool> is_innermost = in_innermost_loops(graph);
  reload_parameters(routine, graph, is_innermost);
  sink_constants(routine, graph, is_innermost);
  if (routine.tables->options.architecture >= hopper) std::ranges::for_each(routine.blocks, share_rank);
  if (routine.source->is_kernel) add_prologue(routine, graph);
}

}  // namespace warpsight::lower
