#include "engine/device/estimator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace warpsight::device {
namespace {

/// A kernel that prints or waits once may not do so again, but one that keeps on is not worth rehearsing.
constexpr std::uint32_t most_refusals = 3;

std::uint64_t packed(Dim3 size) { return size.x | std::uint64_t{size.y} << 32 | std::uint64_t{size.z} << 48; }

}  // namespace

/// The grid counts only by the blocks of the busiest SM, where one more can double the time, and only while they are
/// few.
Estimator::Key Estimator::key_of(const StartingLaunch& launch) const {
  constexpr std::uint64_t many_rounds = 256;
  const isa::LaunchShape& shape = launch.shape;
  return {launch.code_address,
          std::min(ceil_div(shape.grid.volume(), sms_), many_rounds),
          packed(shape.block),
          packed(shape.cluster),
          shape.registers,
          shape.shared_bytes,
          shape.preferred_carveout_percent.value_or(~0U),
          launch.follows_in_graph};
}

LaunchMode Estimator::at_start(const StartingLaunch& launch) {
  likeness_ = {};
  const LaunchMode mode = chooser_->at_start(launch);
  if (mode != LaunchMode::Timed || launch.parent_mode) return mode;
  ++wanted_;
  if (!launch.rehearse) {
    ++(launch.has_results ? accompanied_ : traced_);
    return mode;
  }
  const Key key = key_of(launch);
  Kernel& kernel = kernels_[key];
  const bool persists = launch.shape.window.bytes != 0;
  // Warming knows nothing of access windows, so a launch with one must leave its own lines behind.
  const std::optional<sys::Workload> work =
      kernel.refusals < most_refusals && !persists ? launch.rehearse() : std::nullopt;
  if (!work) {
    ++kernel.refusals;
    ++refused_;
    return mode;
  }
  kernel.refusals = 0;
  LikeGroups::Group& group = kernel.groups.group_for(*work, static_cast<std::uint32_t>(keys_.size()));
  if (group.number == keys_.size()) keys_.push_back(key);
  likeness_ = {.group = group.number, .unlikeness = group.unlikeness(*work)};
  if (group.plan.times_next(cycles_)) return mode;
  likeness_.cycles = static_cast<Cycle>(std::llround(group.plan.samples().mean()));
  likeness_.slowness = group.slowness();
  cycles_ += static_cast<double>(likeness_.cycles);
  return LaunchMode::Estimated;
}

void Estimator::at_end(std::uint32_t group, Cycle cycles, double steady_cycles) {
  kernels_.at(keys_.at(group)).groups.add_sample(group, cycles, steady_cycles);
  cycles_ += static_cast<double>(cycles);
}

std::vector<std::string> Estimator::final_warnings() const {
  std::vector<std::string> warnings = chooser_->final_warnings();
  const auto explain = [&](std::uint64_t launches, std::string_view reason) {
    if (4 * launches <= wanted_) return;
    warnings.push_back(fmt::format("--estimate: {} of {} launches had to be timed, since {}", format_count(launches),
                                   format_count(wanted_), reason));
  };
  explain(traced_, "a trace cannot run untimed to show which are alike");
  explain(accompanied_, "they may overlap other work");
  explain(refused_,
          "they print, allocate, launch kernels, read a clock, have an access window or write to the host's memory");
  return warnings;
}

void Estimator::serialize(Archive& archive) {
  archive(*chooser_, kernels_, keys_, cycles_, wanted_, traced_, accompanied_, refused_);
}

}  // namespace warpsight::device
