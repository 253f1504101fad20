#include "engine/lower/ir/form.h"

#include <utility>

namespace warpsight::lower {
namespace {

Effect effect_of(const Form& form) {
  using enum Modifier;
  if (form.has(Cc)) return Effect::Carry;
  const Effect plain = info(form.opcode).effect;
  if (plain != Effect::Load && plain != Effect::Store) return plain;
  const bool is_ordered = form.has_any({Volatile, Acquire, Release, AcqRel, Mmio, Async, Cv}) ||
                          (plain == Effect::Load && form.has(Relaxed));
  return is_ordered ? Effect::Order : plain;
}

isa::Space space_of(const Form& form) {
  switch (form.mnemonic.find(Category::Space)) {
    case Modifier::Unknown: break;
    case Modifier::Global: return isa::Space::Global;
    case Modifier::SharedCluster: return isa::Space::RemoteShared;
    case Modifier::Shared:
    case Modifier::SharedCta: return isa::Space::Shared;
    case Modifier::Local: return isa::Space::Local;
    default: return isa::Space::Constant;  // A kernel's parameters are constant memory too.
  }
  if (has_trait(form.opcode, isa::trait::image)) return isa::Space::Global;
  return has_trait(form.opcode, isa::trait::generic_address) ? isa::Space::Generic : isa::Space::None;
}

bool writes_first_operand(const Form& form) {
  if (form.is_barrier()) return form.has(Modifier::Red);
  if (form.opcode == Opcode::Wgmma) return form.has(Modifier::MmaAsync);
  return !has_trait(form.opcode, isa::trait::no_result);
}

}  // namespace

Form::Form(Mnemonic described) : mnemonic(std::move(described)), opcode(mnemonic.opcode()) {
  for (const Modifier modifier : mnemonic.modifiers()) {
    if (category_of(modifier) != Category::Type) continue;
    source_type = type_of(modifier);
    if (type == Type::None) type = source_type;
  }
  bits = bits_of(type);
  source_bits = bits_of(source_type);
  effect = effect_of(*this);
  space = space_of(*this);
  has_result = writes_first_operand(*this);
  accumulates = opcode == Opcode::Wgmma && has_result;
  read_only = effect == Effect::Load &&
              (space == isa::Space::Constant || has(Modifier::Nc) || has_trait(opcode, isa::trait::read_only));
}

}  // namespace warpsight::lower
