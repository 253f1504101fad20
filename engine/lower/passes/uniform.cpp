// A value can be in a uniform register if a uniform instruction computes it and every reader has room for it. All
// candidates are assumed to be at first, so that a loop's counter can be.

#include <algorithm>
#include <utility>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

std::string_view unit_of(const Node& node) { return node.machine.substr(0, node.machine.find('.')); }

/// Empty if the uniform datapath lacks it.
std::string_view uniform_opcode(const Node& node) {
  const std::string_view unit = unit_of(node);
  if (node.guarded() || node.form->effect != Effect::None) return "";
  if (unit == "MOV" || node.machine == "IMAD.MOV") return "UMOV";
  if (unit == "LDC") return node.machine == "LDC" ? "ULDC" : "ULDC.64";
  constexpr std::pair<std::string_view, std::string_view> twins[] = {
      {"IADD3", "UIADD3"}, {"IMAD", "UIMAD"}, {"LEA", "ULEA"}, {"LOP3", "ULOP3"}, {"SHF", "USHF"}, {"S2R", "S2UR"}};
  const auto* twin = std::ranges::find_if(twins, [&](const auto& entry) { return entry.first == unit; });
  return twin == std::end(twins) ? "" : twin->second;
}

class UniformChooser {
 public:
  explicit UniformChooser(Routine& routine) : routine_(routine), mentions_(routine.registers.size()) {
    const Graph graph{routine};
    const Divergence divergence{routine, graph, Liveness{routine, graph}};
    for (Reg reg = 0; reg < routine.registers.size(); ++reg) {
      routine.registers[reg].uniform = !divergence.varying[reg] && routine.registers[reg].width > 1;
    }
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      for (Node& node : routine.blocks[id].nodes) {
        node.each_arg([&](const Arg& arg) {
          if (arg.is_register()) mentions_[arg.index].push_back(&node);
        });
        // One register serves the whole warp, so lanes that are elsewhere would overwrite it.
        node.uniform =
            !uniform_opcode(node).empty() && !node.args.empty() && (!divergence.partial[id] || unit_of(node) == "LDC");
        work_.push_back(&node);
      }
    }
  }

  void run() {
    while (!work_.empty()) {
      Node& node = *work_.back();
      work_.pop_back();
      check(node);
    }
    for (Block& block : routine_.blocks) {
      for (Node& node : block.nodes) {
        if (node.uniform) node.machine = uniform_opcode(node);
      }
    }
  }

 private:
  void demote(Reg reg) {
    if (std::exchange(routine_.registers[reg].uniform, false))
      work_.insert(work_.end(), mentions_[reg].begin(), mentions_[reg].end());
  }

  void check(Node& node) {
    node.each_arg([&](const Arg& arg) { node.uniform &= !arg.is_register() || routine_.registers[arg.index].uniform; });
    if (node.uniform) return;
    // A uniform register takes the place of the one constant, and only in arithmetic or in a shared address.
    const bool is_arithmetic = node.form->effect == Effect::None && !among(unit_of(node), "S2R");
    bool has_room = node.machine.starts_with("LEA") || node.form->opcode == Opcode::Shl ||
                    std::ranges::none_of(node.args, [](const Arg& arg) { return arg.is_immediate() && arg.bits != 0; });
    Reg kept = absent;
    for (Arg& arg : node.args) {
      if (arg.is_written()) demote(arg.index);
    }
    const auto consider = [&](const Arg& arg, bool allowed) {
      if (!arg.is_read() || !routine_.registers[arg.index].uniform || arg.index == kept) return;
      if (allowed && has_room) {
        kept = arg.index;
        has_room = false;
      } else {
        demote(arg.index);
      }
    };
    const bool in_shared = node.form->space == isa::Space::Shared || node.form->space == isa::Space::Constant;
    for (auto arg = node.args.rbegin(); arg != node.args.rend(); ++arg) {
      consider(*arg, is_arithmetic || (in_shared && arg->is_address()) || node.form->opcode == Opcode::Wgmma);
    }
    for (const Step& step : node.absorbed) {
      for (const Arg& arg : step.args) consider(arg, is_arithmetic || in_shared);
    }
  }

  Routine& routine_;
  std::vector<std::vector<Node*>> mentions_;
  std::vector<Node*> work_;
};

}  // namespace

void use_uniform_datapath(Routine& routine) {
  constexpr unsigned turing = 75;
  if (routine.tables->options.architecture >= turing) UniformChooser{routine}.run();
}

}  // namespace warpsight::lower
