#include "engine/exec/run/untimed.h"

#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

constexpr u64 instructions_in_share = 4096;
constexpr u64 most_blocks_per_sm = 32;
/// A block may wait for another in a way that does not look like polling, so a long one gets company too.
constexpr u32 rounds_before_company = 1024;
/// What an SM issues in a cycle, roughly.
constexpr u64 instructions_per_cycle = 2;

}  // namespace

UntimedRun::UntimedRun(DeviceState& device, RunningLaunch& launch)
    : device_(device), context_(device.untimed_context()), launch_(launch), state_(launch.untimed) {}

bool UntimedRun::finished() const {
  return state_.resident.empty() && state_.next_block == launch_.shape().grid.volume();
}

void UntimedRun::admit(u64 clusters) {
  const u64 size = launch_.shape().cluster.volume(), most = most_blocks_per_sm * device_.options.sm_count;
  for (; clusters > 0 && state_.next_block < launch_.shape().grid.volume() && state_.resident.size() < most;
       --clusters) {
    for (u64 i = 0; i < size; ++i, ++state_.next_block) {
      Block& block = context_.take_block();
      block.start(launch_, state_.next_block, static_cast<unsigned>(state_.next_block % device_.options.sm_count));
      state_.resident.push_back(&block);
    }
  }
}

u64 UntimedRun::round(Cycle& now) {
  if (state_.resident.empty()) admit(1);
  u64 done = 0;
  Cycle latest = now;
  bool spins = false;
  for (Block* block : state_.resident) {
    for (Warp& warp : block->warps()) {
      if (warp.state != Warp::State::Running) continue;
      context_.now = now;
      done += block->run_untimed(warp, instructions_in_share);
      latest = std::max(latest, context_.now);
      spins |= context_.spinning;
    }
  }
  state_.instructions += done;
  // Blocks run one after another here, so the warps' own time would be far too long, but clocks must not go back.
  const u64 rate = instructions_per_cycle * std::min<u64>(device_.options.sm_count, launch_.shape().grid.volume());
  now = launch_.code().reads_clock ? latest : now + ceil_div(done, rate);

  const auto ended = std::erase_if(state_.resident, [](Block* block) {
    if (block->live_warps == 0) block->end();
    return block->live_warps == 0;
  });
  state_.rounds_without_an_end = ended != 0 ? 0 : state_.rounds_without_an_end + 1;
  if (ended == 0 && (done == 0 || (spins && state_.rounds_without_an_end % 4 == 0))) {
    admit(state_.resident.size());
  } else if (ended == 0 && state_.rounds_without_an_end % rounds_before_company == 0) {
    admit(1);
  }
  return done;
}

}  // namespace warpsight::exec
