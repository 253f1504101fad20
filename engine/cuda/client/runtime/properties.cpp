// cudaDeviceProp, whose layout changed with CUDA 13.

#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

/// Lays out fields one after another, as the compiler would.
class PropertyWriter {
 public:
  PropertyWriter(const protocol::Welcome& device, std::byte* start) : device_(device), start_(start) {}

  template <class T>
  void put(const T& value) {
    offset_ = round_up(offset_, alignof(T));
    std::memcpy(start_ + offset_, &value, sizeof value);
    offset_ += sizeof value;
  }
  /// `count` fields of type int, from `first` on.
  void ints(Attribute first, unsigned count = 1) {
    for (unsigned index = 0; index < count; ++index)
      put(device_.attributes.values[static_cast<unsigned>(first) + index]);
  }
  void ints(std::initializer_list<Attribute> attributes) {
    for (const Attribute attribute : attributes) ints(attribute);
  }
  void size(Attribute attribute) { put(static_cast<std::size_t>(device_.attributes[attribute])); }
  void zeros(unsigned count) { offset_ += count * sizeof(int); }

 private:
  const protocol::Welcome& device_;
  std::byte* start_;
  std::size_t offset_ = 0;
};

void write_image_limits(PropertyWriter& out, bool is_12) {
  using enum Attribute;
  out.ints({Texture1D, Texture1DMipmapped});
  if (is_12) out.ints(Texture1DLinear);
  out.ints(Texture2D, 2);
  out.ints(Texture2DMipmapped, 2);
  out.ints(Texture2DLinear, 3);
  out.ints(Texture2DGather, 2);
  out.ints(Texture3D, 3);
  out.ints(Texture3DAlternate, 3);
  out.ints(TextureCubemap);
  out.ints(Texture1DLayered, 2);
  out.ints(Texture2DLayered, 3);
  out.ints(TextureCubemapLayered, 2);
  out.ints(Surface1D, 1 + 2 + 3 + 2 + 3 + 1 + 2);  // The surfaces' fields are in the order of their attributes.
  out.size(SurfaceAlignment);
}

void write_properties(const protocol::Welcome& device, std::byte* properties, bool is_12) {
  using enum Attribute;
  constexpr std::size_t bytes_in_12 = 1032, bytes_in_13 = 1008;
  std::memset(properties, 0, is_12 ? bytes_in_12 : bytes_in_13);
  PropertyWriter out{device, properties};
  const auto only_in_12 = [&](Attribute attribute) {
    if (is_12) out.ints(attribute);
  };
  out.put(device.name);
  out.put(abi::device_uuid);
  out.zeros(3);
  out.put(device.memory_bytes);
  out.size(SharedPerBlock);
  out.ints({RegistersPerBlock, WarpSize});
  out.size(MaxPitch);
  out.ints(MaxThreadsPerBlock, 1 + 3 + 3);
  only_in_12(ClockKilohertz);
  out.size(ConstantMemory);
  out.ints({Major, Minor});
  out.size(TextureAlignment);
  out.size(TexturePitchAlignment);
  only_in_12(CopyOverlap);
  out.ints(SmCount);
  only_in_12(Zero);
  out.ints({Zero, CanMapHostMemory});
  only_in_12(Zero);
  write_image_limits(out, is_12);
  out.ints(ConcurrentKernels);
  out.zeros(5);
  out.ints({CopyEngines, UnifiedAddressing});
  only_in_12(MemoryClockKilohertz);
  out.ints({MemoryBusBits, L2Bytes, PersistingL2Bytes, ThreadsPerSm, StreamPriorities, GlobalL1, LocalL1});
  out.size(SharedPerSm);
  out.ints({RegistersPerSm, ManagedMemory, Zero, Zero, Zero});
  only_in_12(SingleToDoubleRatio);
  out.ints({Zero, ConcurrentManagedAccess, ComputePreemption, HostPointerForRegistered, CooperativeLaunch});
  only_in_12(Zero);
  out.size(SharedPerBlockOptIn);
  out.ints({Zero, Zero, BlocksPerSm, AccessWindowBytes});
  out.size(ReservedSharedPerBlock);
  out.ints({HostRegister, Zero, ReadOnlyHostRegister, Zero, MemoryPools});
  out.zeros(6);
  out.ints(ClusterLaunch);
}

Status give_properties(std::byte* properties, int device, bool is_12) {
  return query([&](Context& context) {
    require_device(device);
    protocol::Welcome told = context.connection.device();
    for (const Attribute part : {Attribute::Major, Attribute::Minor})
      told.attributes.values[static_cast<unsigned>(part)] = context.attribute(part);
    write_properties(told, &need(properties), is_12);
  });
}

}  // namespace

CUDA_API Status cudaGetDeviceProperties_v2(std::byte* properties, int device) {
  return give_properties(properties, device, true);
}

CUDA_API Status warpsight_properties_13(std::byte* properties, int device) {
  return give_properties(properties, device, false);
}

/// CUDA 12's header leads to the name above, so this one is only called by programs built for CUDA 11.
CUDA_API Status warpsight_properties_12() {
  return runtime([](Context& context) { context.refuse("CUDA 11's cudaGetDeviceProperties"); });
}
CUDA_VERSIONED(cudaGetDeviceProperties, warpsight_properties_12, warpsight_properties_13);

}  // namespace warpsight::cuda::client
