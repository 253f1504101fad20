#pragma once

#include <cstddef>
#include <vector>

#include "engine/trace/opcode.h"

// A trace shows only the first register of a wide operand. How many follow it is told from the opcode.

namespace warpsight::trace {

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};

/// All 0 unless the opcode is a matrix product that names its shape.
MatrixShape matrix_shape(const Opcode& opcode);

/// Of one 8 x 8 matrix each, for LDSM and STSM.
unsigned matrices_moved(const Opcode& opcode);

/// The bytes that each lane accesses. The opcode is trusted before `traced`, which some tracers get wrong.
unsigned access_bytes(const Opcode& opcode, unsigned traced);

/// In registers.
struct OperandWidths {
  unsigned result = 1;
  std::vector<unsigned> sources;
};

/// `bytes` is from access_bytes, or 0 for an instruction that has no address.
OperandWidths operand_widths(const Opcode& opcode, std::size_t sources, unsigned bytes);

}  // namespace warpsight::trace
