#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The part of CUDA's driver that the stand-ins use, from its documented interface.

namespace warpsight::libraries {

using Address = std::uint64_t;
using Stream = struct DriverStream*;

enum class DeviceAttribute : int { SmCount = 16, Major = 75, Minor = 76, SharedPerSm = 81, SharedPerBlock = 97 };

struct alignas(64) TensorMap {
  std::array<std::byte, 128> opaque;
};

/// One side of a copy of rows.
struct CopySide {
  static constexpr int unified = 4;

  std::size_t x = 0, y = 0;
  int memory = unified;
  const void* host = nullptr;
  const void* address = nullptr;
  void* array = nullptr;
  std::size_t pitch = 0;
};

struct CopyOfRows {
  CopySide from, to;
  std::size_t row_bytes, rows;
};

extern "C" {
int cuInit(unsigned flags);
int cuDriverGetVersion(int* version);
int cuDeviceGetAttribute(int* value, DeviceAttribute attribute, int device);
int cuDeviceGetName(char* name, int size, int device);
int cuDeviceGetUuid_v2(std::array<unsigned char, 16>* uuid, int device);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuCtxGetCurrent(void** context);
int cuCtxSetCurrent(void* context);
int cuCtxGetDevice(int* device);
int cuLibraryLoadData(void** library, const void* code, void* options, void** values, unsigned count,
                      void* library_options, void** library_values, unsigned library_count);
int cuLibraryGetKernel(void** kernel, void* library, const char* name);
int cuKernelSetAttribute(int attribute, int value, void* kernel, int device);
int cuLaunchKernel(void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared_bytes, Stream stream, void** arguments, void** extra);
int cuTensorMapEncodeTiled(TensorMap* map, int type, unsigned rank, Address address, const std::uint64_t* sizes,
                           const std::uint64_t* strides, const std::uint32_t* box, const std::uint32_t* element_strides,
                           int interleave, int swizzle, int promotion, int fill);
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total);
int cuMemAlloc_v2(Address* address, std::size_t bytes);
int cuMemFree_v2(Address address);
int cuMemcpyAsync(Address to, Address from, std::size_t bytes, Stream stream);
int cuMemcpy2DAsync_v2(const CopyOfRows* copy, Stream stream);
int cuMemsetD32Async(Address address, unsigned value, std::size_t count, Stream stream);
int cuStreamGetId(Stream stream, unsigned long long* number);
int cuStreamSynchronize(Stream stream);
int cuStreamIsCapturing(Stream stream, int* status);
int cuThreadExchangeStreamCaptureMode(int* mode);

// Warpsight's own, which a real driver lacks.
__attribute__((weak, visibility("default"))) void warpsight_notice(char kind, const char* text);
/// That of the simulated GPU, whatever the program is told.
__attribute__((weak, visibility("default"))) int warpsight_architecture(unsigned* architecture);
}

/// Makes the first GPU's primary context current if none is, as the runtime would. Gives the driver's status.
int enter_context();

}  // namespace warpsight::libraries
