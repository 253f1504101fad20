#include "engine/system/clock.h"

#include <algorithm>

#include "engine/timing/paging/managed_memory.h"
#include "support/check.h"

namespace warpsight::sys {
namespace {

using Progress = exec::Machine::Progress;

/// Blocks may wait for one another, but a rehearsal that waits this long most likely waits for the host.
constexpr std::uint64_t most_rehearsed_turns = 256;

}  // namespace

void Clock::start_copy(const timing::Copy& copy) {
  gpu_.copy(copy);
  ++copies_;
}

void Clock::start_timed(timing::KernelLaunch launch) {
  warmer_.warm_caches();
  const Cycle begun_by = gpu_.launch(std::move(launch)) + config_.launch.dispatch_latency;
  ++timed_grids_;
  all_begun_by_ = std::max(all_begun_by_, begun_by);
}

void Clock::start_untimed(KernelId id, exec::Launch* launch, bool warms) {
  WARPSIGHT_CHECK(has_room_for_untimed() && !untimed_.contains(id));
  untimed_[id] = {.launch = launch, .start = now(), .next_turn = now(), .warms = warms && !cold_caches_};
  if (untimed_[id].warms || (launch != nullptr && !gpu_.managed().empty()))
    untimed_[id].tracking = warmer_.track(*launch);
}

std::optional<Workload> Clock::rehearse(exec::Launch& launch, const Limits& limits, bool host_is_awake) {
  WARPSIGHT_CHECK(!runs_grid() && !has_rehearsed());
  if (!machine_.can_rehearse(launch)) return std::nullopt;
  rehearsal_ = warmer_.track(launch);
  rehearsal_->tentative = true;
  rehearsal_->host_is_awake = host_is_awake;
  const std::uint64_t allowed = limits.instructions - std::min(limits.instructions, warp_instructions());
  Progress progress = Progress::Paused;
  Cycle cycle = now();
  for (std::uint64_t turns = 0; turns < most_rehearsed_turns && launch.functional_instructions() < allowed;) {
    progress = machine_.run(launch, {allowed - launch.functional_instructions()}, cycle, rehearsal_.get());
    if (progress == Progress::Finished || progress == Progress::Refused || machine_.stuck() || !limits.goes_on()) break;
    turns += progress == Progress::Unfinished;
  }
  // A launch that faults is like no other.
  if (progress != Progress::Finished || launch.functional_instructions() >= allowed ||
      warmer_.would_fault(rehearsal_->footprint)) {
    take_back(launch);
    return std::nullopt;
  }
  Workload work{rehearsal_->effort};
  rehearsal_->footprint.each_region([&](Address /*address*/, std::uint32_t lines) { work.lines += lines; });
  work.cold_lines = cold_caches_ ? work.lines : warmer_.count_cold(rehearsal_->footprint);
  return work;
}

void Clock::take_back(exec::Launch& launch) {
  machine_.undo(launch, *rehearsal_);
  rehearsal_.reset();
}

void Clock::start_estimated(KernelId id, exec::Launch& launch, Cycle cycles, double slowness) {
  gpu_.slow_clock(slowness, Moment{now() + cycles});
  if (!cold_caches_) warmer_.keep(launch, *rehearsal_);
  rehearsal_.reset();
  untimed_instructions_ += launch.functional_instructions();
  untimed_[id] = {.launch = &launch, .start = now(), .next_turn = now() + cycles, .has_finished = true};
}

std::vector<KernelId> Clock::untimed_due_by(Moment moment) const {
  std::vector<KernelId> due;
  for (const auto& [id, grid] : untimed_) {
    if (grid.next_turn <= moment) due.push_back(id);
  }
  return due;
}

/// Turns come at set cycles, so that untimed grids interleave alike wherever steps end.
std::optional<timing::KernelEnd> Clock::give_turn(KernelId id, const Limits& limits) {
  UntimedGrid& grid = untimed_.at(id);
  WARPSIGHT_CHECK(grid.next_turn <= now());
  if (grid.has_finished || grid.launch == nullptr) {
    const timing::KernelEnd end{.id = id, .first_block_cycle = grid.start};
    untimed_.erase(id);
    return end;
  }
  Cycle until = now();
  Progress progress = Progress::Paused;
  do {
    const std::uint64_t before = grid.launch->functional_instructions();
    const std::uint64_t allowed = limits.instructions - std::min(limits.instructions, warp_instructions());
    progress = machine_.run(*grid.launch, {allowed, limits.cycles}, until, grid.tracking.get());
    untimed_instructions_ += grid.launch->functional_instructions() - before;
  } while (progress == Progress::Paused && limits.goes_on());
  grid.has_finished = progress == Progress::Finished;
  if (grid.has_finished && grid.warms) {
    warmer_.keep(*grid.launch, *grid.tracking);
    if (timed_grids_ > 0) warmer_.warm_caches();
  } else if (grid.has_finished && grid.tracking) {
    warmer_.move_pages(grid.tracking->footprint);
  }
  grid.next_turn = std::max(until, now() + 1);
  return std::nullopt;
}

timing::Ended Clock::advance(Moment limit, std::uint64_t instruction_limit) {
  const Moment before = now();
  timing::Ended ended = gpu_.run(Moment{step_end(limit, instruction_limit)});
  WARPSIGHT_CHECK(now() >= before && now() <= std::max(before, limit));
  WARPSIGHT_CHECK(ended.kernels.size() <= timed_grids_ && ended.copies.size() <= copies_);
  timed_grids_ -= ended.kernels.size();
  copies_ -= ended.copies.size();
  return ended;
}

Cycle Clock::step_end(Cycle limit, std::uint64_t instruction_limit) const {
  for (const auto& entry : untimed_) limit = std::min(limit, entry.second.next_turn);
  if (timed_grids_ == 0) return limit;
  // Steps shrink near the limit on instructions, so that the run ends in the cycle that reaches it.
  const std::uint64_t instructions_left = instruction_limit - std::min(instruction_limit, warp_instructions());
  const Cycle safe_cycles = instructions_left / (std::uint64_t{config_.sm.count} * config_.sm.schedulers);
  // A step ends shortly before the usual samples do, so that threads have written the last one beside their other work.
  constexpr Cycle before_sample = 64;
  const Cycle usual_end = round_up(now() + before_sample + 1, cycles_per_step) - before_sample;
  return std::min({limit, usual_end, now() + std::clamp<Cycle>(safe_cycles, 1, cycles_per_step)});
}

bool Clock::is_at_standstill() const {
  return copies_ == 0 && now() >= all_begun_by_ && machine_.stuck() &&
         std::ranges::none_of(untimed_, [](const auto& entry) { return entry.second.has_finished; });
}

}  // namespace warpsight::sys
