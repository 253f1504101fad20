#pragma once

#include <filesystem>

#include "engine/device/device.h"
#include "support/process.h"

namespace warpsight::cuda {

/// Runs `command` with the client library in `library_folder` in place of CUDA, and serves it and every process that it
/// starts until all have ended. If the device's run ends early, other than by a fault, it ends them.
///
/// Returns the command's exit status, or 0 if we ended it. Throws InputError if the program cannot be simulated.
int serve_program(const Invocation& command, const std::filesystem::path& library_folder, device::Device& device);

}  // namespace warpsight::cuda
