#pragma once

#include <functional>
#include <optional>

#include "logformat/profile/curve.h"
#include "logformat/profile/profile.h"
#include "logformat/profile/rates.h"
#include "logformat/reader.h"

// One launch's rates over time, on the card and in a log, in cycles since the launch's start.

namespace warpsight::log {

struct CardCurve {
  const SampledRate* rate = nullptr;
  std::string profiler_name;
  Curve curve;
  bool is_fitted = false;  ///< The profile left its place in time open, so it lies where it best fits the simulation.
};

/// Whether it has samples of any of `sampled_rates`.
bool has_timeline(const ProfiledLaunch& launch);

/// As far as the profile describes it, at this launch's clock rate, and otherwise like `simulated`.
Card card_of(const ProfiledLaunch& launch, const ChipInfo& simulated = {});

/// Nothing if the log lacks one of the rate's counters.
std::optional<Curve> simulated_curve(Reader& reader, const LaunchRecord& launch, const SampledRate& rate);

using SimulatedCurve = std::function<std::optional<Curve>(const SampledRate&)>;

/// Brings the samples of all replay passes onto one time axis. They are in the order of `sampled_rates`.
std::vector<CardCurve> card_curves(const ProfiledLaunch& launch, const Card& card,
                                   const SimulatedCurve& simulated = {});

}  // namespace warpsight::log
