#pragma once

#include <string>

// nvcc links the runtime statically by default, and no preloaded library can stand in for that copy. So as each part of
// the program is loaded, its copy's functions are found in its symbol table and made to jump to ours.

namespace warpsight::cuda::client {

/// Whether any part that is loaded so far was built with CUDA 12, whose runtime has other codes for some mistakes.
bool program_uses_cuda_12();

/// Says of the file that holds `address` why its copy of the runtime is still NVIDIA's, and what to do.
std::string why_not_redirected(const void* address);

/// This library's function of that name, or null. `version` is a symbol version, for those that have several.
void* exported_function(const char* name, const char* version = "libcudart.so.13");

}  // namespace warpsight::cuda::client
