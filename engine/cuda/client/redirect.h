#pragma once

// nvcc links the runtime statically by default, and no preloaded library can stand in for that copy. So as each part of
// the program is loaded, its copy's functions are found in its symbol table and made to jump to ours.

namespace warpsight::cuda::client {

/// Whether any part of the program that is loaded so far can call cudaProfilerStart or cuProfilerStart.
bool program_starts_profiler();
/// Whether any was built with CUDA 12, whose runtime has other error codes for some mistakes.
bool program_uses_cuda_12();

/// This library's function of that name, or null. `version` is a symbol version, for those that have several.
void* exported_function(const char* name, const char* version = "libcudart.so.13");

}  // namespace warpsight::cuda::client
