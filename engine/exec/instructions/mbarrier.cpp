#include "engine/exec/instructions/mbarrier.h"

#include <algorithm>

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/atomic.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

/// What we keep in an mbarrier's opaque 8 bytes. The state that an arrival returns is the same, from before it.
struct Mbarrier {
  u64 expected : 20;
  u64 pending : 20;
  u64 bytes : 23;  ///< Expected and not yet arrived; it wraps while transfers are ahead of their announcement.
  u64 phase : 1;
};

Mbarrier read_mbarrier(Context& context, const Place& place) {
  Mbarrier barrier{};
  place.read_now(context, 0, std::as_writable_bytes(std::span{&barrier, 1}));
  return barrier;
}

void write_mbarrier(Context& context, const Place& place, const Mbarrier& barrier) {
  place.write(context, 0, std::as_bytes(std::span{&barrier, 1}));
}

SyncEvent mbarrier_event(SyncEvent::Kind kind, const Place& place, u32 count = 0, u32 bytes = 0) {
  return {.kind = kind,
          .barrier = static_cast<u32>(place.address),
          .owner_rank = place.block ? place.block->rank : place.rank,
          .count = count,
          .bytes = bytes};
}

void report_lanes(const Op& op, Context& context, LaneMask lanes, SyncEvent event) {
  event.lanes = lanes;
  if (context.block->observer != nullptr) context.reporter->note_sync(*context.warp, op.instruction, event);
}

using Logged = isa::MbarrierLog::Event::Kind;

void log_mbarrier(const Block& block, Logged kind, const Place& place, u32 warp = 0, u32 bytes = 0) {
  if (block.mbarrier_log != nullptr) block.mbarrier_log->add({kind, static_cast<u32>(place.address), warp, bytes});
}

/// Each `try_wait` that is held at this mbarrier succeeds. Its warp may not be the one that runs.
void pass_suspended(const Place& place) {
  Context& context = place.block->context();
  Warp* const running = context.warp;
  for (Warp& warp : place.block->warps()) {
    const Suspension& wait = warp.suspension;
    if (warp.state != Warp::State::Suspended || wait.offset != place.address) continue;
    context.enter(warp);
    context.set_predicate(wait.result, wait.lanes, all_lanes);
    report_lanes(*wait.op, context, wait.lanes, mbarrier_event(SyncEvent::Kind::MbarrierPass, place));
    log_mbarrier(*place.block, Logged::Passed, place, warp.index);
    place.block->wake(warp);
    if (running) context.enter(*running);
  }
}

/// Writes the mbarrier back, and ends its phase if nothing more is awaited.
void settle_mbarrier(Context& context, const Place& place, Mbarrier barrier) {
  if (barrier.pending == 0 && barrier.bytes == 0) {
    barrier.pending = barrier.expected;
    barrier.phase ^= 1;
    log_mbarrier(*place.block, Logged::Completed, place);
    if (place.block->observer != nullptr)
      context.reporter->note_sync(*place.block, mbarrier_event(SyncEvent::Kind::MbarrierComplete, place));
    pass_suspended(place);
  }
  write_mbarrier(context, place, barrier);
}

void count_down(Context& context, const Place& place, u32 arrivals, u32 bytes) {
  Mbarrier barrier = read_mbarrier(context, place);
  barrier.bytes -= bytes;
  barrier.pending -= arrivals;
  settle_mbarrier(context, place, barrier);
}

/// `find` is `locate` if the instruction accesses the mbarrier, and `check_address` if only a copy's end will.
template <auto find>
Place find_mbarrier(const Op& op, Context& context, unsigned lane, Address address, Window window) {
  const Place place = find(op, context, lane, address,
                           {.window = window, .verb = Verb::Atomic, .bytes = sizeof(Mbarrier), .is_observed = false});
  if (!place.needs_edge(context) && !place.is_inside_shared()) {
    context.fail(op, lane, FaultKind::InvalidAddressSpace, "an mbarrier lies outside shared memory", address);
  }
  return place;
}

struct MbarrierOperation {
  enum class Action : u8 { Initialize, Invalidate, Change, Test, TestParity };
  Action action = Action::Change;
  Window window = Window::Shared;
  Pointer pointer;
  Ref result = 0;
  Ref value = 0;  ///< The count of arrivals, or what a test compares.
  Ref bytes = 0;
  bool completes_bytes = false, drops = false, returns_state = false, suspends = false;
};

/// The card holds a `try_wait` for a while instead of letting it spin. We hold it until its mbarrier ends a phase, or
/// until the edge that lets all such waits fail.
void suspend(const Op& op, Context& context, LaneMask lanes, const Place& place) {
  context.warp->state = Warp::State::Suspended;
  context.warp->suspension = {&op, lanes, op.details<MbarrierOperation>().result, static_cast<u32>(place.address)};
  context.warp->waits_at = op.instruction;
  std::vector<Block*>& blocks = context.suspended_blocks;
  if (std::ranges::find(blocks, context.block) == blocks.end()) blocks.push_back(context.block);
}

void change_mbarrier(const Op& op, Context& context, const Place& place, unsigned lane) {
  const auto& form = op.details<MbarrierOperation>();
  Mbarrier barrier = read_mbarrier(context, place);
  const u32 count = context.row(form.value)[lane], bytes = context.row(form.bytes)[lane];
  if (form.returns_state) Lanes<u64>{context, form.result}.set(lane, std::bit_cast<u64>(barrier));
  barrier.bytes += form.completes_bytes ? 0 - bytes : bytes;
  barrier.pending -= count;
  if (form.drops) barrier.expected -= count;
  log_mbarrier(*context.block, place.block == context.block ? Logged::Arrived : Logged::ArrivedAtOtherBlock, place,
               context.warp->index, form.completes_bytes ? 0 : bytes);
  settle_mbarrier(context, place, barrier);
}

/// An arrival at another block's mbarrier has no result, so its warp goes on. It counts at the edge.
void send_arrival(const Op& op, Context& context, const Place& place, unsigned lane) {
  const auto& form = op.details<MbarrierOperation>();
  const u32 count = context.row(form.value)[lane], bytes = context.row(form.bytes)[lane];
  log_mbarrier(*context.block, Logged::ArrivedAtOtherBlock, place, context.warp->index);
  const Signal arrival{.bytes = 0 - bytes,
                       .arrivals = count,
                       .is_arrival = true,
                       .rank = place.rank,
                       .offset = static_cast<u32>(place.address)};
  context.cluster_signals.push_back({context.block->cluster, arrival});
  context.ask_for_edge();
}

void run_mbarrier(const Op& op, Context& context, LaneMask lanes) {
  using Action = MbarrierOperation::Action;
  const auto& form = op.details<MbarrierOperation>();
  std::array<Place, warp_size> places;
  for (const unsigned lane : EachBit{lanes}) {
    places[lane] = find_mbarrier<locate>(op, context, lane, address_in(context, form.pointer, lane), form.window);
    report_to_timing(context, places[lane], lane, sizeof(Mbarrier));
    const bool only_arrives = form.returns_state && !form.drops;
    if (places[lane].needs_edge(context) && !only_arrives) return context.replay_at_edge(op, lanes);
  }
  LaneMask passed = 0;
  const Place* reported = nullptr;
  const auto report_once = [&](SyncEvent::Kind kind, unsigned lane) {
    const Place& place = places[lane];
    if (reported != nullptr && reported->address == place.address && reported->block == place.block &&
        reported->rank == place.rank)
      return;
    reported = &place;
    report_lanes(op, context, lane_bit(lane), mbarrier_event(kind, place));
  };
  for (const unsigned lane : EachBit{lanes}) {
    const Place& place = places[lane];
    const u32 value = context.row(form.value)[lane];
    if (form.action == Action::Change) report_once(SyncEvent::Kind::MbarrierArrive, lane);
    if (place.needs_edge(context)) {
      send_arrival(op, context, place, lane);
    } else if (form.action == Action::Change) {
      change_mbarrier(op, context, place, lane);
    } else if (form.action <= Action::Invalidate) {
      write_mbarrier(context, place, {value, value, 0, 0});
      log_mbarrier(*place.block, Logged::Initialized, place);
      if (form.action == Action::Initialize) report_once(SyncEvent::Kind::MbarrierInit, lane);
    } else {
      const u64 phase =
          form.action == Action::Test ? std::bit_cast<Mbarrier>(context.pair(form.value, lane)).phase : value & 1;
      if (read_mbarrier(context, place).phase == phase) continue;
      passed |= lane_bit(lane);
      report_once(SyncEvent::Kind::MbarrierPass, lane);
    }
  }
  if (form.action < Action::Test) return;
  context.set_predicate(form.result, lanes, passed);
  log_mbarrier(*context.block, passed == lanes ? Logged::Passed : Logged::Refused,
               places[first_lane(passed == lanes ? lanes : lanes & ~passed)], context.warp->index);
  if (passed == lanes) return;
  context.note_poll(op, shared_window + places[first_lane(lanes & ~passed)].address);
  if (!form.suspends || passed != 0 || context.direct) return;
  if (context.warp->diverged()) {
    context.step->yields = true;
    return;
  }
  const Place& first = places[first_lane(lanes)];
  for (const unsigned lane : EachBit{lanes}) {
    if (places[lane].address != first.address) return;
  }
  suspend(op, context, lanes, first);
}

u32 pending_count(u64 state) { return std::bit_cast<Mbarrier>(state).pending; }

void decode_mbarrier(Decoder& d) {
  using Action = MbarrierOperation::Action;
  enum : unsigned { init, inval, expect_tx, complete_tx, arrive, arrive_drop, test_wait, try_wait };
  d.require(d.take("b64"));
  if (d.take("pending_count")) return d.apply(of<pending_count>);
  const unsigned verb =
      d.take_one({"init", "inval", "expect_tx", "complete_tx", "arrive", "arrive_drop", "test_wait", "try_wait"});
  take_memory_hints(d);
  MbarrierOperation form{.window = take_window(d),
                         .pointer = d.pointer(verb < arrive ? 0 : 1),
                         .value = d.literal(0),
                         .bytes = d.literal(0)};
  if (verb <= inval) {
    form.action = verb == init ? Action::Initialize : Action::Invalidate;
    if (verb == init) form.value = d.source(1);
  } else if (verb <= complete_tx) {
    form.bytes = d.source(1);
    form.completes_bytes = verb == complete_tx;
  } else if (verb <= arrive_drop) {
    d.ignore({"noComplete"});
    form.drops = verb == arrive_drop;
    form.returns_state = true;
    form.result = d.target(0, Shape::Pair);
    form.value = d.literal(1);
    if (d.operand_count() > 2) (d.take("expect_tx") ? form.bytes : form.value) = d.source(2);
  } else {
    form.action = d.take("parity") ? Action::TestParity : Action::Test;
    form.result = d.target(0, Shape::Predicate);
    form.value = d.source(2, form.action == Action::Test ? Shape::Pair : Shape::Word);
    form.suspends = verb == try_wait;
  }
  d.emit_detailed(run_mbarrier, form, Effect::Timed);
}

struct AsyncStore {
  Update update;
  Request request;
  Pointer pointer, barrier;
  std::vector<Ref> words;
};

void run_async_store(const Op& op, Context& context, LaneMask lanes) {
  const auto& form = op.details<AsyncStore>();
  for (const unsigned lane : EachBit{lanes}) {
    const Place place = locate(op, context, lane, address_in(context, form.pointer, lane), form.request);
    report_to_timing(context, place, lane, form.request.bytes);
    std::array<u32, 4> words{};
    for (std::size_t i = 0; i < form.words.size(); ++i) words[i] = context.row(form.words[i])[lane];
    if (context.has_gathered) context.reporter->note_value(lane, std::as_bytes(std::span{words}), nullptr);
    if (context.direct)
      place.update(context, lane, form.update, std::as_bytes(std::span{words}).first(form.request.bytes));
    signal_when_done(op, context, lane, address_in(context, form.barrier, lane), form.request.window,
                     {.bytes = form.request.bytes, .at_edge = true}, context.direct);
  }
  if (!context.direct) context.replay_at_edge(op, lanes);
}

struct ArrivalOfCopies {
  Window window = Window::Shared;
  Pointer barrier;
  bool counted = false;  ///< Among those that the mbarrier was set up for. If not, it now waits for one more.
};

void arrive_after_copies(const Op& op, Context& context, LaneMask lanes) {
  const auto& form = op.details<ArrivalOfCopies>();
  for (const unsigned lane : EachBit{lanes}) {
    const Address address = address_in(context, form.barrier, lane);
    const Place place = find_mbarrier<check_address>(op, context, lane, address, form.window);
    if (place.block != context.block) {
      context.fail(op, lane, FaultKind::InvalidAddressSpace, "the mbarrier is another block's", address);
    }
    if (!form.counted) count_down(context, place, ~0U, 0);  // By -1: it awaits one more.
    signal_when_done(op, context, lane, address, form.window, {.arrivals = 1}, true);
  }
}

}  // namespace

void signal_when_done(const Op& op, Context& context, unsigned lane, Address address, Window window, Signal signal,
                      bool has_moved) {
  const Place place = find_mbarrier<check_address>(op, context, lane, address, window);
  signal.offset = static_cast<u32>(place.address);
  signal.rank = rank_of(context, static_cast<u32>(address));
  if (has_moved && context.block->observer != nullptr) {
    context.reporter->enter(op);
    context.reporter->flush({{signal.offset, signal.rank}});
    report_lanes(op, context, lane_bit(lane),
                 mbarrier_event(SyncEvent::Kind::MbarrierAttach, place, signal.arrivals, signal.bytes));
  }
  if (context.device.at_edge) return;  // The instruction is being run again, and did the rest the first time.
  if (context.direct) return deliver(*place.block, signal);
  Block& block = *context.block;
  signal.at_edge |= signal.rank != block.rank;
  if (context.step->completion == 0) context.step->completion = ++block.transfers_begun | 1U << 31;
  block.transfers.push_back({context.step->completion, signal});
  if (block.mbarrier_log != nullptr && signal.rank == block.rank) {
    block.mbarrier_log->add(
        {Logged::Attached, signal.offset, context.warp->index, signal.bytes, context.step->completion});
  }
}

void deliver(Block& block, const Signal& signal) {
  Context& context = block.context();
  const Place place = Place::in_shared(block, signal.offset);
  if (block.observer != nullptr) {
    const auto kind = signal.is_arrival ? SyncEvent::Kind::MbarrierReceive : SyncEvent::Kind::MbarrierSignal;
    context.reporter->note_sync(block, mbarrier_event(kind, place, signal.arrivals, signal.bytes));
  }
  count_down(context, place, signal.arrivals, signal.bytes);
}

void decode_async_store(Decoder& d) {
  d.require(d.take("mbarrier::complete_tx::bytes"), "expected an mbarrier");
  take_memory_hints(d);
  d.take_any({"v2", "v4"});
  unsigned bytes = 0;
  AsyncStore form{.update = {Update::Action::Exchange}, .pointer = d.pointer(0), .barrier = d.pointer(2)};
  if (d.opcode() == Opcode::Red) {
    form.update = take_update(d, bytes);
  } else {
    bytes = bytes_of(d.take_type());
  }
  for (const Ref element : d.sources(1, bytes == 8 ? Shape::Pair : Shape::Word)) {
    for (unsigned row = 0; row < bytes / 4; ++row) form.words.push_back(next_row(element, row));
  }
  d.require((bytes == 4 || bytes == 8) && form.words.size() <= 4 && std::has_single_bit(form.words.size()));
  form.request = {take_window(d), d.opcode() == Opcode::Red ? Verb::Atomic : Verb::Store,
                  static_cast<u32>(4 * form.words.size())};
  d.emit_detailed(run_async_store, std::move(form), Effect::Timed);
}

void decode_arrival_of_copies(Decoder& d) {
  d.require(d.take("arrive") && d.take("b64"));
  d.emit_detailed(arrive_after_copies, ArrivalOfCopies{take_window(d), d.pointer(0), d.take("noinc")}, Effect::Timed);
}

void add_mbarriers(InstructionSet& set) { set["mbarrier"] = decode_mbarrier; }

}  // namespace warpsight::exec
