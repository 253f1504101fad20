#pragma once

#include "engine/exec/vector/rows.h"

// The fast ways to memory are for lanes that all fall, aligned, in one buffer, in the block's shared memory, or in
// local memory. Anything else, and so every fault, is left to the general handlers.

namespace warpsight::exec::avx2 {

/// A warp's addresses, as offsets from the lowest.
struct Survey {
  using Pattern = WarpAccess::Pattern;

  Row offsets;  ///< A lane that is not enabled has the offset of the first that is.
  Pattern pattern;
  isa::Space space;
  Address begin, end;
  std::byte* data;  ///< Of `begin`.
};

/// Finds the pattern and the extent of the low words. False if any is misaligned.
template <unsigned bytes>
HWY_INLINE bool survey_offsets(const u32* row, u32 displacement, LaneMask lanes, Survey& survey) {
  const unsigned lane = first_lane(lanes);
  const u32 first = row[lane] + displacement;
  const Words firsts = hn::Set(words, first);
  Vectors low;
  Words unlike = hn::Zero(words), out_of_line = unlike;
  WARPSIGHT_EACH_VECTOR(at) {
    low[at] = vector_at(row, at) + hn::Set(words, displacement);
    Words gap =
        low[at] - hn::ShiftLeft<std::countr_zero(bytes)>(hn::Iota(words, at)) - hn::Set(words, first - lane * bytes);
    if (lanes != all_lanes) {
      low[at] = hn::IfThenElse(mask_at(lanes, at), low[at], firsts);
      gap = hn::IfThenElseZero(mask_at(lanes, at), gap);
    }
    unlike |= low[at] ^ firsts;
    out_of_line |= gap;
  }
  u32 lowest = first, highest = first;
  if (is_zero(unlike)) {
    survey.pattern = Survey::Pattern::Uniform;
  } else if (is_zero(out_of_line)) {
    survey.pattern = Survey::Pattern::Contiguous;
    highest += (warp_size - 1 - std::countl_zero(lanes) - lane) * bytes;
  } else {
    survey.pattern = Survey::Pattern::Scattered;
    if (!is_zero(unlike & hn::Set(words, bytes - 1))) return false;
    lowest = hn::GetLane(hn::MinOfLanes(words, hn::Min(hn::Min(low[0], low[8]), hn::Min(low[16], low[24]))));
    highest = hn::GetLane(hn::MaxOfLanes(words, hn::Max(hn::Max(low[0], low[8]), hn::Max(low[16], low[24]))));
  }
  WARPSIGHT_EACH_VECTOR(at) hn::Store(low[at] - hn::Set(words, lowest), words, &survey.offsets.lane[at]);
  survey.begin = lowest;
  survey.end = Address{highest} + bytes;
  return lowest <= highest && highest - lowest <= INT32_MAX;
}

HWY_INLINE bool is_uniform(const u32* row, LaneMask lanes) {
  const Words first = hn::Set(words, row[first_lane(lanes)]);
  LaneMask same = 0;
  WARPSIGHT_EACH_VECTOR(at) same |= lanes_of(vector_at(row, at) == first, at);
  return (lanes & ~same) == 0;
}

template <unsigned bytes>
HWY_INLINE bool take_survey(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer, Window window,
                            Survey& survey) {
  const u32* high = context.row(pointer.high);
  if (window <= Window::Constant && !is_uniform(high, lanes)) return false;
  if (window == Window::Generic) window = window_of(address_in(context, pointer, first_lane(lanes)));
  const bool global = window <= Window::Constant;
  if (!survey_offsets<bytes>(context.row(pointer.low), global ? 0 : static_cast<u32>(pointer.offset), lanes, survey))
    return false;
  if (global) {
    const Address base = (Address{high[first_lane(lanes)]} << 32) + static_cast<u64>(pointer.offset);
    survey.begin += base;
    survey.end += base;
    const Bounds& bounds = context.bounds(op, survey.begin);
    if (survey.begin >= bounds.end || survey.end > bounds.end) return false;
    survey.begin += bounds.shift;
    survey.end += bounds.shift;
    survey.space = window == Window::Global ? isa::Space::Global : isa::Space::Constant;
    survey.data = context.host(survey.begin);
  } else if (window == Window::Shared) {
    if (survey.end > context.block->shared_bytes) return false;
    survey.space = isa::Space::Shared;
    survey.data = context.block->shared + survey.begin;
  } else {
    if (window != Window::Local || (bytes > 4 && survey.pattern != Survey::Pattern::Uniform) ||
        survey.end > context.block->local_limit || ceil_div(survey.end, 4U) >= context.warp->local.size()) {
      return false;
    }
    survey.space = isa::Space::Local;
    survey.data = reinterpret_cast<std::byte*>(&context.warp->local[survey.begin / 4]);
  }
  return survey.begin % bytes == 0;
}

/// For a load whose lanes all take the same parameter by its address, as when a kernel indexes an array in them.
template <unsigned bytes>
bool survey_parameter(Context& context, LaneMask lanes, const Pointer& pointer, Window window, Survey& survey) {
  const Address address = address_in(context, pointer, first_lane(lanes));
  const auto offset = static_cast<u32>(address);
  RunningLaunch& launch = *context.block->launch;
  if ((window == Window::Generic ? window_of(address) : window) != Window::Parameter || offset % bytes != 0 ||
      Bytes{offset} + bytes > launch.request().parameters.size() || !is_uniform(context.row(pointer.low), lanes) ||
      !is_uniform(context.row(pointer.high), lanes)) {
    return false;
  }
  survey = {.pattern = Survey::Pattern::Uniform,
            .space = isa::Space::Constant,
            .begin = parameter_window + offset,
            .end = parameter_window + offset + bytes,
            .data = launch.parameters() + offset};
  return true;
}

HWY_INLINE void show_to_observer(const Op& op, Context& context, const Survey& survey, LaneMask lanes, Verb verb,
                                 unsigned bytes, const StoredValues* values = nullptr) {
  if (!context.block->is_watched(op, survey.begin, survey.end)) return;
  WarpAccess access{.space = survey.space,
                    .verb = verb,
                    .pattern = survey.pattern,
                    .lanes = lanes,
                    .bytes = bytes,
                    .begin = survey.begin,
                    .end = survey.end,
                    .offsets = survey.offsets.lane.data(),
                    .values = values};
  context.reporter->note_access(op, access);
}

/// Whether the lanes cover all of the extent, each once and in order, or all take the same bytes.
HWY_INLINE bool is_dense(const Survey& survey, LaneMask lanes, unsigned bytes) {
  return survey.pattern != Survey::Pattern::Scattered &&
         survey.end - survey.begin <= Bytes{bytes} * std::popcount(lanes);
}

inline void leave_trail(const Op& op, Trail& trail, const Survey& survey, LaneMask lanes, Verb verb, unsigned bytes) {
  if (verb != Verb::Atomic && is_dense(survey, lanes, bytes)) {
    trail.note(op, survey.space, verb, survey.begin, survey.end);
  } else {
    trail.note_lanes(op, survey.space, verb, survey.begin, survey.offsets, lanes, bytes);
  }
}

/// Begins the access, once it is certain not to go to a general handler: tells the observer and the timing model.
HWY_INLINE void begin_access(const Op& op, Context& context, const Survey& survey, LaneMask lanes, Verb verb,
                             unsigned bytes, const StoredValues* values = nullptr) {
  if (context.watched) {
    show_to_observer(op, context, survey, lanes, verb, bytes, values);
    const bool is_cached = survey.space == isa::Space::Global || survey.space == isa::Space::Constant;
    if (context.trail != nullptr && (is_cached || verb == Verb::Atomic))
      leave_trail(op, *context.trail, survey, lanes, verb, bytes);
  }
  if (context.direct) return;
  isa::Access& access = context.step->access;
  access.space = survey.space;
  access.lanes = lanes;
  access.bytes = bytes;
  for (unsigned at = 0; at < warp_size; at += 4) {
    const auto offsets = hn::PromoteTo(pairs, hn::Load(four_words, &survey.offsets.lane[at]));
    hn::Store(offsets + hn::Set(pairs, survey.begin), pairs, &access.addresses[at]);
  }
}

/// After `begin_access`: whether it is to whole rows of local memory. For any other access to local memory, this turns
/// the offsets into those of the interleaved rows.
template <unsigned bytes>
HWY_INLINE bool takes_local_rows(Survey& survey) {
  if (survey.space != isa::Space::Local) return false;
  if (bytes >= 4 && survey.pattern == Survey::Pattern::Uniform) return true;
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const u32 offset = survey.offsets.lane[lane] + static_cast<u32>(survey.begin % 4);
    survey.offsets.lane[lane] = offset / 4 * u32{sizeof(Row)} + 4 * lane + offset % 4;
  }
  survey.pattern = Survey::Pattern::Scattered;
  return false;
}

/// Notes the load, and returns whether the draft has written any of its bytes.
HWY_INLINE bool meets_draft(const Op& op, Draft& draft, const Survey& survey, LaneMask lanes, unsigned bytes) {
  if (!draft.enter(op.instruction)) {
    draft.read_loosely(survey.begin, survey.end);
    return false;
  }
  if (is_dense(survey, lanes, bytes)) return draft.read_exactly(survey.begin, survey.end);
  for (const unsigned lane : EachBit{lanes}) {
    const Address address = survey.begin + survey.offsets.lane[lane];
    if (draft.read_exactly(address, address + bytes)) return true;
  }
  return false;
}

HWY_INLINE bool meets_pending_stores(const Op& op, const Context& context, const Survey& survey, LaneMask lanes,
                                     unsigned bytes) {
  if (survey.space == isa::Space::Shared || survey.space == isa::Space::Local) return false;
  if (context.draft != nullptr) return meets_draft(op, *context.draft, survey, lanes, bytes);
  if (survey.space != isa::Space::Global || !context.log.may_touch(survey.begin, survey.end)) return false;
  return context.log.touches(survey.begin, survey.end, survey.offsets, bytes);
}

HWY_INLINE const u32* words_at(const std::byte* data) { return reinterpret_cast<const u32*>(data); }

}  // namespace warpsight::exec::avx2
