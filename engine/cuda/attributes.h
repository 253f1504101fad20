#pragma once

#include <array>
#include <cstdint>

namespace warpsight::cuda {

/// The device attributes that are not 0 here, numbered as in both the runtime and the driver. Where an attribute has
/// several dimensions, this names the first and the others follow it.
enum class Attribute : std::uint8_t {
  Zero = 0,  ///< Not CUDA's: stands for the fields of cudaDeviceProp that are 0.
  MaxThreadsPerBlock = 1,
  MaxBlock = 2,
  MaxGrid = 5,
  SharedPerBlock = 8,
  ConstantMemory = 9,
  WarpSize = 10,
  MaxPitch = 11,
  RegistersPerBlock = 12,
  ClockKilohertz = 13,
  TextureAlignment = 14,
  CopyOverlap = 15,
  SmCount = 16,
  CanMapHostMemory = 19,
  Texture1D = 21,
  Texture2D = 22,
  Texture3D = 24,
  Texture2DLayered = 27,
  SurfaceAlignment = 30,
  ConcurrentKernels = 31,
  MemoryClockKilohertz = 36,
  MemoryBusBits = 37,
  L2Bytes = 38,
  ThreadsPerSm = 39,
  CopyEngines = 40,
  UnifiedAddressing = 41,
  Texture1DLayered = 42,
  Texture2DGather = 45,
  Texture3DAlternate = 47,
  TexturePitchAlignment = 51,
  TextureCubemap = 52,
  TextureCubemapLayered = 53,
  Surface1D = 55,
  Surface2D = 56,
  Surface3D = 58,
  Surface1DLayered = 61,
  Surface2DLayered = 63,
  SurfaceCubemap = 66,
  SurfaceCubemapLayered = 67,
  Texture1DLinear = 69,
  Texture2DLinear = 70,
  Texture2DMipmapped = 73,
  Major = 75,
  Minor = 76,
  Texture1DMipmapped = 77,
  StreamPriorities = 78,
  GlobalL1 = 79,
  LocalL1 = 80,
  SharedPerSm = 81,
  RegistersPerSm = 82,
  ManagedMemory = 83,
  SingleToDoubleRatio = 87,
  ConcurrentManagedAccess = 89,
  ComputePreemption = 90,
  HostPointerForRegistered = 91,
  CooperativeLaunch = 95,
  SharedPerBlockOptIn = 97,
  HostRegister = 99,
  VirtualMemory = 102,
  BlocksPerSm = 106,
  PersistingL2Bytes = 108,
  AccessWindowBytes = 109,
  ReservedSharedPerBlock = 111,
  ReadOnlyHostRegister = 113,
  MemoryPools = 115,
  ClusterLaunch = 120,
  TensorMaps = 127,
};

struct Attributes {
  std::array<int, 160> values{};

  int operator[](Attribute attribute) const { return values[static_cast<unsigned>(attribute)]; }
};

}  // namespace warpsight::cuda
