#pragma once

#include <map>

#include "engine/launch/launch_file.h"
#include "engine/lower/program.h"

namespace warpsight::launch {

using BufferAddresses = std::map<std::string, Address>;

/// A launch's arguments, converted to the kernel's parameter types and laid out for it. Throws InputError.
std::vector<std::byte> pack_arguments(const LaunchEntry& launch, const lower::Program& kernel,
                                      const BufferAddresses& buffers);

}  // namespace warpsight::launch
