#pragma once

#include <map>

#include "engine/exec/tensor_map.h"
#include "engine/launch/launch_file.h"
#include "engine/lower/program.h"

namespace warpsight::launch {

/// What a name among the arguments stands for. A tensor map lies in device memory too, for kernels that take a pointer.
struct NamedValue {
  Address address = 0;
  std::optional<exec::TensorMap> tensor_map;
};
using NamedValues = std::map<std::string, NamedValue>;

/// A launch's arguments, converted to the kernel's parameter types and laid out for it. Throws InputError.
std::vector<std::byte> pack_arguments(const LaunchEntry& launch, const lower::Program& kernel,
                                      const NamedValues& named);

}  // namespace warpsight::launch
