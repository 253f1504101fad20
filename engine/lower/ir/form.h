#pragma once

#include <cstdint>

#include "engine/isa/instruction.h"
#include "engine/isa/spelled.h"

namespace warpsight::lower {

using isa::Category;
using isa::Effect;
using isa::Mnemonic;
using isa::Modifier;
using isa::Opcode;
using isa::SpelledMnemonic;
using isa::Type;
using isa::TypeFamily;

/// A mnemonic, and what the passes need to know of it. Tables::form makes one for each that a kernel uses.
struct Form {
  explicit Form(Mnemonic described);

  Mnemonic mnemonic;
  Opcode opcode;
  Type type = Type::None, source_type = Type::None;  ///< The first and the last type named; `cvt` names two, for one.
  unsigned bits = 0, source_bits = 0;
  Effect effect = Effect::None;
  isa::Space space = isa::Space::None;
  bool has_result = true;    ///< Whether its first operand is written, unless that is an address.
  bool accumulates = false;  ///< Whether it also reads its results.
  bool read_only = false;    ///< A load of memory that the kernel does not write.

  bool is_barrier() const { return opcode == Opcode::Bar || opcode == Opcode::Barrier; }
  bool has(Modifier modifier) const { return mnemonic.has(modifier); }
  bool has_any(std::initializer_list<Modifier> choices) const { return mnemonic.find(choices) != Modifier::Unknown; }
  bool is_integer() const { return isa::is_scalar_integer(type); }
  /// Single or double precision only.
  bool is_float() const { return type == Type::F32 || type == Type::F64; }
  bool is_signed() const { return isa::is_signed(type); }
  /// Whether its machine code branches round a slower way for unusual operands, and so ends a basic block.
  bool has_slow_path() const {
    return among(opcode, {Opcode::Div, Opcode::Rem, Opcode::Rcp, Opcode::Sqrt}) && (is_float() || bits == 64) &&
           !has(Modifier::Approx) && !has(Modifier::Full);
  }
  /// Whether there is no modifier but the type and `others` more.
  bool bare(std::size_t others = 0) const { return mnemonic.modifiers().size() == 1 + others; }
};

}  // namespace warpsight::lower
