#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsight::device {

/// The names in the declaration of the `__global__` function `kernel` that has `count` parameters, or none. PTX does
/// not keep them, and they make the best names for buffers.
std::vector<std::string> parameter_names(std::string_view source, std::string_view kernel, std::size_t count);

}  // namespace warpsight::device
