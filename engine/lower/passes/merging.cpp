#include <algorithm>
#include <map>
#include <tuple>

#include "engine/lower/analysis/alignment.h"
#include "engine/lower/passes/passes.h"
#include "support/check.h"

namespace warpsight::lower {
namespace {

/// Accesses of one direction, among which any order gives the same result: by base and size, then by offset.
using AccessRun = std::map<std::tuple<Arg::Kind, std::uint32_t, unsigned, std::int64_t>, Node*>;

bool is_mergeable(const Node& node, const Routine& routine, isa::Space space) {
  const Form& form = *node.form;
  const Arg* address = node.address();
  if (!among(form.opcode, {Opcode::Ld, Opcode::St}) || form.space != space || form.has(Modifier::Param) ||
      !form.bare(1) || node.guarded() || node.args.size() != 2 || !address || (form.bits != 32 && form.bits != 64)) {
    return false;
  }
  const Arg& data = node.args[form.opcode == Opcode::Ld ? 0 : 1];
  return &data != address && data.width == form.bits && data.form == Operand::Form::Scalar && routine.is_stable(data) &&
         routine.is_stable(*address);
}

void merge_group(Routine& routine, const std::vector<Node*>& group) {
  const Form& form = *group[0]->form;
  const bool loads = form.opcode == Opcode::Ld;
  std::vector<Arg> args;
  for (const Node* node : group) args.push_back(in_vector(node->args[loads ? 0 : 1]));
  args.insert(loads ? args.end() : args.begin(), *group[0]->address());
  Node* place = loads ? *std::ranges::min_element(group) : *std::ranges::max_element(group);
  WARPSIGHT_CHECK(group.size() == 2 || group.size() == 4);
  const Modifier vector = group.size() == 2 ? Modifier::V2 : Modifier::V4;
  const Modifier space = form.mnemonic.find(Category::Space);
  Node merged = routine.make(Mnemonic{form.opcode}.with(space).with(vector).with(TypeFamily::Bits, form.bits),
                             std::move(args), place->origin);
  for (Node* node : group) node->remove();
  *place = std::move(merged);
}

void merge_run(Routine& routine, AccessRun& run, const Alignment& alignment) {
  const unsigned widest = !run.empty() && run.begin()->second->form->space == isa::Space::Constant ? 8 : 16;
  for (auto first = run.begin(); first != run.end();) {
    std::vector<Node*> group;
    auto key = first->first;
    const unsigned size = std::get<2>(key);
    for (auto next = first; next != run.end() && next->first == key && group.size() * size < widest; ++next) {
      group.push_back(next->second);
      std::get<3>(key) += size;
    }
    if (group.size() == 3) group.pop_back();
    while (group.size() > 1 &&
           !alignment.is_multiple(*group[0]->address(), size * static_cast<unsigned>(group.size()))) {
      group.resize(group.size() / 2);
    }
    std::advance(first, group.size());
    if (group.size() > 1) merge_group(routine, group);
  }
  run.clear();
}

void merge_in_space(Routine& routine, const Alignment& alignment, isa::Space space) {
  AccessRun loads, stores;
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      const Effect effect = node.form->has_slow_path() ? Effect::Total : node.form->effect;
      const isa::Space own = node.form->space;
      const bool elsewhere = own != space && (own == isa::Space::Global || own == isa::Space::Local ||
                                              own == isa::Space::Shared || own == isa::Space::Constant);
      if (effect == Effect::None || effect == Effect::Carry || (effect <= Effect::Store && elsewhere)) continue;
      if (effect != Effect::Load) merge_run(routine, loads, alignment);
      if (!is_mergeable(node, routine, space)) {
        merge_run(routine, stores, alignment);
        continue;
      }
      const Arg& address = *node.address();
      const AccessRun::key_type key{address.kind, address.index + address.name, node.form->bits / 8,
                                    sign_extended(address.bits, 32)};
      if (!stores.empty()) {
        // Stores from different bases may overlap.
        const AccessRun::key_type& other = stores.begin()->first;
        const bool apart = std::get<0>(other) == address.kind && std::get<1>(other) == address.index &&
                           std::get<2>(other) == std::get<2>(key) && !stores.contains(key);
        if (effect == Effect::Load || !apart) merge_run(routine, stores, alignment);
      }
      if (sign_extended(address.bits, 32) == static_cast<std::int64_t>(address.bits)) {
        (effect == Effect::Load ? loads : stores).emplace(key, &node);
      } else {
        merge_run(routine, stores, alignment);
      }
    }
    merge_run(routine, loads, alignment);
    merge_run(routine, stores, alignment);
  }
  routine.sweep();
}

}  // namespace

void merge_accesses(Routine& routine) {
  const Alignment alignment{routine, Graph{routine}};
  for (const isa::Space space : {isa::Space::Shared, isa::Space::Local, isa::Space::Constant})
    merge_in_space(routine, alignment, space);
}

}  // namespace warpsight::lower
