#include "engine/system/clock.h"

#include <algorithm>

#include "support/check.h"

namespace warpsight::sys {
namespace {

constexpr std::uint64_t instructions_per_turn = 1 << 18;

}  // namespace

void Clock::start_copy(const timing::Copy& copy) {
  gpu_.copy(copy);
  ++copies_;
}

void Clock::start_timed(timing::KernelLaunch launch) {
  const Cycle begun_by = gpu_.launch(std::move(launch)) + config_.launch.dispatch_latency;
  ++timed_grids_;
  all_begun_by_ = std::max(all_begun_by_, begun_by);
}

void Clock::start_untimed(KernelId id, exec::Launch* launch) {
  WARPSIGHT_CHECK(has_room_for_untimed() && !untimed_.contains(id));
  untimed_[id] = {.launch = launch, .start = now(), .next_turn = now()};
}

std::vector<KernelId> Clock::untimed_due_by(Moment moment) const {
  std::vector<KernelId> due;
  for (const auto& [id, grid] : untimed_) {
    if (grid.next_turn <= moment) due.push_back(id);
  }
  return due;
}

/// Turns come at set cycles, so that untimed grids interleave alike wherever steps end.
std::optional<timing::KernelEnd> Clock::give_turn(KernelId id, std::uint64_t instruction_limit) {
  UntimedGrid& grid = untimed_.at(id);
  WARPSIGHT_CHECK(grid.next_turn <= now());
  if (grid.has_finished || grid.launch == nullptr) {
    const timing::KernelEnd end{.id = id, .first_block_cycle = grid.start};
    untimed_.erase(id);
    return end;
  }
  const std::uint64_t before = grid.launch->functional_instructions();
  const std::uint64_t allowed = std::min(instructions_per_turn, instruction_limit - warp_instructions());
  Cycle until = now();
  grid.has_finished = machine_.run(*grid.launch, allowed, until) == exec::Machine::Progress::Finished;
  untimed_instructions_ += grid.launch->functional_instructions() - before;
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
  const Cycle next_multiple = (now() / cycles_per_step + 1) * cycles_per_step;
  return std::min({limit, next_multiple, now() + std::clamp<Cycle>(safe_cycles, 1, cycles_per_step)});
}

bool Clock::is_at_standstill() const {
  return copies_ == 0 && now() >= all_begun_by_ && machine_.stuck() &&
         std::ranges::none_of(untimed_, [](const auto& entry) { return entry.second.has_finished; });
}

}  // namespace warpsight::sys
