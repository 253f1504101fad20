#pragma once

#include "engine/exec/code/decoder.h"
#include "engine/exec/state/context.h"

namespace warpsight::exec {

void decode_warp_barrier(Decoder& decoder);

LaneMask gather_whole_warp(const Op& op, Context& context, LaneMask lanes);

/// For an `.aligned` instruction, which has Effect::Steers: the lanes to carry it out for. None while the warp's paths
/// are still coming together.
inline LaneMask whole_warp(const Op& op, Context& context, LaneMask lanes) {
  return context.warp->diverged() ? gather_whole_warp(op, context, lanes) : lanes;
}

}  // namespace warpsight::exec
