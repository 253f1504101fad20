#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "engine/cuda/builds.h"
#include "support/error.h"

// What to tell a user whose `process` loads code that cannot run. Those who write Python seldom call nvcc.

namespace warpsight::cuda {

bool is_python_interpreter(const std::filesystem::path& executable);

InputError lacks_ptx(pid_t process, const std::string& file, const Builds& builds, unsigned capability);
InputError lacks_suitable_ptx(pid_t process, const std::string& file, const Builds& builds, unsigned capability);

}  // namespace warpsight::cuda
