#pragma once

#include "engine/exec/memory/access.h"
#include "engine/exec/texture.h"

namespace warpsight::exec {

/// The operand `[handle, {coordinates}]` of a texture or surface instruction.
struct ImageOperand {
  Pointer handle;
  std::optional<Ref> layer;
  std::vector<Ref> coordinates;
  bool cube = false;
};

/// Also takes the geometry.
ImageOperand take_image_operand(Decoder& decoder, std::size_t index);

/// Faults if the lane's handle is none.
const Texture& texture_of(const Op& op, Context& context, const Pointer& handle, unsigned lane);

}  // namespace warpsight::exec
