#include "engine/lower/front/availability.h"

#include <algorithm>
#include <vector>

namespace warpsight::lower {
namespace {

/// An instruction with one of `opcodes`, and one of `modifiers` if there are any, exists in this range of
/// architectures.
struct Availability {
  std::vector<Opcode> opcodes;
  std::vector<Modifier> modifiers;
  unsigned first = 0, last = ~0U;
};

/// What OpcodeInfo::first_architecture cannot say. From the "Target ISA notes" of the PTX manual, newest first.
const std::vector<Availability>& availabilities() {
  using enum Modifier;
  static const std::vector<Availability> all{
      {{Opcode::Wgmma}, {}, 90, 90},
      {{Opcode::Cp}, {Bulk}, 90},
      {{Opcode::St, Opcode::Red}, {Async}, 90},
      {{Opcode::Barrier}, {Cluster}, 90},
      {{Opcode::Mbarrier}, {TryWait, ExpectTx, CompleteTx}, 90},
      {{Opcode::Ld, Opcode::St, Opcode::Atom, Opcode::Red, Opcode::Mbarrier}, {SharedCluster}, 90},
      {{Opcode::Atom, Opcode::Red}, {BF16, BF16x2, B128, V2, V4, V8}, 90},
      {{Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Setp, Opcode::Set, Opcode::Tanh, Opcode::Ex2},
       {BF16, BF16x2},
       90},
      {{Opcode::Add, Opcode::Min, Opcode::Max}, {S16x2, U16x2}, 90},
      {{Opcode::Mma, Opcode::Cvt}, {E4M3, E5M2, E4M3x2, E5M2x2}, 89},
      {{Opcode::Cp}, {Async}, 80},
      {{Opcode::Mma, Opcode::Wmma},
       {TF32, BF16, F64, Sp, SpOrderedMetadata, M16n8k32, M16n8k64, M16n8k128, M16n8k256},
       80},
      {{Opcode::Mma}, {M16n8k16}, 80},
      {{Opcode::Fma, Opcode::Cvt, Opcode::Abs, Opcode::Neg, Opcode::Min, Opcode::Max}, {BF16, BF16x2, TF32}, 80},
      {{Opcode::Min, Opcode::Max}, {F16, F16x2}, 80},
      {{Opcode::Ex2}, {F16, F16x2}, 75},
      {{Opcode::Mma}, {M16n8k8, S8, U8, S4, U4, B1}, 75},
      {{Opcode::Wmma}, {S4, U4, B1}, 75},
      {{Opcode::Wmma}, {S8, U8}, 72},
  };
  return all;
}

}  // namespace

std::optional<std::string> lacking_instruction(const Form& form, unsigned architecture) {
  const isa::OpcodeInfo& opcode = info(form.opcode);
  const std::span<const Modifier> modifiers = form.mnemonic.modifiers();
  for (const Availability& rule : availabilities()) {
    if ((architecture >= rule.first && architecture <= rule.last) || std::ranges::count(rule.opcodes, form.opcode) == 0)
      continue;
    if (rule.modifiers.empty()) return std::string{opcode.spelling};
    const auto found = std::ranges::find_first_of(modifiers, rule.modifiers);
    if (found == modifiers.end()) continue;
    const Mnemonic name = Mnemonic{form.opcode}.with(*found);
    return (*found == Modifier::Bulk ? name.with_first(Modifier::Async) : name).text();
  }
  if (architecture < opcode.first_architecture) return std::string{opcode.spelling};
  return std::nullopt;
}

}  // namespace warpsight::lower
