// Virtual memory management.

#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

/// CUmemAccessDesc
struct AccessDescription {
  int location_type, location;
  unsigned access;
};

constexpr int device_location = 1;

}  // namespace

CUDA_API Status cuMemGetAllocationGranularity(Bytes* granule) {
  return driver([&](Context&) { need(granule) = VirtualRanges::granule; });
}

CUDA_API Status cuMemAddressReserve(Address* address, Bytes bytes, Bytes alignment, Address wanted,
                                    std::uint64_t flags) {
  return driver([&](Context& context) {
    require(address != nullptr && flags == 0);
    *address = context.virtual_ranges.reserve(bytes, alignment, wanted);
  });
}

CUDA_API Status cuMemAddressFree(Address address, Bytes bytes) {
  return driver([&](Context& context) { context.virtual_ranges.free(address, bytes); });
}

CUDA_API Status cuMemCreate(PhysicalMemory** physical, Bytes bytes, const PhysicalMemory::Properties* properties) {
  return driver([&](Context& context) {
    require(physical != nullptr && VirtualRanges::is_whole(bytes));
    if (need(properties).location_type != device_location) context.refuse("physical memory on the host");
    require_device(properties->location);
    const Address address = context.allocate({.bytes = bytes, .owner = Allocation::Owner::VirtualRanges});
    *physical = context.virtual_ranges.add({address, bytes, *properties});
  });
}

CUDA_API Status cuMemRelease(const PhysicalMemory* handle) {
  return driver([&](Context& context) { context.virtual_ranges.release(context.virtual_ranges.at(handle)); });
}

CUDA_API Status cuMemRetainAllocationHandle(PhysicalMemory** handle, Address address) {
  return driver([&](Context& context) {
    need(handle) = &context.virtual_ranges.mapped_at(address);
    ++(*handle)->handles;
  });
}

CUDA_API Status cuMemGetAllocationPropertiesFromHandle(PhysicalMemory::Properties* properties,
                                                       const PhysicalMemory* handle) {
  return driver([&](Context& context) { need(properties) = context.virtual_ranges.at(handle).properties; });
}

CUDA_API Status cuMemMap(Address address, Bytes bytes, Bytes offset, const PhysicalMemory* handle,
                         std::uint64_t flags) {
  return driver([&](Context& context) {
    PhysicalMemory& physical = context.virtual_ranges.at(handle);
    require(flags == 0 && VirtualRanges::is_whole(bytes));
    require(offset == 0 && bytes == physical.bytes, Status::NotSupported);  // A card cannot map a part either.
    context.virtual_ranges.map(address, physical);
  });
}

CUDA_API Status cuMemUnmap(Address address, Bytes bytes) {
  return driver([&](Context& context) { context.virtual_ranges.unmap(address, bytes); });
}

CUDA_API Status cuMemSetAccess(Address address, Bytes bytes, const AccessDescription* descriptions, std::size_t count) {
  return driver([&](Context& context) {
    require(count > 0);
    for (const AccessDescription& description : std::span{&need(descriptions), count}) {
      if (description.location_type != device_location) context.refuse("the host's access to virtual memory");
      require_device(description.location);
      require(description.access <= 1 || description.access == 3);
      context.virtual_ranges.set_access(address, bytes, static_cast<Allocation::Access>(description.access));
    }
  });
}

CUDA_API Status cuMemGetAccess(std::uint64_t* access, const int* location_type, Address address) {
  return driver([&](Context& context) {
    const Allocation& mapping = need(context.memory.find(address));
    need(access) = need(location_type) == device_location ? static_cast<std::uint64_t>(mapping.access) : 0;
  });
}

}  // namespace warpsight::cuda::client
