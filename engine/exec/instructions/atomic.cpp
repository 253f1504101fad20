// Atomics and reductions. Lanes take their turns in order. Shared memory changes at once, global memory at the edge.

#include "engine/exec/instructions/atomic.h"

#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/mbarrier.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/state/chip.h"

namespace warpsight::exec {
namespace {

[[gnu::always_inline]] inline u64 updated_float(Update update, u64 old, u64 operand, bool global) {
  if (update.type == Type::F32) {
    // L2's adder flushes denormals; shared memory is served by a loop of ordinary additions.
    const auto flushed = [&](u64 bits) {
      return global ? primitive::flush(static_cast<u32>(bits)) : static_cast<u32>(bits);
    };
    const float sum = primitive::float_add(std::bit_cast<float>(flushed(old)), std::bit_cast<float>(flushed(operand)));
    return flushed(std::bit_cast<u32>(sum));
  }
  const double a = widen(update.type, old), b = widen(update.type, operand);
  if (update.action == Update::Action::Minimum)
    return narrow(update.type, primitive::float_extreme<double, false>(a, b));
  if (update.action == Update::Action::Maximum)
    return narrow(update.type, primitive::float_extreme<double, true>(a, b));
  return narrow(update.type, a + b);
}

template <class T>
[[gnu::always_inline]] inline T updated(Update update, T old, T operand, bool global) {
  using Signed = std::make_signed_t<T>;
  if (is_float(update.type)) return static_cast<T>(updated_float(update, old, operand, global));
  const auto is_less = [&] { return is_signed(update.type) ? Signed(operand) < Signed(old) : operand < old; };
  switch (update.action) {
    case Update::Action::Add: return old + operand;
    case Update::Action::Minimum: return is_less() ? operand : old;
    case Update::Action::Maximum: return is_less() ? old : operand;
    case Update::Action::Increment: return old >= operand ? 0 : old + 1;
    case Update::Action::Decrement: return old == 0 || old > operand ? operand : old - 1;
    case Update::Action::And: return old & operand;
    case Update::Action::Or: return old | operand;
    default: return old ^ operand;
  }
}

/// Returns whether memory changed.
template <class T>
[[gnu::always_inline]] inline bool update_elements(std::byte* data, Update update, const std::byte* operand,
                                                   unsigned bytes, bool global) {
  bool changed = false;
  for (unsigned at = 0; at < bytes; at += sizeof(T)) {
    T old, value;
    std::memcpy(&old, data + at, sizeof old);
    std::memcpy(&value, operand + at, sizeof value);
    value = updated(update, old, value, global);
    std::memcpy(data + at, &value, sizeof value);
    changed |= value != old;
  }
  return changed;
}

bool update_bytes(std::byte* data, Update update, const std::byte* operand, unsigned bytes, bool global) {
  if (update.action == Update::Action::CompareAndSwap) {
    if (std::memcmp(data, operand, bytes) != 0) return false;
    operand += bytes;
  } else if (update.action != Update::Action::Exchange) {
    return bits_of(update.type) == 32   ? update_elements<u32>(data, update, operand, bytes, global)
           : bits_of(update.type) == 64 ? update_elements<u64>(data, update, operand, bytes, global)
                                        : update_elements<u16>(data, update, operand, bytes, global);
  }
  const bool changed = std::memcmp(data, operand, bytes) != 0;
  std::memcpy(data, operand, bytes);
  return changed;
}

template <Update::Action action, Type type, bool global = false>
bool update_words(std::byte* base, const Row& offsets, LaneMask lanes, const u32* operands, u32* results) {
  u32 differences = 0;
  for (const unsigned lane : EachBit{lanes}) {
    u32 old = 0;
    std::memcpy(&old, base + offsets.lane[lane], sizeof old);
    const u32 value =
        action == Update::Action::Exchange ? operands[lane] : updated({action, type}, old, operands[lane], global);
    std::memcpy(base + offsets.lane[lane], &value, sizeof value);
    differences |= value ^ old;
    if (results) results[lane] = old;
  }
  return differences != 0;
}

std::array<WordLoop, 2> word_loops(Update update) {
  using enum Update::Action;
  if (update.type == Type::F32) return {update_words<Add, Type::F32>, update_words<Add, Type::F32, true>};
  if (is_float(update.type)) return {};
  const bool with_sign = is_signed(update.type);
  const WordLoop loop =
      std::array<WordLoop, 10>{update_words<Add, Type::U32>,
                               with_sign ? update_words<Minimum, Type::S32> : update_words<Minimum, Type::U32>,
                               with_sign ? update_words<Maximum, Type::S32> : update_words<Maximum, Type::U32>,
                               update_words<Increment, Type::U32>,
                               update_words<Decrement, Type::U32>,
                               update_words<And, Type::U32>,
                               update_words<Or, Type::U32>,
                               update_words<Xor, Type::U32>,
                               update_words<Exchange, Type::U32>}[static_cast<unsigned>(update.action)];
  return {loop, loop};
}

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
    if (old) copy_part(&word, old, atomic.part_bytes);
    context.row(result)[lane] = word;
    if (old) old += atomic.part_bytes;
  }
}

/// The manual allows none there, but the H100 carries them out through a generic address.
void update_local(const Atomic& atomic, Context& context, unsigned lane, Address address, const std::byte* operand) {
  const Place place{isa::Space::Local, address};
  std::array<std::byte, 16> buffer;
  const std::span data{buffer.data(), atomic.request.bytes};
  static_cast<void>(read_place(context, place, lane, data));  // Local memory never waits for the edge.
  return_old_value(atomic, context, lane, data.data());
  update_bytes(data.data(), atomic.update, operand, atomic.request.bytes, false);
  write_place(context, place, lane, data);
}

void run_atomic(const Op& op, Context& context, LaneMask lanes) {
  const auto& atomic = op.details<Atomic>();
  if (!atomic.results.empty()) context.note_poll(op, address_in(context, atomic.pointer, first_lane(lanes)));
  LaneAddresses addresses{};
  std::array<std::byte*, warp_size> data;
  LaneMask global = 0, local = 0;
  bool waits = false;
  for (const unsigned lane : EachBit{lanes}) {
    const Place place = locate(op, context, lane, address_in(context, atomic.pointer, lane), atomic.request);
    report(context, place, lane, atomic.request.bytes);
    addresses[lane] = place.address;
    data[lane] = place.data;
    waits |= place.needs_edge(context);
    global |= LaneMask{place.is_global()} << lane;
    local |= LaneMask{place.space == isa::Space::Local} << lane;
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
    if (has_lane(local, lane)) {
      update_local(atomic, context, lane, addresses[lane], operand.data());
      continue;
    }
    return_old_value(atomic, context, lane, data[lane]);
    if (!data[lane]) continue;
    const bool is_global = has_lane(global, lane);
    if (update_bytes(data[lane], atomic.update, operand.data(), atomic.request.bytes, is_global) && is_global) {
      context.chip.memory_changed = true;
      context.chip.memory.stored(addresses[lane], atomic.request.bytes);
    }
  }
}

void decode_atomic(Decoder& d) {
  if (d.take("async")) return decode_async_store(d);
  const bool returns = d.opcode() == Opcode::Atom;
  const Window window = take_window(d);
  d.require(window == Window::Generic || window == Window::Global || window == Window::Shared);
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

void update_place(Context& context, const Place& place, Update update, const std::byte* operand, unsigned bytes) {
  if (place.data && update_bytes(place.data, update, operand, bytes, place.is_global()) && place.is_global()) {
    context.chip.memory_changed = true;
    context.chip.memory.stored(place.address, bytes);
  }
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
                               .tenancy = context.block->tenancy,
                               .op = &op,
                               .warp = context.warp};
  if (!atomic.results.empty()) ++context.warp->pending_results;
  context.ask_for_edge();
  return context.log.add_lanes(entry, addresses, Bytes{warp_size} * atomic.operand_bytes());
}

void finish_atomic(Context& context, const WindowLog::Entry& entry) {
  const auto& atomic = entry.op->details<Atomic>();
  Warp& warp = *entry.warp;
  const bool returns = !atomic.results.empty() && warp.block->tenancy == entry.tenancy;
  if (returns) {
    context.enter(warp);
    --warp.pending_results;
  }
  const LaneAddresses& addresses = context.log.addresses(entry);
  const std::byte* operands = context.log.data(entry);
  DeviceMemory& memory = context.chip.memory;
  if (atomic.loops[1] && entry.end - entry.begin <= UINT32_MAX &&
      !memory.host_pages().may_shadow(entry.begin, entry.end)) {
    Row offsets;
    for (unsigned lane = 0; lane < warp_size; ++lane)
      offsets.lane[lane] = static_cast<u32>(addresses[lane] - entry.begin);
    context.chip.memory_changed |=
        atomic.loops[1](context.host(entry.begin), offsets, entry.lanes, reinterpret_cast<const u32*>(operands),
                        returns ? context.row(atomic.results[0]) : nullptr);
    return;
  }
  bool changed = false;
  for (const unsigned lane : EachBit{entry.lanes}) {
    std::byte* data = context.host(addresses[lane]);
    memory.refresh(addresses[lane], entry.bytes);
    if (returns) return_old_value(atomic, context, lane, data);
    if (!update_bytes(data, atomic.update, operands + lane * atomic.operand_bytes(), entry.bytes, true)) continue;
    changed = true;
    memory.stored(addresses[lane], entry.bytes);
  }
  if (changed) context.chip.memory_changed = true;
}

void add_atomics(InstructionSet& set) { set["atom"] = set["red"] = decode_atomic; }

}  // namespace warpsight::exec
