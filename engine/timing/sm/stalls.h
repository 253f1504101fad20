#pragma once

#include "engine/timing/sm/sm.h"

namespace warpsight::timing {

/// Where a warp's next instruction counts: in its SM's row and in its own.
struct Sm::Rows {
  void add(unsigned column, std::uint64_t count) const {
    by_kernel[column] += count;
    by_instruction[column] += count;
  }
  void add(Stall state, Cycle cycles) const {
    add(CoreMetrics::first_state_column + static_cast<unsigned>(state), cycles);
  }

  std::uint64_t* by_kernel;
  std::uint64_t* by_instruction;
};

[[gnu::always_inline]] inline Sm::Rows Sm::rows_of(const Warp& warp) {
  return {tally_.kernel_row(warp.kernel), tally_.instruction_row(warp.kernel, warp.instruction)};
}

/// Counts the warp's three waits as far as `until`, and returns the time that is left. Splitting a stretch at any cycle
/// gives the same sums, so the sample interval changes no total.
[[gnu::always_inline]] inline Cycle Sm::count_waits(const Warp& warp, Cycle until, Rows rows) {
  Cycle from = warp.counted_until;
  const auto spend = [&](Stall state, Cycle end) __attribute__((always_inline)) {
    const Cycle cycles = std::max(std::min(end, until), from) - from;
    rows.add(state, cycles);
    from += cycles;
    return cycles;
  };
  spend(Stall::Wait, warp.wait_until);
  if (warp.hold_until > from) spend(warp.hold, warp.hold_until);
  if (warp.dependence_until > from) {
    const Cycle cycles = spend(warp.dependence, warp.dependence_until);
    if (warp.writer != Warp::no_writer)
      Rows{rows.by_kernel, tally_.instruction_row(warp.kernel, warp.writer)}.add(CoreMetrics::stalls_caused_column,
                                                                                 cycles);
  }
  return until - from;
}

/// For a warp that has been ready for so many `cycles` before `until`.
[[gnu::always_inline]] inline void Sm::count_ready(Warp& warp, const Gate& gate, Stall throttle, Cycle until,
                                                   Cycle cycles, Rows rows) {
  const std::uint32_t busy = gate.busy(until), throttled = busy - std::exchange(warp.gate_busy_when_ready, busy);
  rows.add(throttle, throttled);
  rows.add(Stall::NotSelected, cycles - throttled);
}

inline void Sm::count_states(Warp& warp, Cycle until) {
  if (until <= warp.counted_until) return;
  const Rows rows = rows_of(warp);
  if (const Cycle ready = count_waits(warp, until, rows); ready != 0)
    count_ready(warp, cores_[warp.sub_core].gates[warp.gate], warp.code[warp.instruction].throttle, until, ready, rows);
  warp.counted_until = until;
}

}  // namespace warpsight::timing
