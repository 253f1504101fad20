#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/isa/instruction.h"

namespace warpsight::isa {

/// The first word of a PTX instruction, such as the `ld` of `ld.global.f32`. Each is a line of opcodes.def.
enum class Opcode : std::uint16_t {
  Unknown,
#define OPCODE(name, ...) name,
#include "engine/isa/opcodes.def"
#undef OPCODE
};

/// What an instruction does besides computing its result. It limits how lowering may move, copy or remove it.
enum class Effect : std::uint8_t {
  None,
  Collective,  ///< Reads other lanes' registers, or which lanes are active.
  Carry,       ///< Reads or writes the carry flag.
  Load,
  Store,    ///< Atomics too.
  Order,    ///< No access moves across it: barriers, fences, volatile and asynchronous accesses.
  Total,    ///< Nothing moves across it: calls and clock reads.
  Control,  ///< Ends its basic block.
};

/// The bits of OpcodeInfo::traits.
namespace trait {
inline constexpr unsigned none = 0;
inline constexpr unsigned no_result = 1;        ///< Its first operand is read, and not written.
inline constexpr unsigned generic_address = 2;  ///< Without a state space, its address may point into any.
inline constexpr unsigned image = 4;            ///< It accesses a texture or a surface, and so global memory.
inline constexpr unsigned read_only = 8;        ///< It reads only what the kernel does not write.
inline constexpr unsigned video = 16;           ///< Its operands may select bytes or halves, as in `%r1.b0`.
inline constexpr unsigned internal = 32;        ///< Lowering makes it; a PTX file cannot name it.
}  // namespace trait

/// What holds for an opcode unless a modifier says otherwise, as `.volatile` does of an effect.
struct OpcodeInfo {
  std::string_view spelling;
  Effect effect = Effect::None;
  Kind kind = Kind::Compute;        ///< What it asks of the timing model.
  unsigned first_architecture = 0;  ///< 80 if it came with sm_80; 0 if every card that we simulate has it.
  unsigned traits = trait::none;
};

inline constexpr auto opcode_table = [] {
  using namespace trait;
  return std::to_array<OpcodeInfo>({
      OpcodeInfo{},
#define OPCODE(name, spelling, effect, kind, first, traits) \
  OpcodeInfo{spelling, Effect::effect, Kind::kind, first, traits},
#include "engine/isa/opcodes.def"
#undef OPCODE
  });
}();

constexpr const OpcodeInfo& info(Opcode opcode) { return opcode_table[static_cast<unsigned>(opcode)]; }
constexpr bool has_trait(Opcode opcode, unsigned bit) { return (info(opcode).traits & bit) != 0; }

/// Opcode::Unknown if `word` spells none.
constexpr Opcode opcode_named(std::string_view word) {
  for (std::size_t at = 1; at < opcode_table.size(); ++at) {
    if (opcode_table[at].spelling == word) return static_cast<Opcode>(at);
  }
  return Opcode::Unknown;
}

}  // namespace warpsight::isa
