#pragma once

#include "engine/config/gpu_config.h"
#include "engine/cuda/protocol.h"

namespace warpsight::cuda {

/// The simulated GPU as programs are told of it. What it cannot do, such as IPC or peer access, reads as 0.
protocol::Welcome describe_device(const config::GpuConfig& config);

/// The same attributes by their numbers.
std::map<int, int> device_attributes(const config::GpuConfig& config);

}  // namespace warpsight::cuda
