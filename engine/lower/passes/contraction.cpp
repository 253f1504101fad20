#include "engine/lower/analysis/values.h"
#include "engine/lower/ir/words.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool may_contract(const Node& node) {
  const Form& form = *node.form;
  return among(form.type, "f32 f64 f16 f16x2 bf16 bf16x2") && form.bare(form.has("ftz") ? 1 : 0);
}

/// A product on its way into a sum, perhaps through a `neg`.
struct Addend {
  const Node* product = nullptr;
  bool negated = false;
};

Addend product_in(const Node& sum, unsigned side, BlockId block, const Values& values) {
  if ((!sum.is("add", 3) && !sum.is("sub", 3)) || !may_contract(sum) || !sum.args[side].plain()) return {};
  if (sum.form->name == "sub" && !sum.form->is_float()) return {};
  Addend found{values.formula(sum.args[side])};
  if (found.product && found.product->is("neg", 2) && sum.form->is_float() &&
      found.product->form->type == sum.form->type && values.reads(sum.args[side]) == 1) {
    found = {values.formula(found.product->args[1]), true};
  }
  const Node* product = found.product;
  const bool fits = product && product->is("mul", 3) && may_contract(*product) &&
                    product->form->type == sum.form->type && product->form->has("ftz") == sum.form->has("ftz") &&
                    values.block_of(product->args[0]) == block;
  return fits ? found : Addend{};
}

}  // namespace

// As in ptxas, a product is contracted only within its block, and only if every use of it can be.
void contract_products(Routine& routine) {
  Values values{routine};
  const auto each_addend = [&](auto visit) {
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      for (Node& node : routine.blocks[id].nodes) {
        for (const unsigned side : {1, 2}) {
          if (const Addend addend = product_in(node, side, id, values); addend.product) visit(node, side, addend);
        }
      }
    }
  };
  std::vector<unsigned> sums(routine.registers.size());
  each_addend([&](const Node&, unsigned, const Addend& addend) { ++sums[addend.product->args[0].index]; });
  each_addend([&](Node& node, unsigned side, const Addend& addend) {
    const std::vector<Arg>& product = addend.product->args;
    if (sums[product[0].index] != values.reads(product[0])) return;
    --sums[product[0].index];
    const std::string opcode = (node.form->has("ftz") ? "fma.rn.ftz." : "fma.rn.") + std::string{node.form->type};
    Node fused = routine.make(opcode, {node.args[0], product[1], product[2], node.args[3 - side]}, node.origin);
    fused.args[1].negated ^= addend.negated;
    if (node.form->name == "sub") fused.args[side == 1 ? 3 : 1].negated ^= true;
    fused.guard = node.guard;
    values.replace(node, std::move(fused));
  });
  routine.sweep();
}

}  // namespace warpsight::lower
