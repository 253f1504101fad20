// Instructions in which a warp's lanes exchange values. If one names lanes that are on another path, it waits for them.

#include "engine/exec/instructions/collective.h"

#include <algorithm>
#include <utility>

#include "engine/exec/instructions/families.h"
#include "engine/exec/state/paths.h"

namespace warpsight::exec {
namespace {

struct CollectiveForm {
  u8 mode = 0;
  u8 rows = 0;  ///< Of the value; 0 for a predicate.
  bool with_sign = false;
};

/// Computes the results of `lanes` from the values that all lanes have left in `all`.
using Exchange = void (*)(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all);

void contribute(const Op& op, const Context& context, LaneMask lanes, Rendezvous& all) {
  const unsigned rows = op.options.as<CollectiveForm>().rows;
  if (rows == 0) all.votes |= context.predicate(op.operands[slot::value]) & lanes;
  for (unsigned row = 0; row < rows; ++row) {
    const u32* values = context.row(next_row(op.operands[slot::value], row));
    if (all.lanes == 0) {
      std::memcpy(&all.values[row], values, sizeof(Row));
    } else {
      for (const unsigned lane : EachBit{lanes}) all.values[row].lane[lane] = values[lane];
    }
  }
  all.lanes |= lanes;
}

template <Exchange exchange>
void collective(const Op& op, Context& context, LaneMask lanes) {
  if (Rendezvous* all = context.rendezvous) {
    if (!all->gathered) return contribute(op, context, lanes, *all);
    report_meeting(op, context, lanes, all->lanes);
    return exchange(op, context, lanes, *all);
  }
  Warp& warp = *context.warp;
  if (warp.diverged()) {
    LaneMask named = 0;
    for (const unsigned lane : EachBit{lanes}) named |= context.row(op.operands[slot::members])[lane];
    if ((named & warp.live & ~warp.lanes) != 0) return park(warp, Path::State::Collective, op, lanes, named);
  }
  Rendezvous all;
  contribute(op, context, lanes, all);
  report_meeting(op, context, lanes, lanes);
  exchange(op, context, lanes, all);
}

LaneMask peers(const Op& op, const Context& context, unsigned lane, const Rendezvous& all) {
  return context.row(op.operands[slot::members])[lane] & all.lanes;
}

void only_meet(const Op& /*op*/, Context& /*context*/, LaneMask /*lanes*/, const Rendezvous& /*all*/) {}

template <ShuffleMode mode>
void report_shuffle(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all) {
  const u32 *choices = context.row(op.operands[slot::lane]), *controls = context.row(op.operands[slot::control]);
  Row sources{};
  LaneMask absent = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const u32 from = shuffle_source<mode>(lane, choices[lane], controls[lane]);
    sources.lane[lane] = from < warp_size ? from : lane;
    if (from < warp_size && from != lane && !has_lane(peers(op, context, lane, all), from)) absent |= lane_bit(lane);
  }
  if (absent != 0 || context.warp->following == ObservedBlock::Following::Yes)
    context.reporter->note_shuffle(op, {.lanes = lanes, .absent = absent, .sources = sources.lane.data()});
}

template <ShuffleMode mode>
void shuffle(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all) {
  if (is_shuffle_watched(op, context, lanes)) report_shuffle<mode>(op, context, lanes, all);
  const u32 *choices = context.row(op.operands[slot::lane]), *controls = context.row(op.operands[slot::control]);
  u32* result = context.row(op.operands[slot::result]);
  LaneMask inside = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const u32 from = shuffle_source<mode>(lane, choices[lane], controls[lane]);
    result[lane] = all.values[0].lane[from < warp_size ? from : lane];
    inside |= LaneMask{from < warp_size} << lane;
  }
  context.set_predicate(op.operands[slot::passed], lanes, inside);
}

void vote(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all) {
  enum : u8 { every, any, uniform, ballot };
  const u8 mode = op.options.as<CollectiveForm>().mode;
  const u32* members = context.row(op.operands[slot::members]);
  if (mode == ballot) {
    u32* result = context.row(op.operands[slot::result]);
    const LaneMask votes = all.votes;
    for (const unsigned lane : EachBit{lanes}) result[lane] = votes & members[lane];
    return;
  }
  LaneMask holds = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const LaneMask voters = members[lane] & all.lanes, votes = all.votes & voters;
    holds |= LaneMask{mode == any ? votes != 0 : votes == voters || (mode == uniform && votes == 0)} << lane;
  }
  context.set_predicate(op.operands[slot::result], lanes, holds);
}

LaneMask lanes_equal_to(const Row& row, u32 value) {
  LaneMask equal = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    equal |= lane_bits[lane] & (row.lane[lane] == value ? all_lanes : 0);
  return equal;
}

void match(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all) {
  const auto form = op.options.as<CollectiveForm>();
  LaneMask unanimous = 0;
  for (LaneMask left = lanes; left != 0;) {
    const u32 low = all.values[0].lane[first_lane(left)], high = all.values[1].lane[first_lane(left)];
    const LaneMask equal =
        lanes_equal_to(all.values[0], low) & (form.rows == 2 ? lanes_equal_to(all.values[1], high) : all_lanes);
    for (const unsigned lane : EachBit{left & equal}) {
      const LaneMask others = peers(op, context, lane, all), same = others & equal;
      unanimous |= LaneMask{same == others} << lane;
      context.row(op.operands[slot::result])[lane] = form.mode == 0 || same == others ? same : 0;
    }
    left &= ~equal;
  }
  context.set_predicate(op.operands[slot::passed], lanes, unanimous);
}

u32 reduce_lanes(CollectiveForm form, const Row& values, LaneMask lanes) {
  enum : u8 { add, minimum, maximum, bit_and, bit_or };
  const u32 bias = form.with_sign ? 0x80000000 : 0;
  u32 total = values.lane[first_lane(lanes)];
  for (const unsigned lane : EachBit{lanes & (lanes - 1)}) {
    const u32 value = values.lane[lane];
    switch (form.mode) {
      case add: total += value; break;
      case minimum: total = std::min(total ^ bias, value ^ bias) ^ bias; break;
      case maximum: total = std::max(total ^ bias, value ^ bias) ^ bias; break;
      case bit_and: total &= value; break;
      case bit_or: total |= value; break;
      default: total ^= value;
    }
  }
  return total;
}

void reduce(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all) {
  const u32* members = context.row(op.operands[slot::members]);
  Row totals;
  LaneMask known = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const LaneMask group = (members[lane] & all.lanes) | lane_bit(lane);
    const unsigned leader = first_lane(group);
    const bool shared = has_lane(known, leader) && members[leader] == members[lane] && has_lane(members[lane], lane);
    totals.lane[lane] =
        shared ? totals.lane[leader] : reduce_lanes(op.options.as<CollectiveForm>(), all.values[0], group);
    known |= lane_bit(lane);
  }
  for (const unsigned lane : EachBit{lanes}) context.row(op.operands[slot::result])[lane] = totals.lane[lane];
}

void elect(const Op& op, Context& context, LaneMask lanes, const Rendezvous& all) {
  LaneMask leaders = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const unsigned leader = first_lane(peers(op, context, lane, all) | lane_bit(lane));
    context.row(op.operands[slot::result])[lane] = leader;
    leaders |= lane_bit(leader);
  }
  context.set_predicate(op.operands[slot::passed], lanes, leaders);
}

void active_mask(const Op& op, Context& context, LaneMask lanes) {
  for (const unsigned lane : EachBit{lanes}) context.row(op.operands[0])[lane] = lanes;
}

/// The forms from before sm_70 have no .sync and no mask, and take the lanes that happen to be there.
Ref take_members(Decoder& d) {
  if (d.take("sync")) return d.source(d.operand_count() - 1);
  const Ref present = d.scratch();
  d.emit(active_mask, {present});
  return present;
}

void decode_shuffle(Decoder& d) {
  constexpr std::array<Handler, 4> handlers{run_shuffle<ShuffleMode::Up>, run_shuffle<ShuffleMode::Down>,
                                            run_shuffle<ShuffleMode::Butterfly>, run_shuffle<ShuffleMode::Indexed>};
  d.require(d.take("b32"));
  d.emit(handlers[d.take_one({"up", "down", "bfly", "idx"})],
         {d.target(0), d.second_target(), d.source(1), take_members(d), d.source(2), d.source(3)}, Effect::Steers,
         CollectiveForm{.rows = 1});
}

void decode_vote(Decoder& d) {
  const auto mode = static_cast<u8>(d.take_one({"all", "any", "uni", "ballot"}));
  d.require(mode == 3 ? d.take("b32") : d.take("pred"));
  d.emit(collective<vote>,
         {d.target(0, mode == 3 ? Shape::Word : Shape::Predicate), 0, d.source(1, Shape::Predicate), take_members(d)},
         Effect::Steers, CollectiveForm{mode});
}

void decode_match(Decoder& d) {
  const CollectiveForm form{static_cast<u8>(d.take_one({"any", "all"})),
                            static_cast<u8>(1 + d.take_one({"b32", "b64"}))};
  d.emit(collective<match>,
         {d.target(0), d.second_target(), d.source(1, form.rows == 2 ? Shape::Pair : Shape::Word), take_members(d)},
         Effect::Steers, form);
}

void decode_reduction(Decoder& d) {
  const CollectiveForm form{static_cast<u8>(d.take_one({"add", "min", "max", "and", "or", "xor"})), 1,
                            d.take_one({"s32", "u32", "b32"}) == 0};
  d.emit(collective<reduce>, {d.target(0), 0, d.source(1), take_members(d)}, Effect::Steers, form);
}

}  // namespace

template <ShuffleMode mode>
void run_shuffle(const Op& op, Context& context, LaneMask lanes) {
  collective<shuffle<mode>>(op, context, lanes);
}
template void run_shuffle<ShuffleMode::Up>(const Op&, Context&, LaneMask);
template void run_shuffle<ShuffleMode::Down>(const Op&, Context&, LaneMask);
template void run_shuffle<ShuffleMode::Butterfly>(const Op&, Context&, LaneMask);
template void run_shuffle<ShuffleMode::Indexed>(const Op&, Context&, LaneMask);

void decode_warp_barrier(Decoder& d) {
  d.emit(collective<only_meet>, {0, 0, always, take_members(d)}, Effect::Steers, CollectiveForm{});
}

LaneMask gather_whole_warp(const Op& op, Context& context, LaneMask lanes) {
  Rendezvous* all = context.rendezvous;
  if (!all) {
    park(*context.warp, Path::State::Collective, op, lanes, all_lanes);
    return 0;
  }
  if (all->gathered) return std::exchange(all->lanes, 0);
  all->lanes |= lanes;
  return 0;
}

void add_collectives(InstructionSet& set) {
  set["shfl"] = decode_shuffle;
  set["vote"] = decode_vote;
  set["match"] = decode_match;
  set["redux"] = decode_reduction;
  set["elect"] = [](Decoder& d) {
    d.emit(collective<elect>, {d.target(0), d.second_target(), always, take_members(d)}, Effect::Steers,
           CollectiveForm{});
  };
  set["activemask"] = [](Decoder& d) {
    d.require(d.take("b32"));
    d.emit(active_mask, {d.target(0)});
  };
}

}  // namespace warpsight::exec
