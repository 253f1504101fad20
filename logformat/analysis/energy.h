#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "logformat/analysis/work.h"

// What reports say of energy. Only a log from a simulation has any, and none from before it was counted.

namespace warpsight::log {

inline constexpr std::string_view energy_metric = "energy.joules", power_metric = "power.watts";

bool has_energy(const Layout& layout);
/// "no fit" if the costs are another card's, and otherwise empty.
const std::string& energy_mark(const Layout& layout);
/// 0 if the card has none, or the log no energy.
double power_limit(const Layout& layout);

/// Of some launches, without copies. Each figure is NaN if they are untimed, or the log has no energy.
struct Energy {
  Energy(const Layout& layout, const ChipInfo& chip, const Work& work);

  double joules, watts;
  double delay_product;  ///< In joule-seconds.
};

/// A launch, or launches that overlap, whose mean power is above the card's limit.
struct OverLimit {
  std::vector<std::uint32_t> launches;
  Range range;
  double watts = 0;
};

/// In order of time.
std::vector<OverLimit> over_power_limit(const Layout& layout, const ChipInfo& chip, const std::vector<KernelRow>& rows);

}  // namespace warpsight::log
