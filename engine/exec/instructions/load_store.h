#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

/// The options of a load or store. Its data are up to four parts, each in a row: whole words, or narrower elements.
/// The operands are the parts' rows, then the address's two.
struct MemoryForm {
  Window window = Window::Generic;
  u8 parts = 1;
  u8 part_bytes = 4;
  bool with_sign = false;  ///< How a load extends a part.
  bool widens = false;     ///< Each target has a second row, for the extension.
  bool polls = false;

  unsigned bytes() const { return unsigned{parts} * part_bytes; }
};

inline constexpr unsigned address_operand = 4;

inline Pointer pointer_of(const Op& op) {
  return {op.operands[address_operand], op.operands[address_operand + 1], op.offset};
}

/// The general handlers. `bytes` is MemoryForm::bytes, and lets vector/ tell the sizes apart.
template <unsigned bytes>
void load(const Op& op, Context& context, LaneMask lanes);
template <unsigned bytes>
void store(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
