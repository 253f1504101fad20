#pragma once

#include "engine/exec/vector/survey.h"

namespace warpsight::exec::avx2 {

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

HWY_INLINE bool has_any(LaneMask lanes, unsigned at) { return (lanes >> at & 0xff) != 0; }

HWY_INLINE Words spread_word(const std::byte* data) {
  u32 value = 0;
  std::memcpy(&value, data, sizeof value);
  return hn::Set(words, value);
}

HWY_INLINE Words fetch_eight(const std::byte* data, const u32* offsets) {
  const auto two = [&](unsigned lane) HWY_ATTR {
    return hn::BitCast(pairs, hn::OddEven(spread_word(data + offsets[lane + 1]), spread_word(data + offsets[lane])));
  };
  return hn::BitCast(words, hn::ConcatUpperLower(pairs, hn::OddEven(two(6), two(4)), hn::OddEven(two(2), two(0))));
}

/// Each lane's data as words. Whole words are read, and whole rows if contiguous: all memories have room for that.
template <unsigned bytes>
HWY_INLINE void fetch_words(Survey& survey, LaneMask lanes, Vectors* rows) {
  constexpr unsigned count = (bytes + 3) / 4;
  if (takes_local_rows<bytes>(survey)) {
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
  } else {  // Not the host's gather, which many processors run from microcode.
    for (unsigned word = 0; word < count; ++word) {
      WARPSIGHT_EACH_VECTOR(at) {
        const u32* offsets = &survey.offsets.lane[at];
        const std::byte* data = survey.data + 4 * word;
        rows[word][at] = has_any(lanes, at) ? fetch_eight(data, offsets) : hn::Zero(words);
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
  if (take_survey<bytes>(op, context, lanes, pointer_of(op), form.window, survey)
          ? meets_pending_stores(op, context, survey, lanes, bytes)
          : !survey_parameter<bytes>(context, lanes, pointer_of(op), form.window, survey)) {
    return load<bytes>(op, context, lanes);
  }
  if (form.polls) context.note_poll(op, address_in(context, pointer_of(op), first_lane(lanes)));
  begin_access(op, context, survey, lanes, Verb::Load, bytes);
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
  if (is_dense(survey, lanes, bytes)) {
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

template <unsigned bytes>
HWY_INLINE void draft_store(const Op& op, Draft& draft, const Survey& survey, LaneMask lanes,
                            const u32* const* sources) {
  draft.enter(op.instruction);
  std::array<std::byte, bytes * warp_size> data;
  if (is_dense(survey, lanes, bytes)) {
    deposit_words<bytes>(data.data(), survey, lanes, sources);
    return draft.write(survey.begin, data.data(), survey.end - survey.begin);
  }
  for (const unsigned lane : EachBit{lanes}) {
    for (unsigned word = 0; word < (bytes + 3) / 4; ++word)
      std::memcpy(&data[4 * word], &sources[word][lane], std::min(bytes, 4U));
    draft.write(survey.begin + survey.offsets.lane[lane], data.data(), bytes);
  }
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

/// `value_of` gives a lane's bytes. They are looked at only if the store meets another.
template <unsigned bytes, class ValueOf>
class SurveyedValues final : public StoredValues {
 public:
  SurveyedValues(const Context& context, const Survey& survey, ValueOf value_of)
      : context_(context), survey_(survey), value_of_(value_of) {}

  bool is_repeat(unsigned lane) const override {
    const std::array<std::byte, bytes> value = value_of_(lane);
    const u32 offset = survey_.offsets.lane[lane];
    return survey_.space == isa::Space::Global ? context_.reporter->will_hold(survey_.begin + offset, value)
                                               : std::memcmp(survey_.data + offset, value.data(), bytes) == 0;
  }
  bool are_equal(unsigned lane, unsigned other) const override { return value_of_(lane) == value_of_(other); }

 private:
  const Context& context_;
  const Survey& survey_;
  ValueOf value_of_;
};

template <unsigned bytes>
void store_quickly(const Op& op, Context& context, LaneMask lanes) {
  constexpr unsigned count = (bytes + 3) / 4;
  const auto form = op.options.as<MemoryForm>();
  Survey survey;
  if (!take_survey<bytes>(op, context, lanes, pointer_of(op), form.window, survey) ||
      (context.direct && survey.space == isa::Space::Global && !context.device.memory_changed)) {
    return store<bytes>(op, context, lanes);
  }
  std::array<Row, 2> packed;
  const bool packs = bytes <= 8 && form.parts > count;
  if (packs) pack_parts(op, context, packed.data());
  std::array<const u32*, count> sources;
  for (unsigned word = 0; word < count; ++word)
    sources[word] = packs ? packed[word % 2].lane.data() : context.row(op.operands[word]);
  const auto value_of = [&sources](unsigned lane) {
    std::array<std::byte, bytes> value;
    for (unsigned word = 0; word < count; ++word)
      std::memcpy(&value[4 * word], &sources[word][lane], std::min(bytes, 4U));
    return value;
  };
  const SurveyedValues<bytes, decltype(value_of)> values{context, survey, value_of};
  begin_access(op, context, survey, lanes, Verb::Store, bytes, &values);

  if (takes_local_rows<bytes>(survey)) {
    for (unsigned word = 0; word < count; ++word) {
      write_row(reinterpret_cast<u32*>(survey.data) + word * warp_size, lanes, read_row(sources[word]));
    }
  } else if (survey.space == isa::Space::Global && !context.direct) {
    log_store<bytes>(context, survey, lanes, sources.data());
  } else if (survey.space == isa::Space::Global && context.draft != nullptr) {
    draft_store<bytes>(op, *context.draft, survey, lanes, sources.data());
  } else {
    deposit_words<bytes>(survey.data, survey, lanes, sources.data());
  }
}

inline void word_atomic_quickly(const Op& op, Context& context, LaneMask lanes) {
  const auto& atomic = op.details<Atomic>();
  Survey survey;
  if (!take_survey<4>(op, context, lanes, atomic.pointer, atomic.request.window, survey) ||
      survey.space == isa::Space::Local) {
    return run_word_atomic(op, context, lanes);
  }
  const bool returns = !atomic.results.empty(), global = survey.space == isa::Space::Global;
  if (returns) context.note_poll(op, address_in(context, atomic.pointer, first_lane(lanes)));
  begin_access(op, context, survey, lanes, Verb::Atomic, 4);
  const u32* operands = context.row(atomic.sources[0]);
  if (global && !context.direct) {
    std::memcpy(log_atomic(op, context, lanes, context.step->access.addresses, {survey.begin, survey.end}), operands,
                sizeof(Row));
    return;
  }
  u32* results = returns ? context.row(atomic.results[0]) : nullptr;
  if (global && context.draft != nullptr) {
    context.draft->enter(op.instruction);
    for (const unsigned lane : EachBit{lanes}) {
      const u32 operand = operands[lane];
      context.draft->update(survey.begin + survey.offsets.lane[lane], atomic.update,
                            std::as_bytes(std::span{&operand, 1}),
                            returns ? reinterpret_cast<std::byte*>(results + lane) : nullptr);
    }
    return;
  }
  if (atomic.loops[global](survey.data, survey.offsets, lanes, operands, results) && global)
    context.device.memory_changed = true;
}

/// For lanes that each copy all of their bytes or none.
template <unsigned bytes>
void copy_to_shared_quickly(const Op& op, Context& context, LaneMask lanes) {
  const auto& copy = op.details<AsyncCopy>();
  LaneMask whole = 0, none = 0;
  WARPSIGHT_EACH_VECTOR(at) {
    const Words wanted = vector_at(context.row(copy.source_bytes), at);
    whole |= lanes_of(wanted == hn::Set(words, bytes), at);
    none |= lanes_of(wanted == hn::Zero(words), at);
  }
  const LaneMask reading = lanes & whole & context.predicate(copy.reads);
  Survey to, from;
  if (reading == 0 || (lanes & ~(whole | none)) != 0 ||
      !take_survey<bytes>(op, context, lanes, copy.to, Window::Shared, to) ||
      !take_survey<bytes>(op, context, reading, copy.from, Window::Global, from) ||
      meets_pending_stores(op, context, from, reading, bytes)) {
    return copy_to_shared<bytes>(op, context, lanes);
  }
  begin_access(op, context, from, reading, Verb::Load, bytes);
  const auto value_of = [&](unsigned lane) {
    std::array<std::byte, bytes> value{};
    if (has_lane(reading, lane)) std::memcpy(value.data(), from.data + from.offsets.lane[lane], bytes);
    return value;
  };
  const SurveyedValues<bytes, decltype(value_of)> values{context, to, value_of};
  show_to_observer(op, context, to, lanes, Verb::Store, bytes, &values);
  for (const unsigned lane : EachBit{reading})
    std::memcpy(to.data + to.offsets.lane[lane], from.data + from.offsets.lane[lane], bytes);
  for (const unsigned lane : EachBit{lanes & ~reading}) std::memset(to.data + to.offsets.lane[lane], 0, bytes);
}

template <unsigned... sizes>
void add_sizes(Replacements& table) {
  ((table[load<sizes>] = load_quickly<sizes>, table[store<sizes>] = store_quickly<sizes>), ...);
}

inline void add_memory(Replacements& table) {
  add_sizes<1, 2, 4, 8, 16>(table);
  table[run_word_atomic] = word_atomic_quickly;
  table[copy_to_shared<4>] = copy_to_shared_quickly<4>;
  table[copy_to_shared<8>] = copy_to_shared_quickly<8>;
  table[copy_to_shared<16>] = copy_to_shared_quickly<16>;
}

}  // namespace warpsight::exec::avx2
