#pragma once

#include <algorithm>
#include <span>

#include "engine/isa/instruction.h"

// The ports of a sub-core's registers. The assembler spreads operands over the banks, so only their number counts,
// unless a study asks for operand_collectors.h.

namespace warpsight::timing {

/// One register of a whole warp.
inline constexpr unsigned register_bytes = 4 * warp_size;

/// Reads may run this far behind issue, so one instruction with many operands costs nothing, and a run of them does.
inline constexpr Cycle read_lag = 1;

/// Results may queue this long for the write port. So one that comes late slips into a gap, and costs issue time only
/// if nearly every instruction round it writes a register too.
inline constexpr Cycle write_lag = 3;

/// How many general registers it writes. A wide load writes all of its own, even those that nothing reads.
inline unsigned registers_written(const isa::Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const bool writes_elsewhere = opcode.starts_with('U') || opcode.find("2UR") != std::string::npos ||
                                opcode.find("SETP") != std::string::npos || opcode.starts_with("PLOP3");
  if (instruction.writes.empty() || writes_elsewhere) return 0;
  const unsigned width = instruction.kind != isa::Kind::Load ? 0
                         : opcode.ends_with(".128")          ? 4
                         : opcode.ends_with(".64")           ? 2
                                                             : 0;
  return std::max(width, static_cast<unsigned>(instruction.writes.size()));
}

/// A bit for each operand of the last instruction of `code` that need not be read from the register file. Arithmetic
/// keeps its operands at the pipes' entrance, where the next instructions find them again.
inline std::uint32_t reused_operands(std::span<const isa::Instruction> code) {
  constexpr std::size_t reuse_distance = 2;  // Each operand has a place for each of the two banks.
  const auto has = [](const std::vector<isa::Register>& names, isa::Register name) {
    return std::ranges::find(names, name) != names.end();
  };
  const auto is_kept = [&](isa::Register name) {
    for (std::size_t back = 1; back <= reuse_distance && back < code.size(); ++back) {
      const isa::Instruction& earlier = code[code.size() - 1 - back];
      if (earlier.kind != isa::Kind::Compute || has(earlier.writes, name)) return false;
      if (has(earlier.operands, name)) return true;
    }
    return false;
  };
  const isa::Instruction& instruction = code.back();
  if (instruction.kind != isa::Kind::Compute) return 0;
  std::uint32_t reused = 0;
  for (unsigned position = 0; position < std::min<std::size_t>(instruction.operands.size(), 32); ++position)
    reused |= std::uint32_t{is_kept(instruction.operands[position])} << position;
  return reused;
}

/// A `wgmma` writes its sums all the while that it runs: at most four registers for every eight columns.
inline unsigned sums_written(const isa::Instruction& product) {
  return std::min(static_cast<unsigned>(product.operands.size()), 4U * product.count);
}

}  // namespace warpsight::timing
