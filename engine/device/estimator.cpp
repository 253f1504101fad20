#include "engine/device/estimator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace warpsight::device {
namespace {

constexpr double most_unlikeness = 0.03;
/// Of all its lines. The count is rough, and only has to tell a warm start from a cold one.
constexpr double most_cold_difference = 0.1;
/// A kernel that prints or waits once may not do so again, but one that keeps on is not worth rehearsing.
constexpr std::uint32_t most_refusals = 3;

double gap(std::uint64_t one, std::uint64_t other, std::uint64_t whole) {
  return one == other ? 0
                      : static_cast<double>(std::max(one, other) - std::min(one, other)) / static_cast<double>(whole);
}

/// The largest share by which a measure of their work differs.
double unlikeness(const sys::Workload& one, const sys::Workload& other) {
  double largest = 0;
  for (const std::uint64_t sys::Workload::*measure : std::initializer_list<std::uint64_t sys::Workload::*>{
           &sys::Workload::instructions, &sys::Workload::longest_warp, &sys::Workload::requests, &sys::Workload::lines,
           &sys::Workload::atomic_repeats})
    largest = std::max(largest, gap(one.*measure, other.*measure, std::max(one.*measure, other.*measure)));
  return largest;
}

std::uint64_t packed(Dim3 size) { return size.x | std::uint64_t{size.y} << 32 | std::uint64_t{size.z} << 48; }

}  // namespace

std::uint32_t Estimator::group_for(Kernel& kernel, const sys::Workload& work) {
  std::uint32_t nearest = log::none;
  double least = most_unlikeness;
  for (const std::uint32_t group : kernel.groups) {
    const sys::Workload& first = groups_[group].first;
    const double distance = unlikeness(first, work);
    if (distance > least ||
        gap(first.cold_lines, work.cold_lines, std::max(first.lines, work.lines)) > most_cold_difference)
      continue;
    nearest = group;
    least = distance;
  }
  if (nearest != log::none) return nearest;
  kernel.groups.push_back(static_cast<std::uint32_t>(groups_.size()));
  groups_.push_back({work, SamplePlan{groups_.size()}});
  return kernel.groups.back();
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
  const isa::LaunchShape& shape = launch.shape;
  const bool persists = shape.window.bytes != 0;
  Kernel& kernel =
      kernels_[{launch.code_address, packed(shape.grid), packed(shape.block), packed(shape.cluster), shape.registers,
                shape.shared_bytes, shape.preferred_carveout_percent.value_or(~0U), launch.follows_in_graph}];
  // Warming knows nothing of access windows, so a launch with one must leave its own lines behind.
  const std::optional<sys::Workload> work =
      kernel.refusals < most_refusals && !persists ? launch.rehearse() : std::nullopt;
  if (!work) {
    ++kernel.refusals;
    ++refused_;
    return mode;
  }
  kernel.refusals = 0;
  const std::uint32_t number = group_for(kernel, *work);
  Group& group = groups_[number];
  likeness_ = {.group = number, .unlikeness = unlikeness(group.first, *work)};
  if (group.plan.times_next()) return mode;
  likeness_.cycles = static_cast<Cycle>(std::llround(group.plan.mean()));
  return LaunchMode::Estimated;
}

void Estimator::at_end(std::uint32_t group, Cycle cycles) { groups_.at(group).plan.add(static_cast<double>(cycles)); }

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
  archive(*chooser_, kernels_, groups_, wanted_, traced_, accompanied_, refused_);
}

}  // namespace warpsight::device
