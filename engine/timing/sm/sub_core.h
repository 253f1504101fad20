#pragma once

#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "engine/base/port.h"
#include "engine/timing/sm/decoded.h"
#include "engine/timing/sm/tensor_core.h"
#include "engine/timing/sm/warp_policy.h"

namespace warpsight::timing {

/// A pipe's issue port or a memory queue's entrance. It keeps a running total of its closed time, from which a warp's
/// share of throttling follows by one subtraction.
class Gate {
 public:
  Cycle opens() const { return opens_; }

  /// Cycles in which it was closed before `now`, which is after its last use.
  std::uint64_t busy(Cycle now) const { return busy_before_ + (std::min(now, opens_) - closed_since_); }

  void use(Cycle now, Cycles interval) {
    busy_before_ += opens_ - closed_since_;
    closed_since_ = now + 1;
    opens_ = now + interval;
  }

  /// Right after a use whose work has to queue.
  void keep_closed(Cycle until) { opens_ = std::max(opens_, until); }

  /// Right after a use that filled the queue behind it.
  void hold() { earliest_ = std::exchange(opens_, never); }
  void release(Cycle now) { opens_ = std::max(now, earliest_); }

  WarpSet wanted = 0;  ///< By the warps whose next instruction goes through it.
  std::uint16_t queued = 0;
  std::uint8_t last_user = no_warp;

 private:
  Cycle opens_ = 0, closed_since_ = 0, earliest_ = 0;
  std::uint64_t busy_before_ = 0;
};

/// One warp scheduler with its execution units. Warps that will be ready soon wait on a wheel of 64 cycles.
struct alignas(64) SubCore {
  static constexpr unsigned wheel_cycles = 64;

  void wake_at(WarpId warp, Cycle cycle) {
    wheel[cycle % wheel_cycles] |= only(warp);
    on_wheel |= only(warp);
    occupied |= std::uint64_t{1} << cycle % wheel_cycles;
    next = std::min(next, cycle);
  }

  /// The first cycle from `from` on in which the wheel has a warp.
  Cycle next_on_wheel(Cycle from) const {
    return occupied == 0 ? never : from + std::countr_zero(std::rotr(occupied, static_cast<int>(from % wheel_cycles)));
  }

  void serialize(Archive& archive);

  Cycle next = never;       ///< No warp can issue before this.
  Cycle blocked_until = 0;  ///< By the last instruction.
  Ticks owed = 0;           ///< The fraction of a cycle that it has not yet lost.
  Port register_ports, write_port;
  TensorCore tensor;
  std::uint64_t occupied = 0;
  std::uint64_t closed_gates = 0;
  WarpSet ready = 0;  ///< But for their gates.
  WarpSet on_wheel = 0;
  CheckedWarpPolicy policy;
  SchedulerView view;
  std::array<WarpSet, wheel_cycles> wheel{};
  std::array<Gate, most_gates> gates;
};

}  // namespace warpsight::timing
