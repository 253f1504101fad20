#pragma once

#include "engine/api/metrics.h"
#include "engine/config/gpu_config.h"

namespace warpsight::timing {

/// Declares the memory chart's parts and links. Columns are numbered in tens, so that a component can put its own
/// between them.
void describe_memory(const config::GpuConfig& config, MetricRegistry& metrics);

}  // namespace warpsight::timing
