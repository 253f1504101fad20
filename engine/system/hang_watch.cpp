#include "engine/system/hang_watch.h"

namespace warpsight::sys {

void HangWatch::note_standstill() {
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
