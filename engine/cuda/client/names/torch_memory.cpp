// PyTorch's allocator tells its profiler of each tensor through one function of libc10.so, which this one hides. Its
// hooks for Python would do too, but they lose the exception that is pending when a tensor is freed.

#include <dlfcn.h>

#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/names/python_frames.h"

#define REPORT_MEMORY_USAGE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

namespace warpsight::cuda::client {

struct TorchDevice {
  static constexpr std::int8_t cuda = 1;

  std::int8_t type, index;
};

/// `bytes` is negative for a tensor that is freed.
CUDA_API void report_memory_usage(void* address, std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                                  TorchDevice device) asm(REPORT_MEMORY_USAGE);

void report_memory_usage(void* address, std::int64_t bytes, std::size_t allocated, std::size_t reserved,
                         TorchDevice device) {
  // Python loads it outside the global scope.
  static auto* const own = reinterpret_cast<decltype(&report_memory_usage)>([] {
    void* library = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(library != nullptr ? library : RTLD_NEXT, REPORT_MEMORY_USAGE);
  }());
  if (device.type == TorchDevice::cuda && bytes > 0)
    name_new_tensor(reinterpret_cast<Address>(address), static_cast<Bytes>(bytes));
  if (own != nullptr) own(address, bytes, allocated, reserved, device);
}

}  // namespace warpsight::cuda::client
