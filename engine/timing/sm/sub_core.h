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

  /// Cycles in which it was closed before `now`, which is after its last use. The total may wrap.
  std::uint32_t busy(Cycle now) const {
    return busy_offset_ + static_cast<std::uint32_t>(now - value_if(opens_ < now, now - opens_));
  }

  void use(Cycle now, Cycles interval) {
    busy_offset_ += static_cast<std::uint32_t>(opens_ - (now + 1));
    opens_ = now + interval;
  }

  /// Right after a use whose work has to queue.
  void keep_closed(Cycle until) { opens_ = std::max(opens_, until); }

  /// Right after a use that filled the queue behind it. Returns when it would have opened.
  Cycle hold() { return std::exchange(opens_, never); }
  void release(Cycle at) { opens_ = at; }

  WarpSet wanted = 0;  ///< By the warps whose next instruction goes through it.

 private:
  std::uint32_t busy_offset_ = 0;
  Cycle opens_ = 0;
};

/// A sub-core's share of a memory queue.
struct QueueShare {
  Cycle earliest = 0;  ///< While it is full: when its gate could open otherwise.
  std::uint32_t queued = 0;
};

struct Warp;

/// One warp scheduler with its execution units. Warps that will be ready soon wait on a wheel of 64 cycles.
struct alignas(64) SubCore {
  static constexpr unsigned wheel_cycles = 64;

  SubCore() { last_users.fill(no_warp); }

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

  /// Makes `warp` resident, and the youngest.
  void add(WarpId warp, std::uint32_t age_rank, KernelSlot kernel) {
    view.resident |= only(warp);
    view.age_rank[warp] = age_rank;
    view.kernel[warp] = kernel;
    view.older_than[warp] = ~WarpSet{0};
    for (WarpSet& older : view.older_than) older &= ~only(warp);
  }

  /// Asks the host for what says whether it has work, and then for the rest that most steps use, with so many gates.
  void warm_state() const {
    prefetch_bytes(this, 2 * 64);
    prefetch(&view);
  }
  void warm_tables(std::size_t gate_count) const {
    prefetch(&last_users);
    prefetch_all(wheel);
    prefetch_bytes(&gates, gate_count * sizeof(Gate));
    prefetch(&view.older_than[view.older_than.size() / 2]);
    prefetch(policy.policy.get());
  }

  void serialize(Archive& archive);

  Cycle next = never;       ///< No warp can issue before this.
  Cycle blocked_until = 0;  ///< By the last instruction.
  Ticks owed = 0;           ///< The fraction of a cycle that it has not yet lost.
  Port register_ports, write_port;
  std::uint64_t occupied = 0;
  std::uint64_t closed_gates = 0;
  WarpSet ready = 0;  ///< But for their gates.
  WarpSet on_wheel = 0;
  Warp* warps = nullptr;  ///< Its first. The other sub-cores' lie between its own.
  CheckedWarpPolicy policy;
  TensorCore tensor;
  std::array<QueueShare, first_pipe_gate> queues;
  std::array<std::uint8_t, most_gates> last_users{};  ///< By gate.
  alignas(64) std::array<WarpSet, wheel_cycles> wheel{};
  std::array<Gate, most_gates> gates;
  alignas(64) SchedulerView view;
};

}  // namespace warpsight::timing
