#include "engine/lower/back/recipes.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {

void split_divisions(Routine& routine) {
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      const Form& form = *node.form;
      if ((node.is(Opcode::Div, 3) || node.is(Opcode::Rem, 3)) && form.is_integer() && form.bits == 32 &&
          node.args[2].is_register()) {
        Arg reciprocal = routine.add_register(32);
        nodes.push_back(routine.make("delay", {reciprocal, node.args[2]}, node.origin));
        nodes.back().machine = reciprocal_recipe(form);
        node.machine = quotient_recipe(form);
        reciprocal.operand = Arg::hidden;
        node.args.push_back(reciprocal);
      }
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }
}

}  // namespace warpsight::lower
