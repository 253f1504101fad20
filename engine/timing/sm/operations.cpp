#include <algorithm>
#include <memory>

#include "engine/timing/sm/sm.h"
#include "engine/timing/sm/stalls.h"

namespace warpsight::timing {

void Sm::start_operation(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now) {
  const isa::Access& access = step_.access;
  const bool accesses = access.lanes != 0 && decoded.kind != isa::Kind::BulkCopy;
  const bool bulk = decoded.kind == isa::Kind::BulkCopy && starts_bulk_copy();
  const bool asynchronous =
      bulk || decoded.kind == isa::Kind::AsyncMath || (accesses && decoded.kind == isa::Kind::AsyncCopy);
  // An access whose guard holds in no lane still takes its turn in the queue.
  const bool queues = decoded.queue_interval != 0 && !bulk;
  if (!accesses && !asynchronous && !queues && step_.completion == 0) {
    return warp.mark_results(decoded, warp.instruction, decoded.result.delayed_by(now));
  }
  if (is_watched(now) && accesses) show_access(warp, decoded, now);

  const isa::Instruction& instruction = warp.program->instructions[warp.instruction];
  // Field by field: the host stalls on copying an object that it has only just written.
  const OperationIndex id = memory_.operations.take();
  Operation& operation = *std::construct_at(&memory_.operations[id]);
  operation.origin = origin_of(warp);
  operation.issued = now;
  operation.gate = decoded.gate;
  operation.completion = step_.completion;
  ++warp.operations;
  if (decoded.kind == isa::Kind::AsyncCopy && step_.completion != 0) {
    extras_[warp.slot].arrivals.push_back(id);
    return release_arrivals(warp, now);
  }
  if (asynchronous && step_.completion == 0) {
    WarpExtras& extras = extras_[warp.slot];
    operation.group = bulk ? isa::Group::BulkCopy : accesses ? isa::Group::AsyncCopy : isa::Group::AsyncMath;
    operation.group_number = extras.open_group[static_cast<unsigned>(*operation.group)];
    extras.unfinished.push_back({*operation.group, operation.group_number, now});
    // A traced matrix product closes its group itself.
    if (instruction.opcode.ends_with(".GSB")) ++extras.open_group[static_cast<unsigned>(*operation.group)];
  }
  if (asynchronous && follower_of(warp) != nullptr) follower_of(warp)->starts(warp, id, operation, step_);
  const bool far = accesses && (access.space == isa::Space::Global || access.space == isa::Space::Local);
  if (!asynchronous)
    warp.mark_results(
        decoded, warp.instruction,
        {Mark::unknown, far || decoded.mbarrier ? Mark::Wait::Long : Mark::Wait::Short, warp.instruction});

  const bool always_hits = warp.is_ideal && idealize(warp, decoded, id, now);
  const auto adviser = [&] { return Adviser{instruction, step_, blocks_[warp.block].kernel->window}; };
  if (bulk) return memory_.start_bulk(id, step_, adviser(), blocks_[warp.block].cluster());
  if (decoded.kind == isa::Kind::AsyncMath) return start_product(core, warp, id, now);
  if (accesses && access.space == isa::Space::Constant) {
    const Cycle room = memory_.start_constant(id, decoded, access);
    core.gates[decoded.gate].keep_closed(room);
    core.closed_gates |= std::uint64_t{1} << decoded.gate;
    return;
  }
  if (!queues) return finished(id, now + decoded.latency, now);

  QueueShare& share = core.queues[decoded.gate];
  if (++share.queued == (decoded.gate == lg_gate ? config_.sm.lg_queue : config_.sm.mio_queue)) {
    share.earliest = core.gates[decoded.gate].hold();
    core.closed_gates |= std::uint64_t{1} << decoded.gate;
  }
  if (!accesses) return memory_.start_on_chip(id, decoded);
  if (always_hits) return memory_.start_hit(id, access);
  memory_.start_access(id, decoded, instruction, access, adviser());
  if (access.space == isa::Space::RemoteShared) memory_.start_remote(id, access, blocks_[warp.block].cluster());
  warp.queued_writes += memory_.operations[id].writes();
}

void Sm::left_queue(const Operation& operation, Cycle now) {
  Warp& warp = warps_[operation.origin.warp];
  SubCore& core = cores_[warp.sub_core];
  Gate& gate = core.gates[operation.gate];
  QueueShare& share = core.queues[operation.gate];
  --share.queued;
  if (gate.opens() == never) {
    gate.release(std::max(now, share.earliest));
    if (gate.wanted != 0) core.next = std::min(core.next, gate.opens());
  }
  if (operation.writes() && --warp.queued_writes == 0) end_fence_if_done(warp, now);
}

void Sm::left_copy_queue(Cycle now) {
  if (held_by_copies_.empty()) return;
  resume(warps_[held_by_copies_.front()], now, now);
  held_by_copies_.pop();
}

void Sm::finished(OperationIndex id, Cycle ready, Cycle now) {
  const Operation& operation = memory_.operations[id];
  Warp& warp = warps_[operation.origin.warp];
  const std::uint32_t instruction = operation.origin.instruction;
  if (!operation.group && operation.path != Operation::Path::Bulk && !operation.unawaited) {
    const bool far = operation.path != Operation::Path::OnChip;
    const Decoded& decoded = warp.code[instruction];
    if (SubCore& core = cores_[warp.sub_core]; core.tensor.is_working(now)) [[unlikely]] {
      // A wide load also writes the registers that nothing reads.
      const unsigned registers = decoded.port_registers == 0 ? 0 : std::max(decoded.port_registers, operation.returns);
      ready += wait_beside_products(core, operation.origin, registers, false, now);
    }
    warp.mark_results(decoded, instruction,
                      {ready, far || decoded.mbarrier ? Mark::Wait::Long : Mark::Wait::Short, instruction});
    if (warp.blocked == Warp::Blocked::Result && warp.writer == Mark(0, {}, instruction).writer()) {
      count_states(warp, now);
      prepare(warp, now);
      if (far && warp.blocked == Warp::Blocked::No) warp.source->warm_host_cache(warp.in_block);
    }
  }
  if (operation.group || operation.completion != 0) {
    add_event({std::max(ready, now + 1), id, 0});
  } else {
    end_operation(id, now);
  }
}

void Sm::end_operation(OperationIndex id, Cycle now) {
  const Operation& operation = memory_.operations[id];
  Warp& warp = warps_[operation.origin.warp];
  if (Follower* follower = follower_of(warp)) follower->ends(warp, id, operation, now);
  memory_.operations.remove(id);
  if (operation.completion != 0) {
    wake_warps(blocks_[warp.block], warp.source->complete(operation.completion, now), now, now);
  }
  if (operation.group) {
    std::vector<WarpExtras::InGroup>& unfinished = extras_[warp.slot].unfinished;
    unfinished.erase(std::find_if(unfinished.begin(), unfinished.end(), [&](const WarpExtras::InGroup& member) {
      return member.group == *operation.group && member.issued == operation.issued;
    }));
    if (*operation.group == isa::Group::AsyncCopy) release_arrivals(warp, now);
    if (warp.blocked == Warp::Blocked::Group && group_is_done(warp)) resume(warp, now, now);
  }
  if (--warp.operations == 0 && warp.blocked == Warp::Blocked::Exit) retire(warp, now);
}

void Sm::release_arrivals(const Warp& warp, Cycle now) {
  WarpExtras& extras = extras_[warp.slot];
  if (extras.arrivals.empty()) return;
  const auto oldest = std::ranges::find(extras.unfinished, isa::Group::AsyncCopy, &WarpExtras::InGroup::group);
  std::erase_if(extras.arrivals, [&](OperationIndex id) {
    if (oldest != extras.unfinished.end() && oldest->issued < memory_.operations[id].issued) return false;
    add_event({now + config_.shared.latency, id, 0});
    return true;
  });
}

void Sm::hold(Warp& warp, Warp::Blocked until, Stall reason) {
  warp.blocked = until;
  warp.hold = reason;
  warp.hold_until = never;
}

void Sm::resume(Warp& warp, Cycle at, Cycle now) {
  count_states(warp, now);
  warp.hold_until = at;
  prepare(warp, now);
}

void Sm::wake_warps(const ResidentBlock& block, isa::WarpMask warps, Cycle at, Cycle now) {
  for_each_bit(warps, [&](unsigned number) {
    Warp& warp = warps_[block.warps[number]];
    const bool waits = warp.blocked == Warp::Blocked::Source || warp.blocked == Warp::Blocked::Fault;
    if (!waits || warp.source != block.source) return;
    run_again(warp, now);
    count_states(warp, now);
    cores_[warp.sub_core].view.at_barrier &= ~only(warp.id);
    const std::uint32_t waited_in = warp.instruction;
    if (warp.code[waited_in].mbarrier)
      tally_.add(metrics_.shared.mbarrier_wait_cycles, origin_of(warp), at - warp.last_issue);
    warp.move_to(block.source->position(number));
    // A wait for the other warps' products goes on as one for its own.
    const bool waits_on = warp.blocked == Warp::Blocked::Source &&
                          warp.program->instructions[waited_in].kind == isa::Kind::Wait &&
                          !synchronize(warp, waited_in, now);
    if (!waits_on) resume(warp, at, now);
  });
}

/// Commits, waits, fences and sleeps. Returns whether it is known when the warp goes on.
bool Sm::synchronize(Warp& warp, std::uint32_t index, Cycle now) {
  const isa::Instruction& instruction = warp.program->instructions[index];
  WarpExtras& extras = extras_[warp.slot];
  extras.waiting_in = index;
  if (instruction.commits) ++extras.open_group[static_cast<unsigned>(instruction.group)];
  if (instruction.kind == isa::Kind::Commit) {
    ++extras.open_group[static_cast<unsigned>(instruction.group)];
  } else if (instruction.kind == isa::Kind::Sleep) {
    warp.hold = Stall::Sleeping;
    warp.hold_until = now + std::exchange(step_.sleep_cycles, 0);
  } else if (instruction.kind == isa::Kind::Fence) {
    hold(warp, Warp::Blocked::Fence, Stall::Membar);
    end_fence_if_done(warp, now);
    return false;
  } else if (!group_is_done(warp)) {
    hold(warp, Warp::Blocked::Group,
         instruction.group == isa::Group::AsyncMath ? Stall::Barrier : Stall::LongScoreboard);
    return false;
  }
  return true;
}

bool Sm::group_is_done(const Warp& warp) const {
  const WarpExtras& extras = extras_[warp.slot];
  const isa::Instruction& wait = warp.program->instructions[extras.waiting_in];
  const std::uint32_t open = extras.open_group[static_cast<unsigned>(wait.group)];
  return std::none_of(extras.unfinished.begin(), extras.unfinished.end(), [&](const WarpExtras::InGroup& member) {
    return member.group == wait.group && member.number + wait.count < open;
  });
}

/// Within the block, order is kept by the queue. Beyond it, the warp's writes must have been acknowledged, the fence
/// makes a trip to L2 of its own, and what L1 holds may be stale.
void Sm::end_fence_if_done(Warp& warp, Cycle now) {
  if (warp.blocked != Warp::Blocked::Fence || warp.queued_writes != 0) return;
  Cycles latency = config_.sm.fence_latency;
  if (warp.program->instructions[extras_[warp.slot].waiting_in].scope != isa::Scope::Block) {
    if (warp.unacknowledged_writes != 0) return;
    latency += 2 * config_.xbar.latency + config_.l2.latency;
    memory_.l1().invalidate(now);
  }
  resume(warp, now + latency, now);
}

void Sm::write_sent(unsigned warp) { ++warps_[warp].unacknowledged_writes; }

void Sm::write_acknowledged(unsigned slot, Cycle now) {
  if (--warps_[slot].unacknowledged_writes == 0) end_fence_if_done(warps_[slot], now);
}

}  // namespace warpsight::timing
