#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/isa/instruction.h"
#include "engine/ptx/opcode.h"

namespace warpsight::lower {

/// What limits the moving, copying and removing of an instruction.
enum class Effect : std::uint8_t {
  None,
  Collective,  ///< Reads other lanes' registers, or who is active.
  Carry,       ///< Reads or writes the carry flag.
  Load,
  Store,    ///< Atomics too.
  Order,    ///< No access moves across it: barriers, fences, volatile and asynchronous accesses.
  Total,    ///< Nothing moves across it: calls and clock reads.
  Control,  ///< Ends its block.
};

/// An opcode with its modifiers, and what the passes need to know of it.
struct Form {
  ptx::Opcode opcode;
  std::string_view name;
  std::string_view type, source_type;  ///< The first and the last type named; they differ in `cvt`, for one.
  unsigned bits = 0, source_bits = 0;
  Effect effect = Effect::None;
  isa::Space space = isa::Space::None;
  bool has_result = true;    ///< Whether its first operand is written, unless that is an address.
  bool accumulates = false;  ///< Whether it also reads its results.
  bool read_only = false;    ///< A load of memory that the kernel does not write.

  bool is_barrier() const { return name == "bar" || name == "barrier"; }
  bool has(std::string_view modifier) const { return opcode.has(modifier); }
  /// The first modifier that starts so, or nothing.
  std::string_view find(std::string_view prefix) const;
  bool is_integer() const { return !type.empty() && type.size() <= 3 && type[0] != 'f'; }
  bool is_float() const { return type == "f32" || type == "f64"; }
  bool is_signed() const { return type.starts_with('s'); }
  /// Whether there is no modifier but the type and `others` more.
  bool bare(std::size_t others = 0) const { return opcode.modifiers.size() == 1 + others; }
};

/// Fills in `form` from text such as "ld.global.f32". Its views point into itself, so it must not move afterwards.
void describe(Form& form, std::string_view text);

/// The names of PTX's instructions, sorted.
const std::vector<std::string>& instruction_names();

}  // namespace warpsight::lower
