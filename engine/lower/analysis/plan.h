#pragma once

#include <cstdint>

#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

/// What the assembler plans for when it orders instructions, as the stall counts in its output show. The timing model
/// has its own figures.
struct Plan {
  enum Pipe : std::uint8_t { Other, Alu, Multiplier, Float, Double, Special, Memory, Constant, Uniform, Tensor, pipes };

  /// Of a node that has its machine opcode.
  explicit Plan(const Node& node);

  Pipe pipe = Other;
  unsigned latency = 4;   ///< One more if the result goes to another pipe.
  unsigned interval = 1;  ///< Until the pipe takes the warp's next instruction.
};

/// From a comparison to an instruction that it guards.
inline constexpr unsigned planned_guard_latency = 13;

}  // namespace warpsight::lower
