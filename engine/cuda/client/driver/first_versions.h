#pragma once

#include <string_view>

namespace warpsight::cuda::client {

/// The version of CUDA that brought a function of the driver, such as 11020. It is 0 for those from before CUDA 9.
int first_version_with(std::string_view function);

}  // namespace warpsight::cuda::client
