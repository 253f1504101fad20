#include "engine/system/hang_watch.h"

#include <algorithm>

#include "engine/timing/sm/stall.h"

namespace warpsight::sys {
namespace {

/// A warp that has exited leaves once its stores have, which can take long, and that makes room for others.
bool has_draining_warp(const timing::Gpu& gpu) {
  return std::ranges::any_of(gpu.snapshot().warps, [](const log::WarpSnapshot& warp) {
    return warp.stall == static_cast<std::uint32_t>(timing::Stall::Drain);
  });
}

}  // namespace

void HangWatch::note_standstill() {
  if (has_draining_warp(system_.gpu())) return reset();
  std::uint64_t blocks_done = 0;
  for (const timing::KernelProgress& kernel : system_.gpu().progress()) {
    if (kernel.blocks_done == kernel.blocks) return reset();  // Its end may be what others wait for.
    blocks_done += kernel.blocks_done;
  }
  if (!standstill_ || standstill_->blocks_done != blocks_done) standstill_ = {system_.now(), blocks_done};
  const config::LaunchConfig& latency = system_.config().launch;
  const Cycle margin = Clock::cycles_per_step + latency.dispatch_latency + latency.end_latency;
  is_hung_ = system_.now() >= standstill_->since + margin;
}

void HangWatch::reset() {
  standstill_.reset();
  is_hung_ = false;
}

}  // namespace warpsight::sys
