#pragma once

#include "engine/config/gpu_config.h"
#include "engine/isa/grid.h"
#include "logformat/schema/catalog.h"

namespace warpsight::sys {

/// What the log says of a chip: its size and its peak rates.
log::ChipInfo chip_info(const config::GpuConfig& config);

/// The chip's peak in flops for each cycle, for the type of the program's fastest matrix product; 0 if it has none.
/// Products of 8-bit and sparse matrices are faster than those of FP16, and wider ones are slower.
double tensor_peak(const config::GpuConfig& config, const isa::Program& program);

}  // namespace warpsight::sys
