#include "engine/device/launch_policy.h"

#include <fmt/core.h>

#include <stdexcept>

namespace warpsight::device {

LaunchMode checked_mode(LaunchPolicy& policy, const StartingLaunch& launch) {
  const LaunchMode mode = policy.at_start(launch);
  const auto refuse = [&](std::string_view reason) {
    throw std::logic_error(fmt::format("the launch policy chose a mode that {} (kernel {}) cannot have: {}",
                                       launch.code.name, launch.id, reason));
  };
  if (mode == LaunchMode::Timed) return mode;
  if (launch.parent_mode == LaunchMode::Timed) refuse("its parent is timed, so it must be too");
  if (launch.has_results && mode == LaunchMode::Skipped) refuse("it has results, so it must be timed or functional");
  if (!launch.has_results && mode != LaunchMode::Skipped) refuse("it has no results, so it must be timed or skipped");
  if (mode == LaunchMode::Estimated && !launch.rehearse) refuse("it cannot be rehearsed, so it cannot be estimated");
  return mode;
}

LaunchMode DefaultLaunchPolicy::at_start(const StartingLaunch& launch) {
  // The selection is shown every launch, as it keeps track of the items that have matched.
  const bool selected = options_.kernels.includes(launch.id, launch.code, launch.range);
  const bool in_profiled_range = launch.profiled && !launch.parent_mode;
  const bool wanted = options_.kernels.empty() ? in_profiled_range : selected;
  if ((wanted && !options_.functional) || launch.parent_mode == LaunchMode::Timed) return LaunchMode::Timed;
  if (!launch.has_results) return LaunchMode::Skipped;
  const bool may_time_more = !options_.functional && !options_.kernels.is_spent();
  return may_time_more || options_.always_warms ? LaunchMode::Warm : LaunchMode::Functional;
}

std::vector<std::string> DefaultLaunchPolicy::final_warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& item : options_.kernels.unmatched())
    warnings.push_back(fmt::format("--kernels: no launch matched \"{}\"", item));
  return warnings;
}

}  // namespace warpsight::device
