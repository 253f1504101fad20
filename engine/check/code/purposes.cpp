#include "engine/check/code/purposes.h"

#include <algorithm>

namespace warpsight::check {
namespace {

/// Takes `slots` from after an operation to before it. Returns the purposes of its results.
u8 step_back(const lower::Program& program, const lower::Operation& operation, std::vector<u8>& slots) {
  const auto add = [&](const lower::Value& value, u8 purposes) {
    for (u32 part = 0; part < slots_in(value); ++part) slots[slot_of(program, value) + part] |= purposes;
  };
  u8 wanted = 0;
  each_result(operation, [&](const lower::Value& value) {
    for (u32 part = 0; part < slots_in(value); ++part) {
      u8& slot = slots[slot_of(program, value) + part];
      wanted |= slot;
      if (operation.guard.kind == ValueKind::None) slot = 0;
    }
  });
  const Opcode opcode = operation.mnemonic.opcode();
  const bool decides = info(opcode).effect == isa::Effect::Control || among(opcode, {Opcode::Atom, Opcode::Red});
  add(operation.guard, decides ? purpose::steers : wanted);
  if (address_of(operation) == nullptr)
    each_source(operation, [&](const lower::Value& value) { add(value, decides ? purpose::steers : wanted); });
  if (opcode == Opcode::Atom && operation.mnemonic.has(Modifier::Cas)) {
    for (const lower::Value& value : operation.operands[2].values) add(value, purpose::compared);
  }
  return wanted;
}

}  // namespace

std::vector<u8> find_purposes(const lower::Program& program, const Flow& flow) {
  std::vector<u8> purposes(program.instructions.size()), slots;
  std::vector at_start(flow.stretches.size(), std::vector<u8>(slot_count(program)));
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t number = flow.stretches.size(); number-- > 0;) {
      const Flow::Stretch& stretch = flow.stretches[number];
      slots.assign(slot_count(program), 0);
      for (const u32 next : stretch.next) std::ranges::transform(slots, at_start[next], slots.begin(), std::bit_or{});
      for (u32 at = stretch.end; at-- > stretch.begin;) {
        const std::vector<lower::Operation>& operations = program.instructions[at].operations;
        for (std::size_t index = operations.size(); index-- > 0;) {
          const u8 wanted = step_back(program, operations[index], slots);
          if (index + 1 == operations.size()) purposes[at] = wanted;
        }
      }
      changed |= slots != at_start[number];
      at_start[number].swap(slots);
    }
  }
  return purposes;
}

}  // namespace warpsight::check
