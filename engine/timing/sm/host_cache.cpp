// Other SMs have had the host's cache since this one ran, and a miss there takes ten times as long alone as among many.
// So all that a window will use is asked for before it, in rounds: each follows the pointers that the last has brought.
// Nothing here changes a result.

#include <algorithm>

#include "engine/timing/sm/sm.h"

namespace warpsight::timing {

void Sm::warm_parts() {
  for (const SubCore& core : cores_) core.warm_state();
  tally_.warm_host_cache();
  link_.warm_host_cache();
  memory_.warm_parts();
  instructions_.warm_host_cache();
  if (!events_.empty()) prefetch(&events_.top());
  if (kernels_.size() > 1) prefetch_all(kernels_[1]);  // The first launch's slot.
}

inline void Sm::warm_warp(std::size_t slot) const {
  constexpr std::size_t most_worth_it = 512;
  prefetch_all(warps_[slot]);
  prefetch_bytes(scoreboards_.data() + slot * scoreboard_size_,
                 std::min(scoreboard_size_ * sizeof(Mark), most_worth_it));
}

[[gnu::noinline]] void Sm::warm_host_cache(Cycle until) {
  const Ring<Packet>& replies = link_.inbox;
  std::uint32_t due = 0;
  for (; due < replies.size() && replies[due].cycle < until; ++due) prefetch_all(replies[due].reply());
  memory_.warm_lookups(until);
  const auto each_that_may_issue = [&](auto&& visit) {
    for (std::size_t number = 0; number < cores_.size(); ++number) {
      const SubCore& core = cores_[number];
      if (core.next < until)
        for_each_bit(core.ready | core.on_wheel, [&](WarpId id) { visit(id * cores_.size() + number); });
    }
  };
  for (const SubCore& core : cores_) {
    if (core.view.resident != 0) core.warm_tables(first_pipe_gate + config_.sm.units.size());
  }
  each_that_may_issue([&](std::size_t slot) { warm_warp(slot); });

  std::size_t last = warps_.size();
  const auto warm_once = [&](std::size_t slot) {
    if (std::exchange(last, slot) != slot) warm_warp(slot);
  };
  memory_.each_due(until, [&](const Operation& operation) {
    if (operation.lines <= 2) warm_once(operation.origin.warp);
  });
  for (std::uint32_t index = 0; index < due; ++index) {
    const SentRequest& reply = replies[index].reply();
    reply.operation != 0 ? warm_once(reply.origin.warp) : prefetch_all(warps_[reply.origin.warp]);
    prefetch_all(memory_.operations[reply.operation]);
    if (reply.cached) memory_.l1().warm_line(reply);
  }

  const auto warm_block = [&](const Warp& warp) {
    constexpr std::size_t first_bytes = 256;  // Where a source keeps what each issue needs.
    prefetch_bytes(warp.source, first_bytes);
    prefetch(&blocks_[warp.block]);
  };
  each_that_may_issue([&](std::size_t slot) { warm_block(warps_[slot]); });
  for (std::uint32_t index = 0; index < due; ++index) {
    const SentRequest& reply = replies[index].reply();
    if (reply.operation != 0) warm_block(warps_[reply.origin.warp]);
    if (reply.cached) memory_.l1().warm_waiter(reply);
  }

  each_that_may_issue([&](std::size_t slot) {
    constexpr std::uint32_t soon = 4;
    const Warp& warp = warps_[slot];
    if (warp.executed_ahead < soon && contains(cores_[warp.sub_core].on_wheel, warp.id))
      warp.source->warm_host_cache(warp.in_block);
  });
}

}  // namespace warpsight::timing
