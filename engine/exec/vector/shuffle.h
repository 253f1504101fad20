#pragma once

#include "engine/exec/vector/rows.h"

namespace warpsight::exec::avx2 {

template <ShuffleMode mode>
HWY_FLATTEN void shuffle_quickly(const Op& op, Context& context, LaneMask lanes) {
  if (context.warp->diverged() || is_shuffle_watched(op, context, lanes)) return run_shuffle<mode>(op, context, lanes);
  context.warp->has_met = true;
  const u32 *choices = context.row(op.operands[slot::lane]), *controls = context.row(op.operands[slot::control]);
  Row sources;
  for (u32 lane = 0; lane < warp_size; ++lane)
    sources.lane[lane] = shuffle_source<mode>(lane, choices[lane], controls[lane]);
  const Vectors values = read_row(context.row(op.operands[slot::value]));
  Vectors results;
  LaneMask outside = 0;
  WARPSIGHT_EACH_VECTOR(at) {
    const Words from = vector_at(sources.lane.data(), at);
    const auto within = hn::IndicesFromVec(words, from & hn::Set(words, step - 1));
    const auto has = [&](u32 bit) HWY_ATTR { return hn::TestBit(from, hn::Set(words, bit)); };
    const auto in_half = [&](unsigned first) HWY_ATTR {
      return hn::IfThenElse(has(step), hn::TableLookupLanes(values[first + step], within),
                            hn::TableLookupLanes(values[first], within));
    };
    results[at] =
        hn::IfThenElse(has(warp_size), values[at], hn::IfThenElse(has(2 * step), in_half(2 * step), in_half(0)));
    outside |= lanes_of(has(warp_size), at);
  }
  write_row(context.row(op.operands[slot::result]), lanes, results);
  context.set_predicate(op.operands[slot::passed], lanes, ~outside);
}

inline void add_shuffles(Replacements& table) {
  table[run_shuffle<ShuffleMode::Up>] = shuffle_quickly<ShuffleMode::Up>;
  table[run_shuffle<ShuffleMode::Down>] = shuffle_quickly<ShuffleMode::Down>;
  table[run_shuffle<ShuffleMode::Butterfly>] = shuffle_quickly<ShuffleMode::Butterfly>;
  table[run_shuffle<ShuffleMode::Indexed>] = shuffle_quickly<ShuffleMode::Indexed>;
}

}  // namespace warpsight::exec::avx2
