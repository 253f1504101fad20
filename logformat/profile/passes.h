#pragma once

#include "logformat/profile/profile.h"

// The profiler runs a launch once for each group of metrics, and samples from well before it until well after it. This
// finds the launch among the samples of each such replay pass.

namespace warpsight::log {

/// Times are nanoseconds since its first sample.
struct ReplayPass {
  const std::vector<PmSample>* samples = nullptr;  ///< Of one of its metrics.
  /// Bounds on the launch's start. They are equal unless the profile leaves that open.
  double earliest_start = 0, latest_start = 0;
  double length = 0;
};

/// Those with two samples or more. They refer to `launch`.
std::vector<ReplayPass> passes_of(const ProfiledLaunch& launch);

bool is_same_pass(const std::vector<PmSample>& one, const std::vector<PmSample>& other);
/// When a sample begins, since the first. With `samples.size()` for an index, it is when the last one ends.
double edge_of(const std::vector<PmSample>& samples, std::size_t index);

}  // namespace warpsight::log
