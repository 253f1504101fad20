#include "engine/exec/run/untimed.h"

#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

constexpr u64 instructions_in_share = 4096;
constexpr u64 most_blocks_per_sm = 32;
/// A block may wait for another in a way that does not look like polling, so one with a long warp gets company too.
constexpr u64 instructions_before_company = 1024 * instructions_in_share;
/// What an SM issues in a cycle, roughly.
constexpr u64 instructions_per_sm_cycle = 2;

}  // namespace

UntimedRun::UntimedRun(Context& context, RunningLaunch& launch, RunningLaunch::Untimed& state, u64 end)
    : context_(context),
      launch_(launch),
      state_(state),
      end_(end),
      instructions_per_cycle_(instructions_per_sm_cycle *
                              std::min<u64>(context.device.options.sm_count, launch.shape().grid.volume())) {}

void UntimedRun::admit(u64 clusters) {
  const unsigned sms = context_.device.options.sm_count;
  const u64 size = launch_.shape().cluster.volume();
  for (; clusters > 0 && state_.next_block < end_ && state_.resident.size() < most_blocks_per_sm * sms; --clusters) {
    for (u64 i = 0; i < size; ++i, ++state_.next_block) {
      Block& block = context_.take_block();
      block.start(launch_, state_.next_block, static_cast<unsigned>(state_.next_block % sms));
      state_.resident.push_back(&block);
    }
  }
}

void UntimedRun::drop_blocks() {
  for (Block* block : std::exchange(state_.resident, {})) block->end();
  context_.rendezvous = nullptr;
}

u64 UntimedRun::round(Cycle& now) {
  const bool reads_clock = launch_.code().reads_clock;
  if (state_.resident.empty()) {
    state_.waits = reads_clock;
    admit(1);
  }
  u64 done = 0, longest = 0;
  Cycle latest = now;
  bool spins = false;
  for (Block* block : state_.resident) {
    for (Warp& warp : block->warps()) {
      if (warp.state != Warp::State::Running) continue;
      context_.now = now;
      const u64 count = block->run_untimed(warp, instructions_in_share);
      done += count;
      longest = std::max(longest, count);
      latest = std::max(latest, context_.now);
      spins |= context_.spinning && warp.polls_global;
    }
  }
  state_.instructions += done;
  // Blocks run one after another here, so the warps' own time would be far too long, but clocks must not go back.
  now = reads_clock ? latest : now + ceil_div(done, instructions_per_cycle_);

  const auto ended = std::erase_if(state_.resident, [](Block* block) {
    if (block->live_warps == 0) block->end();
    return block->live_warps == 0;
  });
  if (ended != 0) {
    state_.rounds_without_an_end = state_.age = 0;
    return done;
  }
  ++state_.rounds_without_an_end;
  if (done == 0 || (spins && state_.rounds_without_an_end % 4 == 0)) {
    state_.waits = true;
    admit(state_.resident.size());
  } else if ((state_.age += longest) >= instructions_before_company) {
    state_.waits = true;
    state_.age = 0;
    admit(1);
  }
  return done;
}

}  // namespace warpsight::exec
