// Atomics and reductions. Lanes take their turns in order. Shared memory changes at once, global memory at the edge.

#include "engine/exec/instructions/atomic.h"

#include "engine/exec/instructions/cache_advice.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/mbarrier.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

/// A copy of 2 or 4 bytes that needs no call.
void copy_part(void* to, const void* from, unsigned bytes) {
  bytes == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, 2);
}

void gather_operand(const Atomic& atomic, const Context& context, unsigned lane, std::byte* to) {
  for (const Ref source : atomic.sources) {
    copy_part(to, &context.row(source)[lane], atomic.part_bytes);
    to += atomic.part_bytes;
  }
}

void return_old_value(const Atomic& atomic, const Context& context, unsigned lane, const std::byte* old) {
  for (const Ref result : atomic.results) {
    u32 word = 0;
    copy_part(&word, old, atomic.part_bytes);
    context.row(result)[lane] = word;
    old += atomic.part_bytes;
  }
}

/// Updates one lane's place, and gives the lane the old value if it `returns` one.
void update_lane(const Atomic& atomic, Context& context, const Place& place, unsigned lane, const std::byte* operand,
                 bool returns) {
  std::array<std::byte, 16> old{};
  place.update(context, lane, atomic.update, {operand, atomic.request.bytes}, returns ? old.data() : nullptr);
  if (returns) return_old_value(atomic, context, lane, old.data());
}

void run_atomic(const Op& op, Context& context, LaneMask lanes) {
  const auto& atomic = op.details<Atomic>();
  if (!atomic.results.empty()) context.note_poll(op, address_in(context, atomic.pointer, first_lane(lanes)));
  LaneAddresses addresses{};
  std::array<Place, warp_size> places;
  LaneMask global = 0;
  bool waits = false;
  for (const unsigned lane : EachBit{lanes}) {
    const Place& place = places[lane] =
        locate(op, context, lane, address_in(context, atomic.pointer, lane), atomic.request);
    report_to_timing(context, place, lane, atomic.request.bytes);
    addresses[lane] = place.address;
    waits |= place.needs_edge(context);
    global |= LaneMask{place.is_global()} << lane;
  }
  if (waits) return context.replay_at_edge(op, lanes);
  if (global != 0 && !context.direct) {
    std::byte* operands = log_atomic(op, context, global, addresses);
    for (const unsigned lane : EachBit{global})
      gather_operand(atomic, context, lane, operands + lane * atomic.operand_bytes());
    lanes &= ~global;
  }
  for (const unsigned lane : EachBit{lanes}) {
    std::array<std::byte, 32> operand;
    gather_operand(atomic, context, lane, operand.data());
    update_lane(atomic, context, places[lane], lane, operand.data(), !atomic.results.empty());
  }
}

void decode_atomic(Decoder& d) {
  if (d.take("async")) return decode_async_store(d);
  const bool returns = d.opcode() == Opcode::Atom;
  const Window window = take_window(d);
  d.require(window == Window::Generic || window == Window::Global || window == Window::Shared);
  take_policy(d);
  take_memory_hints(d);
  const auto vector = d.take_any({"v2", "v4", "v8"});
  const unsigned count = vector ? 2U << *vector : 1;
  unsigned bytes = 0;
  Atomic atomic{
      take_update(d, bytes), {window, Verb::Atomic, bytes * count}, d.pointer(returns ? 1 : 0), std::min(bytes, 4U)};
  d.require(atomic.request.bytes <= 16, "an access takes at most 16 bytes");

  const Shape shape = bytes == 16 ? Shape::Quad : bytes == 8 ? Shape::Pair : Shape::Word;
  const auto append = [&](std::vector<Ref>& parts, const std::vector<Ref>& elements) {
    d.require(elements.size() == count, "the vector operand has another length");
    for (const Ref element : elements) {
      for (unsigned row = 0; row < rows_of(shape); ++row) parts.push_back(next_row(element, row));
    }
  };
  append(atomic.sources, d.sources(returns ? 2 : 1, shape));
  if (atomic.update.action == Update::Action::CompareAndSwap) append(atomic.sources, d.sources(returns ? 3 : 2, shape));
  const auto is_used = [](const lower::Value& value) { return value.kind != lower::Value::Kind::None; };
  if (returns && std::ranges::any_of(d.operand(0).values, is_used)) append(atomic.results, d.targets(0, shape));
  if (atomic.request.bytes == 4 && atomic.sources.size() == 1) atomic.loops = word_loops(atomic.update);
  const Handler handler = atomic.loops[0] ? run_word_atomic : run_atomic;
  d.emit_detailed(handler, std::move(atomic), Effect::Timed);
}

}  // namespace

Update take_update(Decoder& d, unsigned& bytes) {
  d.ignore({"noftz"});
  const auto action =
      static_cast<Update::Action>(d.take_one({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"}));
  const Type type = d.take_type();
  bytes = bytes_of(type);
  d.require(bytes >= 2 && (bytes < 16 || action >= Update::Action::Exchange));
  d.require(!is_float(type) || action == Update::Action::Add || (is_half(type) && action <= Update::Action::Maximum));
  return {action, element_of(type)};
}

void run_word_atomic(const Op& op, Context& context, LaneMask lanes) { run_atomic(op, context, lanes); }

std::byte* log_atomic(const Op& op, Context& context, LaneMask lanes, const LaneAddresses& addresses, Bounds bounds) {
  const auto& atomic = op.details<Atomic>();
  const WindowLog::Entry entry{.cycle = context.now,
                               .begin = bounds.begin,
                               .end = bounds.end,
                               .kind = WindowLog::Kind::Atomic,
                               .bytes = static_cast<u8>(atomic.request.bytes),
                               .lanes = lanes,
                               .reuse_count = context.block->reuse_count,
                               .op = &op,
                               .warp = context.warp};
  if (!atomic.results.empty()) ++context.warp->pending_results;
  context.ask_for_edge();
  return context.log.add_lanes(entry, addresses, Bytes{warp_size} * atomic.operand_bytes());
}

void finish_atomic(Context& context, const WindowLog::Entry& entry) {
  const auto& atomic = entry.op->details<Atomic>();
  Warp& warp = *entry.warp;
  const bool returns = !atomic.results.empty() && warp.block->reuse_count == entry.reuse_count;
  if (returns) {
    context.enter(warp);
    --warp.pending_results;
  }
  const LaneAddresses& addresses = context.log.addresses(entry);
  const std::byte* operands = context.log.data(entry);
  DeviceMemory& memory = context.device.memory;
  if (atomic.loops[1] && entry.end - entry.begin <= UINT32_MAX &&
      !memory.host_pages().may_shadow(entry.begin, entry.end)) {
    Row offsets;
    for (unsigned lane = 0; lane < warp_size; ++lane)
      offsets.lane[lane] = static_cast<u32>(addresses[lane] - entry.begin);
    Place::in_global(context, entry.begin)
        .update_words(context, atomic.loops[1], offsets, entry.lanes, reinterpret_cast<const u32*>(operands),
                      returns ? context.row(atomic.results[0]) : nullptr);
    return;
  }
  for (const unsigned lane : EachBit{entry.lanes}) {
    memory.refresh(addresses[lane], entry.bytes);
    update_lane(atomic, context, Place::in_global(context, addresses[lane]), lane,
                operands + lane * atomic.operand_bytes(), returns);
  }
}

void add_atomics(InstructionSet& set) { set["atom"] = set["red"] = decode_atomic; }

}  // namespace warpsight::exec
