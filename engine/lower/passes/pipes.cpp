// The integer ALU and the multiplier each take a warp every other cycle, so what either can do goes to the idler.

#include <utility>

#include "engine/lower/analysis/plan.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// The multiplier's way to do an ALU instruction, if it has one.
std::string_view on_multiplier(const Node& node) {
  if (node.machine == "MOV") return "IMAD.MOV";
  if (node.machine == "IADD3.X") return "IMAD.X";
  const Form& form = *node.form;
  if (node.machine == "SHF" && form.source_type == Type::BF16) return "IMAD.U32";
  if (node.machine == "IADD3" && among(form.opcode, {Opcode::Mul, Opcode::Mad})) return "IMAD.IADD";
  if (!node.absorbed.empty() || form.bits > 32 || form.opcode == Opcode::Delay) return "";
  if (node.machine == "LEA") return "IMAD";
  if (node.machine == "IADD3" && node.args.size() == 3) return node.args[2].is_immediate() ? "VIADD" : "IMAD.IADD";
  return node.is(Opcode::Shl, 3) && node.args[2].is_immediate() && node.machine == "SHF" ? "IMAD.SHL" : "";
}

/// CS2R clears two registers at once.
void pair_zeros(Routine& routine, Block& block) {
  Node* first = nullptr;
  for (Node& node : block.nodes) {
    const bool clears = node.machine == "MOV" && node.is(Opcode::Mov, 2) && !node.guarded() &&
                        node.args[0].is_register() && node.args[0].width == 32 && node.args[1].is_immediate() &&
                        node.args[1].bits == 0;
    if (!clears || !first) {
      first = clears ? &node : nullptr;
      continue;
    }
    node = routine.make("mov.b64", {in_vector(first->args[0]), in_vector(node.args[0]), immediate(0, 64)}, node.origin);
    node.machine = "CS2R";
    std::exchange(first, nullptr)->remove();
  }
}

}  // namespace

void balance_pipes(Routine& routine) {
  for (Block& block : routine.blocks) pair_zeros(routine, block);
  routine.sweep();
  for (Block& block : routine.blocks) {
    int lead = 0;  // Of the ALU over the multiplier, in cycles.
    for (const Node& node : block.nodes) {
      if (!on_multiplier(node).empty()) continue;
      const Plan plan{node};
      if (plan.pipe == Plan::Alu) lead += static_cast<int>(plan.interval);
      if (plan.pipe == Plan::Multiplier || plan.pipe == Plan::Float) lead -= static_cast<int>(plan.interval);
    }
    for (Node& node : block.nodes) {
      const std::string_view other = on_multiplier(node);
      if (other.empty()) continue;
      if (lead > 0) node.machine = other;
      lead += lead > 0 ? -2 : 2;
    }
  }
}

}  // namespace warpsight::lower
