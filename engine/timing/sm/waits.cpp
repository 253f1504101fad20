// Charges the wait at a barrier, and the drain after an exit, to the instruction that they wait for.

#include <algorithm>
#include <bit>

#include "engine/timing/sm/sm.h"

namespace warpsight::timing {

/// Call it before anything changes who waits, or where the awaited warp stands. Then the sample interval changes no
/// sum.
void Sm::charge_waiters(ResidentBlock& block, Cycle until) {
  if (until <= block.charged_until) return;
  const Cycle cycles = until - std::exchange(block.charged_until, until);
  if (block.awaited == nullptr) return;
  const Origin origin = origin_of(*block.awaited);
  if (block.waiting != 0)
    tally_.add(metrics_.core.warp_states[Stall::Barrier], origin, cycles * count_bits(block.waiting));
  if (std::has_single_bit(block.running)) tally_.add(metrics_.core.lone_cycles, origin, cycles);
}

/// Which warp will come last is not known yet, so one that still runs stands for it until it has arrived too. If none
/// runs, they wait for something outside the block, and the barrier itself is charged.
void Sm::choose_awaited(ResidentBlock& block) {
  Warp* chosen = nullptr;
  if (block.running == 0) {
    if (block.waiting != 0) chosen = &warps_[block.warps[std::countr_zero(block.waiting)]];
  } else if (block.waiting != 0 || (std::has_single_bit(block.running) && block.kernel->warps_per_block > 1)) {
    if (block.awaited != nullptr && (block.running >> block.awaited->in_block & 1) != 0) return;
    // The youngest is the likeliest. One that waits for an `mbarrier` may well have no part in this barrier.
    for (isa::WarpMask left = block.running; left != 0; left ^= std::bit_floor(left)) {
      chosen = &warps_[block.warps[std::bit_width(left) - 1]];
      if (chosen->blocked != Warp::Blocked::Source) break;
    }
  }
  if (block.awaited != nullptr) block.awaited->is_awaited = false;
  block.awaited = chosen;
  if (chosen != nullptr) chosen->is_awaited = true;
}

/// The warp has issued its barrier or its exit in the cycle `now`.
void Sm::stop_running(Warp& warp, bool at_barrier, Cycle now) {
  ResidentBlock& block = blocks_[warp.block];
  charge_waiters(block, now + 1);
  block.running &= ~(isa::WarpMask{1} << warp.in_block);
  block.waiting |= isa::WarpMask{at_barrier} << warp.in_block;
  choose_awaited(block);
}

/// For a warp that is about to be woken.
void Sm::run_again(Warp& warp, Cycle now) {
  ResidentBlock& block = blocks_[warp.block];
  const isa::WarpMask own = isa::WarpMask{1} << warp.in_block;
  charge_waiters(block, now);
  if ((block.waiting & own) == 0) return;
  warp.counted_until = block.charged_until;
  block.waiting &= ~own;
  block.running |= own;
  choose_awaited(block);
}

void Sm::settle_waiters(Cycle now) {
  for (const std::uint8_t index : blocks_by_age_) {
    ResidentBlock& block = blocks_[index];
    charge_waiters(block, now);
    for_each_bit(block.waiting,
                 [&](unsigned number) { warps_[block.warps[number]].counted_until = block.charged_until; });
  }
}

/// A warp that has exited has no next instruction, so it stands at its last unfinished access.
void Sm::exit_warp(Warp& warp, Cycle now) {
  stop_running(warp, false, now);
  hold(warp, Warp::Blocked::Exit, Stall::Drain);
  if (warp.operations == 0) return retire(warp, now);
  if (const std::optional<std::uint32_t> queued = memory_.last_queued_by(warp.slot)) {
    warp.instruction = *queued;
    return;
  }
  const std::span marks{warp.scoreboard, warp.spare};
  if (const auto unread = std::ranges::find(marks, Mark::unknown, &Mark::ready); unread != marks.end())
    warp.instruction = unread->writer();
}

std::optional<std::uint32_t> MemoryPipeline::last_queued_by(unsigned warp) {
  for (Queue* queue : {&queue_, &bulk_}) {
    for (std::uint32_t index = queue->operations.size(); index-- > 0;) {
      const Origin& origin = operations[queue->operations[index]].origin;
      if (origin.warp == warp) return origin.instruction;
    }
  }
  return std::nullopt;
}

}  // namespace warpsight::timing
