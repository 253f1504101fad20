#pragma once

#include "engine/device/operation.h"

// What is compared to tell whether a program does as it did before. Addresses in the host's own memory are left out
// of all data, since the system may choose others for each run.

namespace warpsight::checkpoint {

device::HostCall call_for(sys::System& system, const device::Device::Operation& operation,
                          const device::PtxLaunch* launch);

std::uint64_t digest_of_memory(exec::DeviceMemory& memory, exec::Span span);

/// The device memory that a copy reads, if it takes it to where the host can see it.
std::vector<exec::Span> shown_by(exec::DeviceMemory& memory, const device::Device::Operation& operation);
/// Of what a copy that has ended has brought from the host; 0 for any other operation.
std::uint64_t digest_of_input(exec::DeviceMemory& memory, const device::Device::Operation& operation);

}  // namespace warpsight::checkpoint
