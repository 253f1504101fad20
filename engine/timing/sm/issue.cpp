#include <algorithm>

#include "engine/timing/sm/register_file.h"
#include "engine/timing/sm/sm.h"
#include "engine/timing/sm/stalls.h"

namespace warpsight::timing {

using Blocked = Warp::Blocked;

inline Cycle Sm::next_message() const {
  Cycle next = events_.empty() ? never : events_.top().cycle;
  if (!link_.inbox.empty()) next = std::min(next, link_.inbox.front().cycle);
  if (!arriving.empty()) next = std::min(next, arriving.front().cycle);
  return next;
}

inline Cycle Sm::next_event() const {
  Cycle next = std::min(next_message(), memory_.next_event());
  for (const SubCore& core : cores_) next = std::min(next, core.next);
  return next;
}

inline void Sm::warm_scoreboard(std::size_t slot) const {
  constexpr std::size_t most_worth_it = 512;
  prefetch_bytes(scoreboards_.data() + slot * scoreboard_size_,
                 std::min(scoreboard_size_ * sizeof(Mark), most_worth_it));
}

/// Other SMs have had the host's cache since this one ran. Asking for everything at once overlaps the misses.
inline void Sm::warm_host_cache(Cycle until) {
  const Ring<Packet>& replies = link_.inbox;
  std::uint32_t due = 0;
  for (; due < replies.size() && replies[due].cycle < until; ++due) prefetch_all(*replies[due].request);
  const std::size_t used_bytes = sizeof(SubCore) - (config::max_units - config_.sm.units.size()) * sizeof(Gate);
  for (const SubCore& core : cores_) {
    if (core.next < until || due != 0 || memory_.next_event() < until) prefetch_bytes(&core, used_bytes);
  }
  memory_.l1().write_buffer().warm_host_cache(until);
  memory_.each_due(until, prefetch_all<Operation>);

  for (std::size_t core = 0; core < cores_.size(); ++core) {
    if (cores_[core].next >= until) continue;
    for_each_bit(cores_[core].ready | cores_[core].on_wheel, [&](WarpId id) {
      prefetch_all(warps_[id * cores_.size() + core]);
      warm_scoreboard(id * cores_.size() + core);
    });
  }
  std::size_t last = warps_.size();
  memory_.each_due(until, [&](const Operation& operation) {
    if (operation.lines > 2 || std::exchange(last, operation.origin.warp) == operation.origin.warp) return;
    prefetch_all(warps_[last]);
    warm_scoreboard(last);
  });
  for (std::size_t core = 0; core < cores_.size(); ++core) {
    if (cores_[core].next >= until) continue;
    for_each_bit(cores_[core].on_wheel, [&](WarpId id) {
      constexpr std::uint32_t soon = 4;
      const Warp& warp = warps_[id * cores_.size() + core];
      if (warp.executed_ahead < soon) warp.source->warm_host_cache(warp.in_block);
    });
  }
  for (std::uint32_t index = 0; index < due; ++index) {
    const Request& reply = *replies[index].request;
    if (index == 0 || replies[index - 1].request->origin.warp != reply.origin.warp) {
      prefetch_all(warps_[reply.origin.warp]);
      if (reply.operation != 0) warm_scoreboard(reply.origin.warp);
    }
    prefetch_all(memory_.operations[reply.operation]);
    if (reply.cached) memory_.l1().warm_host_cache(reply);
  }
}

Cycle Sm::run(Cycle until) {
  warm_host_cache(until);
  Cycle now = next_event();
  for (; now < until; now = next_event()) {
    if (next_message() <= now) take_messages(now);
    if (memory_.next_event() <= now) memory_.step(now);
    for (SubCore& core : cores_) {
      if (core.next <= now) step(core, now);
    }
  }
  return now;
}

inline void Sm::step(SubCore& core, Cycle now) {
  Warp* const warps = &warps_[static_cast<std::size_t>(&core - cores_.data())];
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

  if (now < core.blocked_until) {
    core.next = std::min(core.ready != 0 ? core.blocked_until : never, core.next_on_wheel(now + 1));
    return;
  }

  WarpSet eligible = core.ready;
  Cycle first_opening = never;
  for_each_bit(core.closed_gates, [&](unsigned index) {
    const Gate& gate = core.gates[index];
    const bool closed = gate.opens() > now;
    core.closed_gates &= ~(std::uint64_t{!closed} << index);
    eligible &= closed ? ~gate.wanted : ~WarpSet{0};
    first_opening = std::min(first_opening, closed && gate.wanted != 0 ? gate.opens() : never);
  });
  if (eligible == 0) {
    core.next = std::min(first_opening, core.next_on_wheel(now + 1));
    return;
  }

  core.view.now = now;
  core.view.ready = eligible;
  core.view.on_memory &= ~core.ready;
  if (const WarpId id = core.policy.pick(core.view); id != no_warp) [[likely]] {
    issue(core, warps[id * stride], now);
  } else {
    note_unused_cycle(core, now);
  }
  core.next = core.ready != 0 ? now + 1 : core.next_on_wheel(now + 1);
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

inline void Sm::issue(SubCore& core, Warp& warp, Cycle now) {
  const Decoded& decoded = warp.code[warp.instruction];
  if (is_watched(now)) [[unlikely]] {
    show_issue(warp, now);
  }

  const CoreMetrics& metrics = metrics_.core;
  std::uint64_t* const by_kernel = tally_.kernel_row(warp.kernel);
  std::uint64_t* const by_instruction = tally_.instruction_row(warp.kernel, warp.instruction);
  count_states(warp, now, by_kernel, by_instruction);
  const auto count = [&](Counter counter, std::uint64_t amount) {
    by_kernel[counter.unit_column()] += amount;
    by_instruction[counter.instruction_column()] += amount;
  };
  const unsigned lanes = count_bits(warp.lanes);
  count(metrics.warp_states[Stall::Selected], 1);
  count(metrics.warp_instructions, 1);
  count(metrics.thread_instructions, lanes);
  ++by_kernel[metrics.active_lanes.unit_column() + ceil_div(lanes, CoreMetrics::lanes_in_bin)];
  ++by_kernel[metrics.unit_instructions.unit_column() + decoded.unit];
  if (decoded.matrix) {
    by_kernel[metrics.tensor_flops.unit_column()] += std::uint64_t{decoded.flops} * lanes;
    if (decoded.simple) count(metrics.tensor_active_cycles, decoded.interval);
  } else {
    by_kernel[metrics.flops.unit_column()] += std::uint64_t{decoded.flops} * lanes;
  }
  ++issued_;

  Gate& gate = core.gates[decoded.gate];
  core.ready &= ~only(warp.id);
  gate.wanted &= ~only(warp.id);
  gate.last_user = warp.id;
  Cycles delay = 0;
  if (core.tensor.is_working(now)) [[unlikely]] {
    delay = dispatch_beside_products(core, warp, decoded, now);
  }
  const Cycles interval = decoded.gate_interval + (decoded.variable_latency ? delay : 0);
  gate.use(now, interval);
  core.closed_gates |= std::uint64_t{interval > 1} << decoded.gate;
  core.owed += decoded.issue_ticks;
  core.register_ports.take(now, decoded.read_ticks);
  core.write_port.take(now, decoded.write_ticks);
  const Cycle ports_free =
      std::max(core.register_ports.free_cycle() + (write_lag - read_lag), core.write_port.free_cycle());
  core.blocked_until = std::max(now + 1 + write_lag + cycle_of(core.owed), ports_free) - write_lag;
  core.owed %= ticks_at(1);
  warp.last_issue = now;
  warp.counted_until = warp.wait_until = now + 1;

  if (warp.executed_ahead == 0 || !decoded.simple) return issue_in_full(core, warp, decoded, now, delay);
  warp.mark_results(warp.instruction, result_after_latency(decoded, warp.instruction, now + delay));
  --warp.executed_ahead;
  ++warp.instruction;
  go_on(core, warp, decoded, now);
}

/// The assembler spaces out a warp's own instructions for one pipe, so that time is `wait` and not throttling.
inline void Sm::go_on(const SubCore& core, Warp& warp, const Decoded& issued, Cycle now) {
  const GateId next = warp.code[warp.instruction].gate;
  if (next == issued.gate) warp.wait_until = std::max(warp.wait_until, now + issued.interval);
  if (const Gate& gate = core.gates[next]; next >= first_pipe_gate && gate.last_user == warp.id)
    warp.wait_until = std::max(warp.wait_until, gate.opens());
  prepare(warp, now);
}

/// Works out what the warp's next instruction waits for. Its states have been counted up to `now`.
void Sm::prepare(Warp& warp, Cycle now) {
  warp.writer = Warp::no_writer;
  if (warp.instruction / instructions_in_line != warp.fetched_line && !fetch(warp, now)) {
    warp.blocked = Blocked::Fetch;
    warp.dependence = Stall::NoInstruction;
    warp.dependence_until = never;
    return;
  }

  const Decoded& decoded = warp.code[warp.instruction];
  const Mark* const marks = warp.scoreboard;
  Mark fixed, variable;
  const auto read = [&](isa::Register name) __attribute__((always_inline)) {
    fixed = fixed.later(marks[name].if_fixed());
    variable = variable.later(marks[name].if_variable());
  };
  // Results with a fixed latency are written in order, so only the others hold up a second write.
  const auto overwrite = [&](isa::Register name) { variable = variable.later(marks[name].if_variable()); };
  if (decoded.has_more_registers) {
    const isa::Instruction& instruction = warp.program->instructions[warp.instruction];
    std::for_each(instruction.reads.begin(), instruction.reads.end(), read);
    std::for_each(instruction.writes.begin(), instruction.writes.end(), overwrite);
  } else {
    read(decoded.reads[0]), read(decoded.reads[1]), read(decoded.reads[2]), read(decoded.reads[3]);
    overwrite(decoded.writes[0]), overwrite(decoded.writes[1]);
  }
  const Cycles forwarding = warp.code[fixed.writer()].gate != decoded.gate ? config_.sm.forwarding_latency : 0;
  const Cycle guard = marks[decoded.guard].if_fixed().ready();
  const Cycle operands = std::max(fixed.ready(), guard == 0 ? 0 : guard + config_.sm.guard_latency);
  warp.wait_until = std::max(warp.wait_until, operands + forwarding);
  warp.gate = decoded.gate;
  warp.writer = variable.writer();
  warp.dependence = variable.wait() == Mark::Wait::Long ? Stall::LongScoreboard : Stall::ShortScoreboard;
  warp.dependence_until = variable.ready();
  if (!warp.has_parameters) [[unlikely]] {
    await_parameters(warp, now);
  }

  SubCore& core = cores_[warp.sub_core];
  if (variable.ready() == Mark::unknown) {
    warp.blocked = Blocked::Result;
    if (variable.wait() == Mark::Wait::Long) core.view.on_memory |= only(warp.id);
    return;
  }
  warp.blocked = Blocked::No;
  const Cycle ready = std::max({warp.wait_until, warp.hold_until, warp.dependence_until, warp.counted_until});
  if (ready - now < SubCore::wheel_cycles) {
    core.wake_at(warp.id, ready);
  } else {
    events_.push({ready, 0, warp.slot});
  }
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

void Sm::issue_in_full(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now, Cycles delay) {
  const std::uint32_t instruction = warp.instruction;
  step_.outcome = isa::Outcome::Continues;
  step_.woken = 0;
  step_.completion = 0;
  step_.access.lanes = 0;
  step_.bulk = {};
  if (warp.executed_ahead != 0) {
    step_.next = {instruction + 1, warp.lanes, warp.executed_ahead - 1};
  } else {
    warp.source->issue(warp.in_block, now, step_);
  }
  if (step_.outcome == isa::Outcome::Faults) return hold(warp, Blocked::Fault, Stall::Drain);

  if (decoded.simple) {
    warp.mark_results(instruction, result_after_latency(decoded, instruction, now + delay));
  } else {
    start_operation(core, warp, decoded, now);
  }
  const bool at_barrier = decoded.kind == isa::Kind::Barrier;
  const Cycle release =
      config_.sm.barrier_latency + (at_barrier ? barrier_unit_.take(now, ticks_at(config_.sm.barrier_interval)) : now);
  if (decoded.kind == isa::Kind::Control) warp.wait_until = now + decoded.latency;

  const ResidentBlock& block = blocks_[warp.block];
  // A warpgroup keeps in step without the barrier unit.
  const auto in_warpgroup = [&] { return warp.program->instructions[instruction].group == isa::Group::AsyncMath; };
  if (step_.outcome == isa::Outcome::Waits) {
    hold(warp, Blocked::Source, reason_to_wait(warp, decoded));
    if (decoded.mbarrier) tally_.add(metrics_.shared.mbarrier_waits, origin_of(warp));
    if (decoded.kind != isa::Kind::Load && decoded.kind != isa::Kind::Atomic) core.view.at_barrier |= only(warp.id);
  }
  if (step_.woken != 0) wake_warps(block, step_.woken, in_warpgroup() ? now + 1 : release, now);
  if (step_.outcome == isa::Outcome::Waits) return;
  if (step_.outcome == isa::Outcome::Exits) {
    hold(warp, Blocked::Exit, Stall::Drain);
    if (warp.operations == 0) retire(warp, now);
    return;
  }

  const bool jumps = step_.next.instruction != instruction + 1 || decoded.redirects;
  const bool changes_lanes =
      decoded.kind == isa::Kind::Control && step_.next.lanes != warp.lanes && step_.next.lanes != 0 && warp.lanes != 0;
  warp.move_to(step_.next);
  if (at_barrier && decoded.queue_interval == 0) {
    warp.hold = Stall::Barrier;
    warp.hold_until = release;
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
  go_on(core, warp, decoded, now);
}

}  // namespace warpsight::timing
