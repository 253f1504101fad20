#pragma once

#include "logformat/schema/catalog.h"

namespace warpsight::log {

/// The first release recorded the peaks of FP32 and of single warps' matrix products only. This works out the others
/// from the run's configuration.
void add_missing_peaks(RunInfo& run);

}  // namespace warpsight::log
