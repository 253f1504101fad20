// The machine works on the halves of a 64-bit integer apart, and spends nothing on a half that is unused or is zero.

#include <algorithm>
#include <bit>
#include <set>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool converts_integer(const Step& step) {
  return step.is(Opcode::Cvt, 2) && step.form->bare(1) && step.form->is_integer() &&
         is_scalar_integer(step.form->source_type);
}

bool shifts_by_a_word(const Step& step, Opcode direction) {
  return step.is(direction, 3) && step.args[2].is_immediate() && step.args[2].bits >= 32;
}

bool gives_long_integer(const Node& node) {
  return node.args.size() >= 2 && node.args[0].is_written() && node.args[0].width == 64 &&
         node.form->effect == Effect::None && node.form->is_integer();
}

/// The instruction for the low half of a 64-bit result.
std::string_view low_half_recipe(const Node& node) {
  const Form& form = *node.form;
  if (!gives_long_integer(node)) return "";
  if (node.is(Opcode::Mov, 2)) return node.args[1].kind == Arg::Kind::Shared ? "" : "MOV";
  if (among(form.opcode, {Opcode::Add, Opcode::Sub})) return node.machine.ends_with("SHF") ? "SHF" : "IADD3";
  if (among(form.opcode, {Opcode::Mul, Opcode::Mad}) && !form.has(Modifier::Hi))
    return node.machine.find("LEA") != std::string_view::npos ? "LEA" : "IMAD";
  if (among(form.opcode, {Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Not})) return "LOP3";
  if (form.opcode == Opcode::Selp) return "SEL";
  return among(form.opcode, {Opcode::Shl, Opcode::Shr}) ? "SHF" : "";
}

/// Whether the low half of its result follows from the low halves of its sources.
bool keeps_to_low_halves(const Step& step) {
  const Form& form = *step.form;
  if (form.bits <= 32 && form.source_bits <= 32) return true;
  return converts_integer(step) || step.is(Opcode::Mov, 2) ||
         (form.is_integer() && !form.has(Modifier::Hi) &&
          among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Mad, Opcode::And, Opcode::Or, Opcode::Xor,
                              Opcode::Not, Opcode::Shl, Opcode::Selp}));
}

/// Whether `step` ignores the high half of `source`, whatever becomes of its result.
bool ignores_high_half(const Step& step, const Arg& source) {
  const Form& form = *step.form;
  if (source.is_address())
    return form.opcode != Opcode::Cp &&
           (form.space == isa::Space::Shared || form.space == isa::Space::Local || form.space == isa::Space::Constant);
  if (form.opcode == Opcode::St || converts_integer(step)) return form.bits <= 32;
  return shifts_by_a_word(step, Opcode::Shl) ||
         (step.is(Opcode::And, 3) && step.args[2].is_immediate() && step.args[2].bits >> 32 == 0);
}

std::vector<bool> used_high_halves(const Routine& routine) {
  std::vector<std::vector<const Node*>> writers(routine.registers.size());
  std::vector<bool> used(routine.registers.size());
  std::vector<const Node*> whole;
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      const bool can_narrow = !low_half_recipe(node).empty() && keeps_to_low_halves(node) &&
                              std::ranges::all_of(node.absorbed, keeps_to_low_halves);
      (can_narrow ? writers[node.args[0].index] : whole).push_back(&node);
    }
  }
  while (!whole.empty()) {
    const Node& node = *whole.back();
    whole.pop_back();
    std::set<std::uint32_t> used_temporaries;
    const auto visit = [&](const Step& step) {
      const Arg* result = step.args.empty() ? nullptr : step.args.data();
      if (result && result->written && result->kind == Arg::Kind::Temporary && keeps_to_low_halves(step) &&
          !used_temporaries.contains(result->index))
        return;
      for (const Arg& arg : step.args) {
        if (arg.written || arg.width != 64 || ignores_high_half(step, arg)) continue;
        if (arg.kind == Arg::Kind::Temporary) used_temporaries.insert(arg.index);
        if (!arg.is_register() || used[arg.index]) continue;
        used[arg.index] = true;
        whole.insert(whole.end(), writers[arg.index].begin(), writers[arg.index].end());
      }
    };
    visit(node);
    std::for_each(node.absorbed.rbegin(), node.absorbed.rend(), visit);
  }
  return used;
}

/// Which 64-bit values have a high half of zeros.
class SmallValues {
 public:
  SmallValues(const Routine& routine, const Graph& graph) : large_writes_(routine.registers.size()) {
    const auto each_result = [&](auto visit) {
      for (const BlockId id : graph.order) {
        for (const Node& node : routine.blocks[id].nodes) {
          for (const Arg& arg : node.args) {
            if (arg.is_written() && arg.width == 64) visit(node, large_writes_[arg.index]);
          }
        }
      }
    };
    each_result([](const Node&, unsigned& count) { ++count; });
    each_result([&](const Node& node, unsigned& count) { count -= gives_small(node, node) ? 1 : 0; });
  }

  bool is_small(const Node& node, const Arg& arg) const {
    if (arg.is_immediate()) return arg.bits >> 32 == 0;
    if (arg.is_register()) return arg.width == 64 && large_writes_[arg.index] == 0;
    const auto source = std::ranges::find_if(node.absorbed, [&](const Step& step) {
      return arg.kind == Arg::Kind::Temporary && step.args[0].kind == arg.kind && step.args[0].index == arg.index;
    });
    return source != node.absorbed.end() && gives_small(node, *source);
  }

  bool gives_small(const Node& node, const Step& step) const {
    const Form& form = *step.form;
    const auto small = [&](std::size_t at) { return is_small(node, step.args[at]); };
    if (!form.is_integer()) return false;
    if (form.opcode == Opcode::Ld) return form.bits <= 32 && !form.is_signed();
    if (converts_integer(step)) return form.source_bits <= 32 && !is_signed(form.source_type);
    if (step.is(Opcode::Mov, 2)) return small(1);
    if (step.is(Opcode::And, 3)) return small(1) || small(2);
    if (step.is(Opcode::Shr, 3)) return (!form.is_signed() && shifts_by_a_word(step, Opcode::Shr)) || small(1);
    return (step.is(Opcode::Or, 3) || step.is(Opcode::Xor, 3) || step.is(Opcode::Selp, 4)) && small(1) && small(2);
  }

 private:
  std::vector<unsigned> large_writes_;  ///< By register: its writers that are not known to give a small value.
};

std::string_view recipe_for_small_values(const Node& node, const SmallValues& values) {
  if (node.args.size() < 3) return "";
  const Form& form = *node.form;
  if (values.gives_small(node, node) || shifts_by_a_word(node, Opcode::Shl)) return low_half_recipe(node);
  if (!node.machine.empty()) return "";
  const bool first = values.is_small(node, node.args[1]), second = values.is_small(node, node.args[2]);
  if (!first && !second) return "";
  if (among(form.opcode, {Opcode::Or, Opcode::Xor})) return "LOP3";
  const bool by_power_of_two = node.args[2].is_immediate() && std::has_single_bit(node.args[2].bits);
  if (!among(form.opcode, {Opcode::Mul, Opcode::Mad}) || !form.has(Modifier::Lo) || by_power_of_two) return "";
  return first && second ? "IMAD.WIDE" : "IMAD <=IMAD.WIDE IADD3";
}

/// A `wgmma` takes its descriptors from neighbouring uniform registers, where one instruction steps both halves.
void cheapen_descriptors(Routine& routine, const Graph& graph) {
  std::set<Reg> descriptors;
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      for (const Arg& arg : node.args) {
        if (node.form->accumulates && arg.is_read() && arg.width == 64) descriptors.insert(arg.index);
      }
    }
  }
  if (descriptors.empty()) return;
  const Divergence divergence{routine, graph, Liveness{routine, graph}};
  for (Block& block : routine.blocks) {
    std::set<Reg> widened;
    for (Node& node : block.nodes) {
      if (!gives_long_integer(node) || !descriptors.contains(node.args[0].index) ||
          divergence.varying[node.args[0].index] || !node.args.back().is_immediate())
        continue;
      const bool widens = !node.absorbed.empty() && converts_integer(node.absorbed.back());
      if (node.is(Opcode::Add, 3)) {
        const bool is_first = widens && widened.insert(node.absorbed.back().args[1].index).second;
        node.machine = is_first ? "~UMOV <=IADD3 IADD3.X" : "IADD3.64";
      } else if (node.is(Opcode::Or, 3) && widens) {
        node.machine = truncated(node.args[2].bits, 32) != 0 ? "~UMOV LOP3" : "MOV";
      }
    }
  }
}

/// The high half of a product passes through the low one on its way.
void share_products(Block& block) {
  std::set<std::pair<Reg, Reg>> factors;
  for (const Modifier half : {Modifier::Hi, Modifier::Lo}) {
    for (Node& node : block.nodes) {
      if (!gives_long_integer(node) || !node.is(Opcode::Mul, 3) || !node.form->has(half) || !node.machine.empty() ||
          !node.args[1].is_register() || !node.args[2].is_register())
        continue;
      const std::pair<Reg, Reg> pair = std::minmax(node.args[1].index, node.args[2].index);
      if (half == Modifier::Hi) factors.insert(pair);
      if (half == Modifier::Lo && factors.contains(pair)) node.machine = "MOV";
    }
  }
}

/// The halves of a pointer that a loop steps are not kept side by side, and IMAD.WIDE needs them so.
void pair_stepped_pointers(Routine& routine, const Graph& graph) {
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    if (graph.loop[id] == absent) continue;
    std::set<Reg> stepped;
    for (const Node& node : routine.blocks[id].nodes) {
      if (gives_long_integer(node) && node.is(Opcode::Add, 3) && node.machine.empty() && node.args[1].is_register() &&
          node.args[1].index == node.args[0].index)
        stepped.insert(node.args[0].index);
    }
    for (Node& node : routine.blocks[id].nodes) {
      if (node.is(Opcode::Mad, 4) && node.form->has(Modifier::Wide) && node.machine.empty() &&
          node.args[3].is_register() && stepped.erase(node.args[3].index) != 0)
        node.machine = "MOV ^IMAD.MOV IMAD.WIDE";
    }
  }
}

}  // namespace

void narrow_integers(Routine& routine) {
  const Graph graph{routine};
  const std::vector<bool> needs_both = used_high_halves(routine);
  const SmallValues values{routine, graph};
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      if (!gives_long_integer(node)) continue;
      const std::string_view recipe =
          needs_both[node.args[0].index] ? recipe_for_small_values(node, values) : low_half_recipe(node);
      if (!recipe.empty()) node.machine = recipe;
    }
  }
  for (Block& block : routine.blocks) share_products(block);
  cheapen_descriptors(routine, graph);
  pair_stepped_pointers(routine, graph);
}

}  // namespace warpsight::lower
