// Prefetches, eviction policies and other advice to the caches. None of it changes a result: `discard` leaves the data
// undefined, so they may as well stay.

#include "engine/exec/instructions/cache_advice.h"

#include "engine/exec/instructions/families.h"
#include "engine/exec/memory/access.h"

namespace warpsight::exec {
namespace {

/// Advice never faults: what is out of bounds is dropped.
void advise(const Op& op, Context& context, LaneMask lanes) {
  const auto& pointer = op.details<Pointer>();
  for (const unsigned lane : EachBit{lanes}) {
    const Address address = address_in(context, pointer, lane);
    const Bounds& bounds = context.bounds(op, address);
    if (address < bounds.end) report_to_timing(context, {isa::Space::Global, address + bounds.shift}, lane, 1);
  }
}

void decode_advice(Decoder& d) {
  take_window(d);
  take_memory_hints(d);
  d.ignore({"L1", "L2", "tensormap"});
  d.emit_detailed(advise, d.pointer(0), Effect::Timed);
}

/// The card keeps a policy in a register that the whole warp shares.
void report_policy(const Op& op, Context& context, LaneMask lanes) {
  context.step->policy = EvictionPolicy{context.pair(op.operands[0], first_lane(lanes))};
}

struct PolicyMaking {
  Eviction primary, secondary;
  Ref handle;
  Ref share = 0;
  std::optional<Pointer> start;
  Ref primary_bytes = 0, total_bytes = 0;
};

void make_policy(const Op& op, Context& context, LaneMask lanes) {
  const auto& making = op.details<PolicyMaking>();
  for (const unsigned lane : EachBit{lanes}) {
    const auto word = [&](Ref ref) { return context.row(ref)[lane]; };
    const auto physical = [&](Address address) { return address + context.bounds(op, address).shift; };
    const EvictionPolicy policy =
        making.start
            ? EvictionPolicy::ranged(making.primary, making.secondary,
                                     physical(address_in(context, *making.start, lane)), word(making.primary_bytes),
                                     word(making.total_bytes))
            : EvictionPolicy::fractional(making.primary, making.secondary, std::bit_cast<float>(word(making.share)));
    context.row(making.handle)[lane] = static_cast<u32>(policy.handle());
    context.row(making.handle)[warp_size + lane] = static_cast<u32>(policy.handle() >> 32);
  }
}

void decode_policy(Decoder& d) {
  d.ignore({"fractional", "global", "L2", "b64"});
  const Ref handle = d.target(0, Shape::Pair);
  if (d.take("cvt")) return d.move(handle, d.source(1, Shape::Pair), Shape::Pair);
  const Decoder::Modifiers priorities{"L2::evict_unchanged", "L2::evict_first", "L2::evict_last", "L2::evict_normal"};
  PolicyMaking making{static_cast<Eviction>(d.take_one(priorities)),
                      static_cast<Eviction>(d.take_any(priorities).value_or(0)), handle};
  if (d.take("range")) {
    making.start = d.pointer(1);
    making.primary_bytes = d.source(2);
    making.total_bytes = d.source(3);
  } else {
    making.share = d.operand_count() > 1 ? d.source(1, Shape::Float) : d.literal(std::bit_cast<u32>(1.0F));
  }
  d.emit_detailed(make_policy, making, Effect::Pure);
}

}  // namespace

bool take_policy(Decoder& d) {
  if (!d.take("L2::cache_hint")) return false;
  d.emit(report_policy, {d.source(d.operand_count() - 1, Shape::Pair)}, Effect::Timed);
  return true;
}

void add_cache_advice(InstructionSet& set) {
  set["prefetch"] = set["prefetchu"] = set["applypriority"] = set["discard"] = decode_advice;
  set["createpolicy"] = decode_policy;
}

}  // namespace warpsight::exec
