#pragma once

#include "engine/exec/vector/rows.h"

// Loads and stores whose lanes all fall, aligned, in one buffer, in the block's shared memory, or on one offset of
// local memory. Anything else, and so every fault, is left to the general handlers.

namespace warpsight::exec::avx2 {

/// A warp's addresses, as offsets from the lowest.
struct Survey {
  enum class Pattern : u8 { Uniform, Contiguous, Scattered };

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
    const Address limit = context.bounds(op, survey.begin).end;
    if (survey.begin >= limit || survey.end > limit) return false;
    survey.space = window == Window::Global ? isa::Space::Global : isa::Space::Constant;
    survey.data = context.host(survey.begin);
  } else if (window == Window::Shared) {
    if (survey.end > context.block->shared_bytes) return false;
    survey.space = isa::Space::Shared;
    survey.data = context.block->shared + survey.begin;
  } else {
    if (window != Window::Local || bytes < 4 || survey.pattern != Survey::Pattern::Uniform ||
        survey.end > std::min<Bytes>(context.block->local_limit, 4 * context.warp->local.size())) {
      return false;
    }
    survey.space = isa::Space::Local;
    survey.data = reinterpret_cast<std::byte*>(&context.warp->local[survey.begin / 4]);
  }
  return survey.begin % bytes == 0;
}

HWY_INLINE void report_survey(Context& context, const Survey& survey, LaneMask lanes, unsigned bytes) {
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

HWY_INLINE bool meets_pending_stores(const Context& context, const Survey& survey, unsigned bytes) {
  if (survey.space != isa::Space::Global || !context.log.may_touch(survey.begin, survey.end)) return false;
  return context.log.touches(survey.begin, survey.end, survey.offsets, bytes);
}

HWY_INLINE const u32* words_at(const std::byte* data) { return reinterpret_cast<const u32*>(data); }

/// Each lane's 16 bytes, as four rows.
HWY_INLINE void fetch_quads(const Survey& survey, Vectors* rows) {
  const auto two = [&](unsigned lane) HWY_ATTR {
    return hn::Combine(words, hn::LoadU(four_words, words_at(survey.data + survey.offsets.lane[lane + 4])),
                       hn::LoadU(four_words, words_at(survey.data + survey.offsets.lane[lane])));
  };
  WARPSIGHT_EACH_VECTOR(at) {
    const Words a = two(at), b = two(at + 1), c = two(at + 2), d = two(at + 3);
    const Words ac_low = hn::InterleaveLower(words, a, c), ac_high = hn::InterleaveUpper(words, a, c);
    const Words bd_low = hn::InterleaveLower(words, b, d), bd_high = hn::InterleaveUpper(words, b, d);
    rows[0][at] = hn::InterleaveLower(words, ac_low, bd_low);
    rows[1][at] = hn::InterleaveUpper(words, ac_low, bd_low);
    rows[2][at] = hn::InterleaveLower(words, ac_high, bd_high);
    rows[3][at] = hn::InterleaveUpper(words, ac_high, bd_high);
  }
}

/// Each lane's data as words. Whole words are read, and whole rows if contiguous: all memories have room for that.
template <unsigned bytes>
HWY_INLINE void fetch_words(const Survey& survey, LaneMask lanes, Vectors* rows) {
  constexpr unsigned count = (bytes + 3) / 4;
  if (survey.space == isa::Space::Local) {
    for (unsigned word = 0; word < count; ++word) rows[word] = read_row(words_at(survey.data) + word * warp_size);
  } else if (survey.pattern == Survey::Pattern::Uniform) {
    for (unsigned word = 0; word < count; ++word) {
      u32 value = 0;
      std::memcpy(&value, survey.data + 4 * word, std::min(bytes, 4U));
      WARPSIGHT_EACH_VECTOR(at) rows[word][at] = hn::Set(words, value);
    }
  } else if (bytes == 4 && survey.pattern == Survey::Pattern::Contiguous) {
    WARPSIGHT_EACH_VECTOR(at) rows[0][at] = hn::LoadU(words, words_at(survey.data) - first_lane(lanes) + at);
  } else if constexpr (bytes == 16) {
    fetch_quads(survey, rows);
  } else {
    for (unsigned word = 0; word < count; ++word) {
      WARPSIGHT_EACH_VECTOR(at) {
        const auto offsets = hn::BitCast(signed_words, vector_at(survey.offsets.lane.data(), at));
        rows[word][at] = hn::GatherOffset(words, words_at(survey.data) + word, offsets);
      }
    }
  }
}

/// Parts that are narrower than a word, or that fill a 64-bit register.
inline void extend_parts(const Op& op, Context& context, LaneMask lanes, const Vectors* rows) {
  const auto form = op.options.as<MemoryForm>();
  const int bits = 8 * form.part_bytes;
  for (int part = 0; part < form.parts; ++part) {
    Vectors low, high;
    WARPSIGHT_EACH_VECTOR(at) {
      const Words top = hn::ShiftLeftSame(rows[part * bits / 32][at], 32 - bits - part * bits % 32);
      const auto with_sign = hn::BitCast(signed_words, top);
      low[at] = form.with_sign ? hn::BitCast(words, hn::ShiftRightSame(with_sign, 32 - bits))
                               : hn::ShiftRightSame(top, 32 - bits);
      high[at] = form.with_sign ? hn::BitCast(words, hn::BroadcastSignBit(with_sign)) : hn::Zero(words);
    }
    write_row(context.row(op.operands[part]), lanes, low);
    if (form.widens) write_row(context.row(op.operands[part]) + warp_size, lanes, high);
  }
}

template <unsigned bytes>
void load_quickly(const Op& op, Context& context, LaneMask lanes) {
  constexpr unsigned count = (bytes + 3) / 4;
  const auto form = op.options.as<MemoryForm>();
  Survey survey;
  if (!take_survey<bytes>(op, context, lanes, pointer_of(op), form.window, survey) ||
      meets_pending_stores(context, survey, bytes)) {
    return load<bytes>(op, context, lanes);
  }
  if (form.polls) context.note_poll(op, address_in(context, pointer_of(op), first_lane(lanes)));
  report_survey(context, survey, lanes, bytes);
  Vectors rows[count];  // NOLINT(modernize-avoid-c-arrays)
  fetch_words<bytes>(survey, lanes, rows);
  if (bytes < 4 || form.part_bytes < 4 || form.widens) return extend_parts(op, context, lanes, rows);
  for (unsigned word = 0; word < count; ++word) write_row(context.row(op.operands[word]), lanes, rows[word]);
}

/// Writes each lane's data at `to` plus its offset.
template <unsigned bytes>
HWY_INLINE void scatter_words(std::byte* to, const Row& offsets, LaneMask lanes, const u32* const* sources) {
  for (const unsigned lane : EachBit{lanes}) {
    for (unsigned word = 0; word < (bytes + 3) / 4; ++word) {
      std::memcpy(to + offsets.lane[lane] + 4 * word, &sources[word][lane], std::min(bytes, 4U));
    }
  }
}

template <unsigned bytes>
HWY_INLINE void deposit_words(std::byte* to, const Survey& survey, LaneMask lanes, const u32* const* sources) {
  if (bytes < 4 || lanes != all_lanes || survey.pattern != Survey::Pattern::Contiguous) {
    return scatter_words<bytes>(to, survey.offsets, lanes, sources);
  }
  auto* target = reinterpret_cast<u32*>(to);
  WARPSIGHT_EACH_VECTOR(at) {
    const Words first = vector_at(sources[0], at);
    if constexpr (bytes == 4) hn::StoreU(first, words, target + at);
    if constexpr (bytes == 8) hn::StoreInterleaved2(first, vector_at(sources[1], at), words, target + 2 * at);
    if constexpr (bytes == 16) {
      hn::StoreInterleaved4(first, vector_at(sources[1], at), vector_at(sources[2], at), vector_at(sources[3], at),
                            words, target + 4 * at);
    }
  }
}

template <unsigned bytes>
HWY_INLINE void log_store(Context& context, const Survey& survey, LaneMask lanes, const u32* const* sources) {
  context.ask_for_edge();
  const Bytes extent = survey.end - survey.begin;
  if (survey.pattern != Survey::Pattern::Scattered && extent <= Bytes{bytes} * std::popcount(lanes)) {
    return deposit_words<bytes>(context.log.add_range(context.now, survey.begin, extent), survey, lanes, sources);
  }
  const WindowLog::Entry entry{context.now, survey.begin, survey.end, WindowLog::Kind::Scatter, bytes, lanes};
  Survey dense;
  dense.pattern = Survey::Pattern::Contiguous;
  WARPSIGHT_EACH_VECTOR(at)
  hn::Store(hn::ShiftLeft<std::countr_zero(bytes)>(hn::Iota(words, at)), words, &dense.offsets.lane[at]);
  deposit_words<bytes>(context.log.add_lanes(entry, context.step->access.addresses, bytes * warp_size), dense,
                       all_lanes, sources);
}

/// Joins parts that are narrower than a word.
inline void pack_parts(const Op& op, const Context& context, Row* rows) {
  const auto form = op.options.as<MemoryForm>();
  const int bits = 8 * form.part_bytes;
  for (int part = 0; part < form.parts; ++part) {
    u32* row = rows[part * bits / 32].lane.data();
    const int shift = part * bits % 32;
    WARPSIGHT_EACH_VECTOR(at) {
      const Words value = vector_at(context.row(op.operands[part]), at) & hn::Set(words, (1U << bits) - 1);
      hn::Store(shift == 0 ? value : vector_at(row, at) | hn::ShiftLeftSame(value, shift), words, row + at);
    }
  }
}

template <unsigned bytes>
void store_quickly(const Op& op, Context& context, LaneMask lanes) {
  constexpr unsigned count = (bytes + 3) / 4;
  const auto form = op.options.as<MemoryForm>();
  Survey survey;
  if (!take_survey<bytes>(op, context, lanes, pointer_of(op), form.window, survey) ||
      (context.direct && survey.space == isa::Space::Global && !context.chip.memory_changed)) {
    return store<bytes>(op, context, lanes);
  }
  report_survey(context, survey, lanes, bytes);
  std::array<Row, 2> packed;
  const bool packs = bytes <= 8 && form.parts > count;
  if (packs) pack_parts(op, context, packed.data());
  std::array<const u32*, count> sources;
  for (unsigned word = 0; word < count; ++word)
    sources[word] = packs ? packed[word % 2].lane.data() : context.row(op.operands[word]);

  if (survey.space == isa::Space::Local) {
    for (unsigned word = 0; word < count; ++word) {
      write_row(reinterpret_cast<u32*>(survey.data) + word * warp_size, lanes, read_row(sources[word]));
    }
  } else if (survey.space == isa::Space::Global && !context.direct) {
    log_store<bytes>(context, survey, lanes, sources.data());
  } else {
    deposit_words<bytes>(survey.data, survey, lanes, sources.data());
  }
}

template <unsigned... sizes>
void add_sizes(Replacements& table) {
  ((table[load<sizes>] = load_quickly<sizes>, table[store<sizes>] = store_quickly<sizes>), ...);
}

inline void add_memory(Replacements& table) { add_sizes<1, 2, 4, 8, 16>(table); }

}  // namespace warpsight::exec::avx2
