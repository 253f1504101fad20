#pragma once

#include "engine/timing/sm/sm.h"

namespace warpsight::timing {

/// Splitting a stretch at any cycle gives the same sums, so the sample interval changes no total.
inline void Sm::count_states(Warp& warp, Cycle until, std::uint64_t* by_kernel, std::uint64_t* by_instruction) {
  const CoreMetrics& metrics = metrics_.core;
  std::uint64_t* const kernel_states = by_kernel + metrics.warp_states.unit_column();
  std::uint64_t* const instruction_states = by_instruction + metrics.warp_states.instruction_column();
  const auto add = [&](Stall state, Cycle cycles) {
    kernel_states[static_cast<unsigned>(state)] += cycles;
    instruction_states[static_cast<unsigned>(state)] += cycles;
  };
  Cycle from = warp.counted_until;
  const auto spend = [&](Stall state, Cycle end) {
    const Cycle cycles = std::max(std::min(end, until), from) - from;
    add(state, cycles);
    from += cycles;
    return cycles;
  };
  warp.counted_until = until;
  spend(Stall::Wait, warp.wait_until);
  if (warp.hold_until > from) spend(warp.hold, warp.hold_until);
  if (warp.dependence_until > from) {
    const Cycle cycles = spend(warp.dependence, warp.dependence_until);
    if (warp.writer != Warp::no_writer) {
      by_kernel[metrics.stalls_caused.unit_column()] += cycles;
      tally_.instruction_row(warp.kernel, warp.writer)[metrics.stalls_caused.instruction_column()] += cycles;
    }
  }
  if (from == until) return;
  const std::uint64_t busy = cores_[warp.sub_core].gates[warp.gate].busy(until);
  const Cycle throttled = busy - std::exchange(warp.gate_busy_when_ready, busy);
  add(throttles_[warp.gate], throttled);
  add(Stall::NotSelected, until - from - throttled);
}

inline void Sm::count_states(Warp& warp, Cycle until) {
  if (until <= warp.counted_until) return;
  count_states(warp, until, tally_.kernel_row(warp.kernel), tally_.instruction_row(warp.kernel, warp.instruction));
}

}  // namespace warpsight::timing
