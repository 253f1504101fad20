#include "engine/lower/analysis/values.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool may_contract(const Node& node) {
  const Form& form = *node.form;
  return among(form.type, {Type::F32, Type::F64, Type::F16, Type::F16x2, Type::BF16, Type::BF16x2}) &&
         form.bare(form.has(Modifier::Ftz) ? 1 : 0);
}

/// A product on its way into a sum, perhaps through a `neg`.
struct Addend {
  const Node* product = nullptr;
  bool negated = false;
};

Addend product_in(const Node& sum, unsigned side, BlockId block, const Values& values) {
  if ((!sum.is(Opcode::Add, 3) && !sum.is(Opcode::Sub, 3)) || !may_contract(sum) || !sum.args[side].plain()) return {};
  if (sum.form->opcode == Opcode::Sub && !sum.form->is_float()) return {};
  Addend found{values.formula(sum.args[side])};
  if (found.product && found.product->is(Opcode::Neg, 2) && sum.form->is_float() &&
      found.product->form->type == sum.form->type && values.reads(sum.args[side]) == 1) {
    found = {values.formula(found.product->args[1]), true};
  }
  const Node* product = found.product;
  const bool fits =
      product && product->is(Opcode::Mul, 3) && may_contract(*product) && product->form->type == sum.form->type &&
      product->form->has(Modifier::Ftz) == sum.form->has(Modifier::Ftz) && values.block_of(product->args[0]) == block;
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
    Mnemonic fma = Mnemonic{Opcode::Fma}.with(Modifier::Rn);
    if (node.form->has(Modifier::Ftz)) fma = fma.with(Modifier::Ftz);
    Node fused = routine.make(fma.with(node.form->type), {node.args[0], product[1], product[2], node.args[3 - side]},
                              node.origin);
    fused.args[1].negated ^= addend.negated;
    if (node.form->opcode == Opcode::Sub) fused.args[side == 1 ? 3 : 1].negated ^= true;
    fused.guard = node.guard;
    values.replace(node, std::move(fused));
  });
  routine.sweep();
}

}  // namespace warpsight::lower
