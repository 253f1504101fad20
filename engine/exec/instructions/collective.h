#pragma once

#include "engine/exec/code/decoder.h"
#include "engine/exec/state/block.h"

namespace warpsight::exec {

/// A collective's operands.
namespace slot {
enum : u8 { result, passed, value, members, lane, control };
}

/// Whether all 32 lanes carry out a collective, and each names all.
inline bool is_of_all_lanes(const Op& op, const Context& context, LaneMask lanes) {
  const u32* members = context.row(op.operands[slot::members]);
  if (op.operands[slot::members] % bank_count == static_cast<u32>(Bank::Literals))
    return (lanes & members[0]) == all_lanes;
  for (unsigned lane = 0; lane < warp_size; ++lane) lanes &= members[lane];
  return lanes == all_lanes;
}

/// `lanes` carry out a collective, together with the others in `present`.
inline void report_meeting(const Op& op, Context& context, LaneMask lanes, LaneMask present) {
  if (context.block->observer == nullptr) return;
  if (is_of_all_lanes(op, context, lanes)) {
    context.warp->has_met = true;
  } else {
    context.reporter->note_meeting(op, lanes, context.row(op.operands[slot::members]), present);
  }
}

/// Whether an observer may have to hear which lanes a shuffle reads.
inline bool is_shuffle_watched(const Op& op, const Context& context, LaneMask lanes) {
  return context.block->observer != nullptr &&
         (context.warp->following == ObservedBlock::Following::Yes || !is_of_all_lanes(op, context, lanes));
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
  if (lanes != context.warp->live && context.warp->diverged()) lanes = gather_whole_warp(op, context, lanes);
  context.warp->has_met |= lanes != 0;
  return lanes;
}

}  // namespace warpsight::exec
