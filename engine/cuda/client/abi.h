#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/base/units.h"

// The structures that programs pass, declared here so that building needs no CUDA toolkit. Only their layout matters:
// a device pointer is an Address, a `dim3` is a Dim3, and fields that we never touch may be left off the end.

namespace warpsight::cuda::client {

struct Array;
struct Stream;
struct Node;

namespace abi {

inline constexpr int driver_version = 13000;
inline constexpr std::array<char, 16> device_uuid{'W', 'a', 'r', 'p', 's', 'i', 'g', 'h', 't'};

enum class CopyKind : int { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };
enum class Limit : int { Stack, PrintfBuffer, Heap, PersistingL2 = 6 };
enum class MemoryType : int { Unregistered, Host, Device, Managed };

/// CUfunction_attribute, and from MaxDynamicShared on also cudaFuncAttribute.
enum class FunctionAttribute : int {
  MaxThreads,
  SharedBytes,
  ConstantBytes,
  LocalBytes,
  Registers,
  PtxArchitecture,
  Architecture,
  CachesInL1,
  MaxDynamicShared,
  Carveout,
  NeedsCluster,
  ClusterWidth,
  ClusterHeight,
  ClusterDepth,
  AllowsLargeClusters,
  ClusterPolicy,
};

/// cudaMemPoolProps
struct PoolProperties {
  int allocation_type, handle_types, location_type, location;
  const void* security;
  Bytes max_bytes;
  std::array<std::uint64_t, 7> rest;
};

/// CUctxCreateParams
struct ContextParameters {
  const void* affinities;
  int affinity_count;
};

struct Extent {
  Bytes width = 0, height = 0, depth = 0;
};

struct Position {
  Bytes x = 0, y = 0, z = 0;
};

struct PitchedPointer {
  Address address = 0;
  Bytes pitch = 0, width = 0, height = 0;
};

/// cudaMemcpy3DParms
struct Copy3D {
  struct End {
    const Array* array = nullptr;
    Position position;
    PitchedPointer pointer;
  };

  End from, to;
  Extent extent;
  CopyKind kind = CopyKind::Default;
};

enum class EndType : int { Host = 1, Device, Array, Unified };

/// CUDA_MEMCPY3D
struct DriverCopy3D {
  struct End {
    Bytes x, y, z, level;
    EndType type;
    Address host, device;
    const Array* array;
    const void* reserved;
    Bytes pitch, height;
  };

  End from, to;
  Extent extent;
};

/// cudaMemsetParams
struct FillParameters {
  Address address;
  Bytes pitch;
  unsigned value, element_bytes;
  Bytes width, height;
};

/// cudaChannelFormatDesc
struct ChannelFormat {
  /// Each of the normalized kinds is the first of six, for 8 and 16 bits in 1, 2 and 4 channels.
  enum class Kind : int {
    Signed,
    Unsigned,
    Float,
    None,
    UnsignedNormalized = 5,
    SignedNormalized = 11,
    Compressed = 17
  };

  std::array<int, 4> bits;
  Kind kind;
};

/// cudaResourceDesc
struct ResourceDescription {
  enum class Type : int { Array, Mipmap, Linear, Pitched };

  Type type;
  Address address;  ///< Or the array's handle.
  ChannelFormat format;
  Bytes width;  ///< In bytes for linear memory, and in texels for pitched.
  Bytes height, pitch;
};

/// The middle of cudaTextureDesc and of CUDA_TEXTURE_DESC.
struct Mipmapping {
  unsigned anisotropy;
  int blends;
  float bias, least, most;
};

/// cudaResourceViewDesc and CUDA_RESOURCE_VIEW_DESC
struct ResourceView {
  unsigned format;
  Extent extent;
  unsigned first_level, last_level, first_layer, last_layer;
};

/// cudaTextureDesc
struct TextureDescription {
  std::array<int, 3> addressing;
  int linear_filter, normalized_values, srgb;
  std::array<float, 4> border;
  int normalized_coordinates;
  Mipmapping mipmapping;
  int exact_trilinear, seamless_cube;
};

using AttributeValue = std::array<std::uint32_t, 16>;

/// cudaAccessPolicyWindow
struct AccessPolicyWindow {
  enum class Property : unsigned { Normal, Streaming, Persisting };

  Address start;
  Bytes bytes;
  float hit_ratio;
  Property hit, miss;
};

/// cudaLaunchAttribute and CUlaunchAttribute
struct LaunchAttribute {
  enum class Id : int {
    AccessPolicy = 1,
    Cooperative = 2,
    Cluster = 4,
    ProgrammaticSerialization = 6,
    ProgrammaticEvent = 7,
    Priority = 8,
    CompletionEvent = 12,
    DeviceUpdatableNode = 13,
    Carveout = 14,
  };

  Id id;
  alignas(8) AttributeValue value;
};

/// cudaLaunchConfig_t. In the driver's CUlaunchConfig, the shared size has only 32 bits.
template <class Size>
struct LaunchConfiguration {
  Dim3 grid, block;
  Size shared_bytes;
  Stream* stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

/// cudaKernelNodeParams, and the start of CUDA_KERNEL_NODE_PARAMS.
struct KernelNode {
  const void* function;
  Dim3 grid, block;
  unsigned shared_bytes;
  void** arguments;
  void** extra;
};

/// cudaHostNodeParams
struct HostNode {
  void* function;
  void* argument;
};

}  // namespace abi
}  // namespace warpsight::cuda::client
