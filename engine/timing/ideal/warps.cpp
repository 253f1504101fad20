// How an SM runs the warps of a launch that has an IdealPlan. The source still carries out every instruction.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/timing/ideal/addresses.h"
#include "engine/timing/ideal/shares.h"
#include "engine/timing/sm/sm.h"

namespace warpsight::timing {
namespace {

using Fate = WarpExtras::Fate;

/// What other warps or units wait for must take its time. An atomic's result is there only after its round trip.
Fate cheapest_fate(const Decoded& decoded, const isa::Instruction& instruction) {
  if (decoded.mbarrier || instruction.space == isa::Space::RemoteShared) return Fate::Awaited;
  switch (decoded.kind) {
    case isa::Kind::Compute:
    case isa::Kind::Control:
    case isa::Kind::Texture:
    case isa::Kind::Store:
    case isa::Kind::Load:
    case isa::Kind::Prefetch:
    case isa::Kind::Reduction: return Fate::Skipped;
    default: return Fate::Awaited;
  }
}

/// From 0 to 1. Multiples of the golden ratio spread any run of warps evenly.
double even_place(std::uint64_t block, unsigned warps, unsigned warp) {
  return std::fmod(std::numbers::phi * static_cast<double>(block * warps + warp), 1.0);
}

/// The lanes that take a load over are in the same SM, so its line still has to get there.
void fetch_for_helpers(const IdealPlan& plan, const isa::Access& access, const Origin& origin, L1Cache& l1, Cycle now) {
  const bool is_shared = plan.has(IdealPlan::Kind::FullWarps, origin.instruction) ||
                         plan.has(IdealPlan::Kind::Parallel, origin.instruction);
  if (!is_shared || access.space != isa::Space::Global) return;
  for_each_bit(access.lanes,
               [&](unsigned lane) { l1.prefetch(line_of(access.addresses[lane]), all_sectors, origin, now); });
}

}  // namespace

void Sm::start_ideal(Warp& warp, Cycle now) {
  WarpExtras& extras = extras_[warp.slot];
  const ResidentBlock& block = blocks_[warp.block];
  extras.fate = Fate::Awaited;
  extras.ideal_instructions = 0;
  extras.round = even_place(block.index, block.kernel->warps_per_block, warp.in_block);
  KernelOnSm& here = kernels_[warp.kernel];
  if (!block.kernel->is_ideal_in(IdealPlan::Kind::Fused) || here.parameters_ready != never) return;
  here.parameters_ready = now;
  for (LineNumber line = here.code.last + 1; line-- > here.code.first;) instructions_.warm(line, here.code);
}

/// A warp goes through rounds, and is left the first part of each. So runs of instructions keep their dependences.
WarpExtras::Fate Sm::choose_fate(const Warp& warp) {
  constexpr double shortest_round = 256, shortest_run = 16;
  WarpExtras& extras = extras_[warp.slot];
  const ResidentBlock& block = blocks_[warp.block];
  const auto lane =
      static_cast<unsigned>(even_place(block.index, block.kernel->warps_per_block, warp.in_block) * warp_size);
  const Shares shares =
      shares_of(warp, {config_, *block.kernel, count_bits(block.running), lane, extras.ideal_instructions++});
  if (shares.awaited >= 1) return Fate::Awaited;
  const double step = shares.in_runs ? std::min(1 / shortest_round, shares.awaited / shortest_run) : shares.awaited;
  extras.round = std::fmod(extras.round + step, 1.0);
  const Fate fate = extras.round < shares.awaited  ? Fate::Awaited
                    : extras.round < shares.issued ? Fate::Hidden
                                                   : Fate::Skipped;
  return std::min(fate, cheapest_fate(warp.code[warp.instruction], warp.program->instructions[warp.instruction]));
}

/// After `issued`, carries out the instructions that take no time. Returns whether the warp goes on.
bool Sm::skip_ideal(Warp& warp, const Decoded& issued, std::uint32_t index, Cycle now) {
  constexpr unsigned most_at_once = 1024;  // It may spin until another warp has run.
  Fate& fate = extras_[warp.slot].fate;
  if (fate == Fate::Hidden && issued.simple) warp.mark_results(issued, index, {});
  if (fate == Fate::Hidden && issued.kind == isa::Kind::Control) warp.wait_until = warp.hold_until = now + 1;

  for (unsigned skipped = 0; (fate = choose_fate(warp)) == Fate::Skipped; ++skipped) {
    const isa::Instruction& instruction = warp.program->instructions[warp.instruction];
    Cycle operands = 0;
    // A line that is free does not even wait for its operands, unless an atomic has yet to give one its value.
    const bool is_free = blocks_[warp.block].kernel->ideal->has(IdealPlan::Kind::Free, warp.instruction);
    for (const isa::Register name : instruction.reads) {
      const Mark mark = warp.scoreboard[name];
      if (!is_free || warp.code[mark.writer()].kind == isa::Kind::Atomic) operands = std::max(operands, mark.ready());
    }
    for (const isa::Register name : instruction.writes) operands = std::max(operands, warp.scoreboard[name].ready());
    if (operands == Mark::unknown || skipped == most_at_once) {
      fate = Fate::Hidden;
      break;
    }
    warp.wait_until = std::max(warp.wait_until, operands);
    const Decoded& decoded = warp.code[warp.instruction];
    carry_out(warp, now);
    if (decoded.kind == isa::Kind::Load)
      fetch_for_helpers(*blocks_[warp.block].kernel->ideal, step_.access, origin_of(warp), memory_.l1(), now);
    warp.mark_results(decoded, warp.instruction, {});
    if (step_.outcome != isa::Outcome::Continues) fate = Fate::Awaited;
    if (step_.outcome == isa::Outcome::Faults) hold(warp, Warp::Blocked::Fault, Stall::Drain);
    if (step_.outcome == isa::Outcome::Waits) hold(warp, Warp::Blocked::Source, reason_to_wait(warp, decoded));
    if (step_.woken != 0) wake_warps(blocks_[warp.block], step_.woken, now + 1, now);
    if (step_.outcome == isa::Outcome::Exits) exit_warp(warp, now);
    if (step_.outcome != isa::Outcome::Continues) return false;
    warp.move_to(step_.next);
  }
  return true;
}

/// For an operation that is about to start. Returns whether it is a load that counts as a hit.
bool Sm::idealize(Warp& warp, const Decoded& decoded, OperationIndex id, Cycle now) {
  using Kind = IdealPlan::Kind;
  const auto has = [&](Kind kind) { return blocks_[warp.block].kernel->ideal->has(kind, warp.instruction); };
  Operation& operation = memory_.operations[id];
  if (extras_[warp.slot].fate == Fate::Hidden) {
    operation.unawaited = true;
    warp.mark_results(decoded, warp.instruction, {});
  }
  const bool fetches = decoded.kind == isa::Kind::AsyncCopy ||
                       (decoded.kind == isa::Kind::BulkCopy && step_.bulk.route == isa::BulkCopy::Route::Load);
  if (fetches && has(Kind::Prefetched)) announce_early(warp, id, now);

  isa::Access& access = step_.access;
  if (access.lanes == 0 || decoded.kind == isa::Kind::BulkCopy) return false;
  const bool atomic = decoded.kind == isa::Kind::Atomic || decoded.kind == isa::Kind::Reduction;
  if (access.space == isa::Space::Global) {
    if (has(Kind::Coalesced)) coalesce_access(access, memory_.buffers());
    if (has(Kind::HalfBytes) && !atomic) halve_access(access, memory_.buffers());
    if (has(Kind::NoContention)) {
      const bool cached = decoded.kind == isa::Kind::Load &&
                          warp.program->instructions[warp.instruction].caching != isa::Caching::BypassL1;
      remove_contention(access, index_, cached ? 0 : warp.slot, atomic);
    }
  } else if (access.space != isa::Space::Local) {
    if (has(Kind::NoConflicts) || (atomic && has(Kind::NoContention)))
      remove_conflicts(access, config_.shared.banks, !atomic || decoded.merges_lanes);
    return false;
  }
  return has(Kind::L1Hits) && (decoded.kind == isa::Kind::Load || decoded.kind == isa::Kind::Texture);
}

/// Whoever waits for the copy is told at once, as if it had been asked for earlier. It still makes its traffic.
void Sm::announce_early(Warp& warp, OperationIndex id, Cycle now) {
  const Operation announcement = memory_.operations[id];
  memory_.operations[id].completion = 0;
  memory_.operations[id].group.reset();
  memory_.operations[id].unawaited = true;
  ++warp.operations;
  add_event({now + config_.shared.latency, memory_.operations.add(announcement), 0});
}

void MemoryPipeline::start_hit(OperationIndex id, const isa::Access& access) {
  Operation& operation = operations[id];
  operation.passes = std::max(width_passes(access), bank_use(access, config_.shared.banks, true).passes);
  operation.latency = config_.l1.latency;
  enqueue(queue_, id);
}

}  // namespace warpsight::timing
