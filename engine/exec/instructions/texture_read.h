#pragma once

#include "engine/exec/instructions/image_operand.h"

namespace warpsight::exec {

/// The details of `tex` and `tld4`.
struct TextureRead {
  ImageOperand image;
  std::vector<Ref> results, offsets;
  std::optional<Ref> level;
  std::array<std::vector<Ref>, 2> gradients;
  Ref resident = discarded_predicate;
  Type type = Type::F32;
  bool whole = false;
  std::optional<unsigned> gathered_channel;
};

/// The handler for a `tex` of four words from one or two dimensions, with no layer and no offsets.
void read_flat_texture(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
