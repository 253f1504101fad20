#pragma once

#include "engine/exec/tracking.h"

namespace warpsight::sys {

/// What a rehearsal has found out about a launch.
struct Workload : exec::Effort {
  std::uint64_t lines = 0;       ///< Distinct ones, once for each way in which they were used.
  std::uint64_t cold_lines = 0;  ///< Those that L2 most likely lacked.
};

}  // namespace warpsight::sys
