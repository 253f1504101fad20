#pragma once

#include "engine/api/warp_policy.h"
#include "engine/isa/instruction.h"

namespace warpsight::timing {

/// Which bank of a sub-core's register file holds a register. There is one for each sub-core, and only if
/// `sm.register_banks` is not 0. Chosen by `sm.register_mapping`.
class RegisterMapping : public Policy {
 public:
  static constexpr std::string_view kind = "register mapping";

  struct Operand {
    isa::Register name;  ///< In a trace its number on the card, and for PTX the one that Warpsight has given it.
    unsigned position;   ///< Among the registers that the instruction reads, from 0.
    WarpId warp;
  };

  /// Below `sm.register_banks`.
  virtual unsigned bank_of(const Operand& operand) = 0;
};

}  // namespace warpsight::timing
