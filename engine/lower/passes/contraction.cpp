#include "engine/lower/analysis/values.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool may_contract(const Node& node) {
  const Form& form = *node.form;
  return among(form.type, "f32 f64 f16 f16x2 bf16 bf16x2") && form.bare(form.has("ftz") ? 1 : 0);
}

/// The product that `sum` could take in as its operand `side`.
const Node* product_in(const Node& sum, unsigned side, const Values& values) {
  if ((!sum.is("add", 3) && !sum.is("sub", 3)) || !may_contract(sum) || !sum.args[side].plain()) return nullptr;
  if (sum.form->name == "sub" && !sum.form->is_float()) return nullptr;
  const Node* product = values.formula(sum.args[side]);
  const bool fits = product && product->is("mul", 3) && may_contract(*product) &&
                    product->form->type == sum.form->type && product->form->has("ftz") == sum.form->has("ftz");
  return fits ? product : nullptr;
}

}  // namespace

void contract_products(Routine& routine) {
  Values values{routine};
  // A product that has to be computed anyway is left alone.
  std::vector<unsigned> sums(routine.registers.size());
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      for (const unsigned side : {1, 2}) {
        if (product_in(node, side, values)) ++sums[node.args[side].index];
      }
    }
  }
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      for (const unsigned side : {1, 2}) {
        const Node* product = product_in(node, side, values);
        if (!product || sums[node.args[side].index] != values.reads(node.args[side])) continue;
        --sums[node.args[side].index];
        const std::string opcode = (node.form->has("ftz") ? "fma.rn.ftz." : "fma.rn.") + std::string{node.form->type};
        Node fused =
            routine.make(opcode, {node.args[0], product->args[1], product->args[2], node.args[3 - side]}, node.origin);
        if (node.form->name == "sub") fused.args[side == 1 ? 3 : 1].negated ^= true;
        fused.guard = node.guard;
        values.replace(node, std::move(fused));
      }
    }
  }
  routine.sweep();
}

}  // namespace warpsight::lower
