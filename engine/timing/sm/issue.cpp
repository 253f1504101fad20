#include <algorithm>

#include "engine/timing/sm/register_file.h"
#include "engine/timing/sm/sm.h"
#include "engine/timing/sm/stalls.h"

namespace warpsight::timing {

using Blocked = Warp::Blocked;

inline void Sm::find_next_message() {
  Cycle next = events_.empty() ? never : events_.top().cycle;
  if (!link_.inbox.empty()) next = std::min(next, link_.inbox.front().cycle);
  if (!arriving.empty()) next = std::min(next, arriving.front().cycle);
  next_message_ = std::min(next, link_.translator.next_event());
}

[[gnu::noinline]] void Sm::add_event(const Event& event) {
  events_.push(event);
  next_message_ = std::min(next_message_, event.cycle);
}

Cycle Sm::run(Cycle until) {
  warm_host_cache(until);
  find_next_message();
  const std::span cores{cores_};
  Cycle next_step = never;
  for (const SubCore& core : cores) next_step = std::min(next_step, core.next);
  while (true) {
    const Cycle now = std::min({next_step, next_message_, memory_.next_event()});
    if (now >= until) return now;
    if (next_message_ <= now) take_messages(now);
    if (memory_.next_event() <= now) memory_.step(now);
    next_step = next_woken_ = never;
    for (SubCore& core : cores) {
      if (core.next <= now) step(core, now);
      next_step = std::min(next_step, core.next);
    }
    next_step = std::min(next_step, next_woken_);
  }
}

[[gnu::always_inline]] inline void Sm::step(SubCore& core, Cycle now) {
  Warp* const warps = core.warps;
  const std::size_t stride = config_.sm.schedulers;
  const unsigned position = now % SubCore::wheel_cycles;
  const WarpSet woken = std::exchange(core.wheel[position], 0);
  core.occupied &= ~(std::uint64_t{1} << position);
  core.ready |= woken;
  core.on_wheel &= ~woken;
  for_each_bit(woken, [&](WarpId id) {
    Warp& warp = warps[id * stride];
    Gate& gate = core.gates[warp.gate];
    gate.wanted |= only(id);
    warp.gate_busy_when_ready = gate.busy(now);
  });

  WarpSet eligible = core.ready;
  Cycle first_opening = never;
  std::uint64_t still_closed = 0;
  for_each_bit(core.closed_gates, [&](unsigned index) {
    const Gate& gate = core.gates[index];
    const bool closed = gate.opens() > now;
    const WarpSet barred = gate.wanted & (0U - closed);
    still_closed |= std::uint64_t{closed} << index;
    eligible &= ~barred;
    first_opening = std::min(first_opening, gate.opens() | value_if(barred == 0, never));
  });
  core.closed_gates = still_closed;

  if (eligible != 0 && now >= core.blocked_until) {
    core.view.now = now;
    core.view.ready = eligible;
    core.view.on_memory &= ~core.ready;
    if (const WarpId id = core.policy.pick(core.view); id != no_warp) [[likely]] {
      Warp& warp = warps[id * stride];
      const Gate& gate = core.gates[warp.gate];
      issue(core, warp, now);
      eligible &= ~(only(id) | gate.wanted);
      first_opening = std::min(first_opening, gate.opens() | value_if(gate.wanted == 0, never));
    } else {
      note_unused_cycle(core, now);
    }
  }
  const Cycle could_issue = std::max(eligible != 0 ? now + 1 : first_opening, core.blocked_until);
  core.next = std::min(could_issue, core.next_on_wheel(now + 1));
}

/// A scheduler may hold warps back, but not for ever when nothing else can happen in the SM.
void Sm::note_unused_cycle(const SubCore& core, Cycle now) {
  constexpr Cycle longest = 100'000;
  const bool awaits_something = std::ranges::any_of(
      cores_, [](const SubCore& one) { return (one.view.resident & ~one.ready & ~one.view.at_barrier) != 0; });
  if (std::exchange(issued_before_idling_, issued_) != issued_ || awaits_something) idle_since_ = now;
  if (now - idle_since_ < longest) return;
  refuse_answer(*core.policy.entry, "has let no warp of SM " + std::to_string(index_) +
                                        " issue for 100,000 cycles, though none waits for memory");
}

[[gnu::always_inline]] inline void Sm::issue(SubCore& core, Warp& warp, Cycle now) {
  const Decoded& decoded = warp.code[warp.instruction];
  if (is_watched(now)) [[unlikely]] {
    show_issue(warp, now);
  }

  Gate& gate = core.gates[decoded.gate];
  const Rows rows = rows_of(warp);
  count_ready(warp, gate, decoded.throttle, now, count_waits(warp, now, rows), rows);
  const unsigned lanes = warp.lane_count;
  rows.add(Stall::Selected, 1);
  rows.add(CoreMetrics::warp_instructions_column, 1);
  rows.add(CoreMetrics::thread_instructions_column, lanes);
  ++rows.by_kernel[CoreMetrics::first_lanes_column + ceil_div(lanes, CoreMetrics::lanes_in_bin)];
  ++rows.by_kernel[CoreMetrics::first_unit_column + decoded.unit];
  std::uint64_t* const flops = rows.by_kernel + metrics_.core.flops.unit_column();
  flops[decoded.matrix] += std::uint64_t{decoded.flops} * lanes;
  flops[CoreMetrics::reads_after_flops] += decoded.register_reads;
  flops[CoreMetrics::reads_after_flops + 1] += decoded.register_writes;
  if (decoded.matrix && decoded.simple) [[unlikely]] {
    tally_.add(metrics_.core.tensor_active_cycles, origin_of(warp), decoded.interval);
    has_multiplied |= decoded.lowers_clock;
  }
  ++issued_;

  const WarpId id = warp.id;
  core.ready &= ~only(id);
  gate.wanted &= ~only(id);
  Cycles delay = 0, interval = decoded.gate_interval;
  if (core.tensor.is_working(now)) [[unlikely]] {
    delay = dispatch_beside_products(core, warp, decoded, now);
    if (decoded.variable_latency) interval += delay;
  }
  gate.use(now, interval);
  core.closed_gates |= std::uint64_t{interval > 1} << decoded.gate;
  core.register_ports.take(now, decoded.read_ticks);
  core.write_port.take(now, decoded.write_ticks);
  const Cycle ports_free =
      std::max(core.register_ports.free_cycle() + (write_lag - read_lag), core.write_port.free_cycle());
  const Ticks owed = core.owed + decoded.issue_ticks;
  core.blocked_until = std::max(now + 1 + write_lag + cycle_of(owed), ports_free) - write_lag;
  core.owed = owed % ticks_at(1);
  if (decoded.collected) [[unlikely]] {
    delay += collect_operands(core, warp, now);
  }
  core.last_users[decoded.gate] = static_cast<std::uint8_t>(id);
  warp.last_issue = now;
  warp.counted_until = warp.wait_until = now + 1;

  if (warp.is_awaited) [[unlikely]] {
    charge_waiters(blocks_[warp.block], now + 1);
  }
  if (warp.executed_ahead == 0 || !decoded.simple || warp.is_ideal)
    return issue_in_full(core, warp, decoded, now, delay);
  warp.mark_results(decoded, warp.instruction, decoded.result.delayed_by(now + delay));
  --warp.executed_ahead;
  ++warp.instruction;
  go_on(core, warp, decoded, now);
}

/// Returns by how much its result is late.
[[gnu::noinline]] Cycles Sm::collect_operands(SubCore& core, const Warp& warp, Cycle now) {
  const std::uint32_t reused = blocks_[warp.block].kernel->program->reused[warp.instruction];
  const OperandCollectors::Outcome outcome =
      collectors_[warp.sub_core].collect(warp.program->instructions[warp.instruction].operands, reused, warp.id, now);
  const Cycle unblocked = std::max(core.blocked_until, outcome.next_free);
  tally_.add(metrics_.core.register_conflicts, origin_of(warp), outcome.conflicts);
  tally_.add(metrics_.core.collector_stalls, origin_of(warp), unblocked - core.blocked_until);
  core.blocked_until = unblocked;
  return outcome.delay;
}

/// The assembler spaces out a warp's own instructions for one pipe, so that time is `wait` and not throttling.
[[gnu::always_inline]] inline void Sm::go_on(SubCore& core, Warp& warp, const Decoded& issued, Cycle now) {
  const Decoded& next = warp.code[warp.instruction];
  const bool was_last = (next.gate >= first_pipe_gate) & (core.last_users[next.gate] == warp.id);
  warp.wait_until = std::max({warp.wait_until, value_if(next.gate == issued.gate, now + issued.interval),
                              value_if(was_last, core.gates[next.gate].opens())});
  find_waits(core, warp, next, now);
}

/// Works out what the warp's next instruction waits for. Its states have been counted up to `now`.
[[gnu::always_inline]] inline void Sm::find_waits(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now) {
  if (warp.instruction / instructions_in_line != warp.fetched_line && !fetch(warp, now)) [[unlikely]] {
    warp.writer = Warp::no_writer;
    warp.blocked = Blocked::Fetch;
    warp.dependence = Stall::NoInstruction;
    warp.dependence_until = never;
    return;
  }

  const Mark* const marks = warp.scoreboard;
  Mark fixed, variable;
  // Results with a fixed latency are written in order, so only the others hold up a second write.
  const auto look_up = [&](const auto& reads, const auto& writes) __attribute__((always_inline)) {
    for (const isa::Register name : reads) {
      fixed = fixed.or_later_fixed(marks[name]);
      variable = variable.or_later_variable(marks[name]);
    }
    for (const isa::Register name : writes) variable = variable.or_later_variable(marks[name]);
  };
  if (decoded.has_more_registers) [[unlikely]] {
    const isa::Instruction& instruction = warp.program->instructions[warp.instruction];
    look_up(instruction.reads, instruction.writes);
  } else {
    look_up(decoded.reads, decoded.writes);
  }
  variable = variable.if_variable();
  const config::SmConfig& sm = config_.sm;
  const Cycle forwarding = value_if(warp.code[fixed.writer()].gate != decoded.gate, sm.forwarding_latency);
  const Cycle guard = Mark{}.or_later_fixed(marks[decoded.guard]).ready();
  const Cycle operands = std::max(fixed.ready(), value_if(guard != 0, guard + sm.guard_latency));
  warp.wait_until = std::max(warp.wait_until, operands + forwarding);
  warp.gate = decoded.gate;
  warp.writer = variable.writer();
  warp.dependence = variable.is_long() ? Stall::LongScoreboard : Stall::ShortScoreboard;
  warp.dependence_until = variable.ready();
  if (!warp.has_parameters) [[unlikely]] {
    await_parameters(warp, now);
  }

  if (variable.ready() == Mark::unknown) {
    warp.blocked = Blocked::Result;
    core.view.on_memory |= WarpSet{variable.is_long()} << warp.id;
    return;
  }
  warp.blocked = Blocked::No;
  const Cycle ready = std::max({warp.wait_until, warp.hold_until, warp.dependence_until, warp.counted_until});
  if (ready - now < SubCore::wheel_cycles) [[likely]] {
    core.wake_at(warp.id, ready);
  } else {
    add_event({ready, 0, warp.slot});
  }
}

[[gnu::noinline]] void Sm::prepare(Warp& warp, Cycle now) {
  SubCore& core = cores_[warp.sub_core];
  find_waits(core, warp, warp.code[warp.instruction], now);
  next_woken_ = std::min(next_woken_, core.next);
}

/// For an instruction that the source holds. The names are the profiler's, which calls the wait for a `wgmma` a
/// barrier.
Stall Sm::reason_to_wait(const Warp& warp, const Decoded& decoded) const {
  if (decoded.mbarrier || decoded.kind == isa::Kind::Load || decoded.kind == isa::Kind::Atomic)
    return Stall::LongScoreboard;
  if (decoded.kind == isa::Kind::Barrier || decoded.kind == isa::Kind::Wait) return Stall::Barrier;
  if (warp.program->instructions[warp.instruction].group == isa::Group::AsyncMath) return Stall::AsyncMath;
  return decoded.queue_interval != 0 ? Stall::MioThrottle : Stall::Barrier;
}

/// Fills `step_` for the warp's next instruction.
void Sm::carry_out(Warp& warp, Cycle now) {
  step_.outcome = isa::Outcome::Continues;
  step_.woken = 0;
  step_.completion = 0;
  step_.yields = false;
  step_.access.lanes = 0;
  step_.bulk = {};
  if (warp.executed_ahead != 0) {
    step_.next = {warp.instruction + 1, warp.lanes, warp.executed_ahead - 1};
  } else {
    warp.source->issue(warp.in_block, now, step_);
  }
}

[[gnu::noinline]] void Sm::issue_in_full(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now, Cycles delay) {
  const std::uint32_t instruction = warp.instruction;
  carry_out(warp, now);
  if (step_.outcome == isa::Outcome::Faults) return hold(warp, Blocked::Fault, Stall::Drain);

  if (decoded.simple) {
    warp.mark_results(decoded, instruction, decoded.result.delayed_by(now + delay));
  } else {
    start_operation(core, warp, decoded, now);
  }
  const bool at_barrier = decoded.kind == isa::Kind::Barrier;
  const Cycle release =
      config_.sm.barrier_latency + (at_barrier ? barrier_unit_.take(now, ticks_at(config_.sm.barrier_interval)) : now);
  if (at_barrier && memory_.queued() != 0) memory_.disturb_banks();
  if (decoded.kind == isa::Kind::Control) warp.wait_until = now + decoded.latency;

  const ResidentBlock& block = blocks_[warp.block];
  // A warpgroup keeps in step without the barrier unit.
  const auto in_warpgroup = [&] { return warp.program->instructions[instruction].group == isa::Group::AsyncMath; };
  if (step_.outcome == isa::Outcome::Waits) {
    hold(warp, Blocked::Source, reason_to_wait(warp, decoded));
    if (at_barrier && warp.hold == Stall::Barrier) stop_running(warp, true, now);
    if (decoded.mbarrier) tally_.add(metrics_.shared.mbarrier_waits, origin_of(warp));
    if (decoded.kind != isa::Kind::Load && decoded.kind != isa::Kind::Atomic) core.view.at_barrier |= only(warp.id);
  }
  if (step_.woken != 0) wake_warps(block, step_.woken, in_warpgroup() ? now + 1 : release, now);
  if (step_.outcome == isa::Outcome::Waits) return;
  if (step_.outcome == isa::Outcome::Exits) return exit_warp(warp, now);

  const bool jumps = step_.next.instruction != instruction + 1 || decoded.redirects;
  const bool changes_lanes =
      decoded.kind == isa::Kind::Control && step_.next.lanes != warp.lanes && step_.next.lanes != 0 && warp.lanes != 0;
  warp.move_to(step_.next);
  if (at_barrier && decoded.queue_interval == 0) {
    warp.hold = Stall::Barrier;
    warp.hold_until = release;
  } else if (step_.yields) {
    warp.hold = Stall::LongScoreboard;
    warp.hold_until = now + config_.shared.latency + config_.sm.yield_latency;
  } else if (jumps || changes_lanes) {
    warp.hold = Stall::BranchResolving;
    warp.hold_until =
        warp.wait_until + (jumps ? config_.sm.branch_latency : 0) + (changes_lanes ? config_.sm.divergence_latency : 0);
  }
  // Each copy that leaves the queue lets one warp go on, so a warp that added none must not wait.
  if (decoded.kind == isa::Kind::BulkCopy && starts_bulk_copy() && memory_.queued_copies() > config_.tma.queue) {
    held_by_copies_.push(warp.slot);
    return hold(warp, Blocked::CopyQueue, Stall::MioThrottle);
  }
  if (decoded.kind >= isa::Kind::Commit && !synchronize(warp, instruction, now)) return;
  if (warp.is_ideal && !skip_ideal(warp, decoded, instruction, now)) return;
  go_on(core, warp, decoded, now);
}

}  // namespace warpsight::timing
