#pragma once

#include <string>

namespace warpsight::cuda {

/// Whether the file is an executable that no loader starts, so that nothing can be preloaded into it.
bool is_linked_statically(const std::string& path);

}  // namespace warpsight::cuda
