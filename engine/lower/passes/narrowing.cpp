#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// The instruction for the low half of a 64-bit result, if that half depends only on its sources' low halves.
std::string_view low_half_recipe(const Node& node) {
  const Form& form = *node.form;
  if (node.args.size() < 2 || !node.args[0].is_written() || node.args[0].width != 64 || form.effect != Effect::None ||
      !form.is_integer()) {
    return "";
  }
  if (node.is(Opcode::Mov, 2)) return node.args[1].kind == Arg::Kind::Shared ? "" : "MOV";
  if (among(form.opcode, {Opcode::Add, Opcode::Sub})) return "IADD3";
  if (among(form.opcode, {Opcode::Mul, Opcode::Mad}) && !form.has(Modifier::Hi))
    return node.machine.starts_with("LEA") ? "LEA" : "IMAD";
  if (among(form.opcode, {Opcode::And, Opcode::Or, Opcode::Xor})) return "LOP3";
  return form.opcode == Opcode::Shl ? "SHF" : "";
}

}  // namespace

void narrow_addresses(Routine& routine) {
  std::vector<std::vector<const Node*>> writers(routine.registers.size());
  std::vector<bool> needs_both(routine.registers.size());
  std::vector<const Node*> whole;
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      (low_half_recipe(node).empty() ? whole : writers[node.args[0].index]).push_back(&node);
    }
  }
  while (!whole.empty()) {
    const Node& node = *whole.back();
    whole.pop_back();
    const isa::Space space = node.form->space;
    const bool is_small = node.form->opcode != Opcode::Cp &&
                          (space == isa::Space::Shared || space == isa::Space::Local || space == isa::Space::Constant);
    node.each_arg([&](const Arg& arg) {
      if (!arg.is_read() || (is_small && arg.is_address()) || needs_both[arg.index]) return;
      needs_both[arg.index] = true;
      whole.insert(whole.end(), writers[arg.index].begin(), writers[arg.index].end());
    });
  }
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      const std::string_view recipe = low_half_recipe(node);
      if (!recipe.empty() && !needs_both[node.args[0].index]) node.machine = recipe;
    }
  }
}

}  // namespace warpsight::lower
