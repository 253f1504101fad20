#pragma once

#include "engine/exec/code/decoder.h"
#include "engine/exec/state/context.h"

namespace warpsight::exec {

/// A collective's operands.
namespace slot {
enum : u8 { result, passed, value, members, lane, control };
}

/// `lanes` carry out a collective, together with the others in `present`.
inline void report_meeting(const Op& op, Context& context, LaneMask lanes, LaneMask present) {
  if (context.reporter) context.reporter->note_meeting(op, lanes, context.row(op.operands[slot::members]), present);
}

enum class ShuffleMode : u8 { Up, Down, Butterfly, Indexed };

/// The lane that `lane` reads, or `warp_size` if that would be outside its segment.
template <ShuffleMode mode>
u32 shuffle_source(u32 lane, u32 choice, u32 control) {
  choice %= warp_size;
  const u32 segment = (control >> 8) % warp_size;
  const auto limit = static_cast<s32>((lane & segment) | (control % warp_size & ~segment));
  const auto from = static_cast<s32>(mode == ShuffleMode::Up          ? lane - choice
                                     : mode == ShuffleMode::Down      ? lane + choice
                                     : mode == ShuffleMode::Butterfly ? lane ^ choice
                                                                      : (lane & segment) | (choice & ~segment));
  return (mode == ShuffleMode::Up ? from >= limit : from <= limit) ? static_cast<u32>(from) : warp_size;
}

template <ShuffleMode mode>
void run_shuffle(const Op& op, Context& context, LaneMask lanes);

void decode_warp_barrier(Decoder& decoder);

LaneMask gather_whole_warp(const Op& op, Context& context, LaneMask lanes);

/// For an `.aligned` instruction, which has Effect::Steers: the lanes to carry it out for. None while the warp's paths
/// are still coming together.
inline LaneMask whole_warp(const Op& op, Context& context, LaneMask lanes) {
  return lanes != context.warp->live && context.warp->diverged() ? gather_whole_warp(op, context, lanes) : lanes;
}

}  // namespace warpsight::exec
