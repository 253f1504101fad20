#include <map>

#include "engine/lower/analysis/values.h"
#include "engine/lower/back/recipes.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool is_fast_division(const Node& node) {
  return node.is(Opcode::Div, 3) && node.form->type == Type::F32 && !node.form->has_slow_path() &&
         node.args[2].is_register();
}

/// The sizes of `cp.async` that have to be compared with zero, because the machine copies all or nothing. A choice
/// between two constants has its predicate already.
std::vector<bool> find_tested_sizes(Routine& routine) {
  const Values values{routine};
  std::vector<bool> tested(routine.registers.size());
  for (Reg reg = 0; reg < tested.size(); ++reg) {
    const Node* choice = values.formula(routine.read(reg));
    tested[reg] =
        !choice || !choice->is(Opcode::Selp, 4) || choice->args[1].is_register() || choice->args[2].is_register();
  }
  return tested;
}

}  // namespace

void split_preparations(Routine& routine) {
  const std::vector<bool> tested = find_tested_sizes(routine);
  for (Block& block : routine.blocks) {
    std::map<Reg, unsigned> fast_divisions;
    for (const Node& node : block.nodes) {
      if (is_fast_division(node)) ++fast_divisions[node.args[2].index];
    }
    std::vector<Node> nodes;
    nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      const Form& form = *node.form;
      const auto prepare = [&](std::size_t source, std::string_view recipe, unsigned width) {
        const Arg prepared = routine.add_register(width);
        nodes.push_back(routine.make_delay(recipe, node.origin, {prepared, routine.read(node.args[source].index)}));
        node.await(prepared);
      };
      if ((node.is(Opcode::Div, 3) || node.is(Opcode::Rem, 3)) && form.is_integer() && form.bits == 32 &&
          node.args[2].is_register()) {
        node.machine = quotient_recipe(form);
        prepare(2, reciprocal_recipe(form), 32);
      } else if (is_fast_division(node)) {
        const auto [reciprocal, quotient] = real_division_recipes(form);
        if (fast_divisions[node.args[2].index] > 1 || reciprocal == "MUFU.RCP") {
          node.machine = quotient;
          prepare(2, reciprocal, 32);
        }
      } else if (form.opcode == Opcode::Cp && !form.has(Modifier::Bulk) && node.args.size() > 3 &&
                 node.args[3].is_register() && node.args[3].width == 32 && tested[node.args[3].index]) {
        prepare(3, "ISETP", 1);
      }
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }
}

}  // namespace warpsight::lower
