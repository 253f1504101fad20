#include <algorithm>

#include "engine/timing/sm/sm.h"

namespace warpsight::timing {

/// The warpgroup's four tensor cores read their operands together, so a product lasts at least as long as that takes.
void Sm::start_product(SubCore& core, Warp& warp, OperationIndex id, Cycle now) {
  constexpr unsigned warps_in_warpgroup = 4;
  const isa::Instruction& instruction = warp.program->instructions[warp.instruction];
  const Decoded& decoded = warp.code[warp.instruction];
  const Cycles arithmetic = decoded.interval * std::max<Cycles>(instruction.count, 1);
  const Cycles passes = instruction.operand_bytes / (config_.shared.banks * 4);
  const Cycles duration = std::max(arithmetic, passes);
  has_multiplied = true;
  const Cycle start = core.tensor.take_product(now, duration);
  if (Follower* follower = follower_of(warp)) follower->product_begins(start);
  memory_.lend_banks(start + duration, static_cast<double>(passes) / duration);
  tally_.add(metrics_.core.tensor_active_cycles, origin_of(warp), arithmetic);
  tally_.add(metrics_.shared.product_bytes, origin_of(warp), instruction.operand_bytes / warps_in_warpgroup);
  finished(id, start + arithmetic + decoded.latency, now);

  std::vector<Cycle>& queued = extras_[warp.slot].product_ends;
  std::erase_if(queued, [&](Cycle end) { return end <= now; });
  queued.push_back(start + duration);
  if (queued.size() <= config_.sm.product_queue) return;
  warp.hold = Stall::MioThrottle;
  warp.hold_until = queued[queued.size() - 1 - config_.sm.product_queue];
}

Cycles Sm::wait_beside_products(SubCore& core, const Origin& origin, unsigned registers, bool fixed, Cycle now) {
  if (registers == 0) return 0;
  const Cycles wait = core.tensor.wait_for_port(now, registers, config_.sm.result_interval_beside_products, fixed);
  tally_.add(metrics_.core.result_port_cycles, origin, wait);
  return wait;
}

/// A result with a fixed latency cannot wait, so its instruction does, on the way to its unit. The profiler shows that
/// as `wait` if the warp's next instruction needs the same unit.
Cycles Sm::dispatch_beside_products(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now) {
  if (!decoded.simple) return 0;
  const bool fixed = !decoded.variable_latency;
  const Cycles wait = wait_beside_products(core, origin_of(warp), decoded.port_registers, fixed, now);
  if (wait != 0 && fixed) {
    warp.hold = warp.code[warp.instruction + 1].gate == decoded.gate ? Stall::Wait : Stall::Dispatch;
    warp.hold_until = now + 1 + wait;
  }
  return wait;
}

}  // namespace warpsight::timing
