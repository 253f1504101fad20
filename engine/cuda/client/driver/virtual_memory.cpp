// Virtual memory management. Device memory is sparse, so a reservation is an ordinary allocation. Physical memory keeps
// its contents in a second one while it is not mapped.

#include "engine/cuda/client/tasks.h"

namespace warpsight::cuda::client {
namespace {

constexpr Bytes mapping_granule = 2_MiB;

/// The start of CUmemAllocationProp.
struct PhysicalProperties {
  int type, handle_types, location_type, location;
};

bool is_whole(Bytes bytes) { return bytes != 0 && bytes % mapping_granule == 0; }

void move_contents(Context& context, Address to, Address from, Bytes bytes) {
  context.streams.synchronize_all();
  issue_copy(context, make_copy(context, {to}, {from}, {bytes}, abi::CopyKind::DeviceToDevice), nullptr, Blocking::Yes);
  context.streams.synchronize_all();
}

void drop_if_unused(Context& context, const PhysicalMemory& physical) {
  if (!physical.released || physical.mapped_at != 0) return;
  context.free(physical.home, false);
  context.physical_memory.remove(&physical);
}

}  // namespace

CUDA_API Status cuMemGetAllocationGranularity(Bytes* granule) {
  return driver([&](Context&) { need(granule) = mapping_granule; });
}

CUDA_API Status cuMemAddressReserve(Address* address, Bytes bytes, Bytes alignment) {
  return driver([&](Context& context) {
    require(address != nullptr && is_whole(bytes));
    if (alignment > mapping_granule) context.refuse("a reservation that is aligned to more than 2 MiB");
    *address = context.memory.reserve(bytes);
  });
}

CUDA_DRIVER_TWIN(cuMemAddressFree, cudaFree);

CUDA_API Status cuMemCreate(PhysicalMemory** physical, Bytes bytes, const PhysicalProperties* properties) {
  constexpr int on_device = 1;
  return driver([&](Context& context) {
    require(physical != nullptr && is_whole(bytes));
    if (need(properties).location_type != on_device) context.refuse("physical memory on the host");
    require_device(properties->location);
    *physical = context.physical_memory.add({context.allocate(bytes), bytes});
  });
}

CUDA_API Status cuMemRelease(const PhysicalMemory* handle) {
  return driver([&](Context& context) {
    PhysicalMemory& physical = context.physical_memory.at(handle);
    physical.released = true;
    drop_if_unused(context, physical);
  });
}

CUDA_API Status cuMemMap(Address address, Bytes bytes, Bytes offset, const PhysicalMemory* handle) {
  return driver([&](Context& context) {
    PhysicalMemory& physical = context.physical_memory.at(handle);
    const Allocation& reserved = need(context.memory.find(address));
    require(offset == 0 && bytes == physical.bytes && is_whole(address) &&
            bytes <= reserved.address + reserved.bytes - address);
    const auto next = context.mappings.lower_bound(address + bytes);
    require(next == context.mappings.begin() || std::prev(next)->first + std::prev(next)->second->bytes <= address);
    if (physical.mapped_at != 0) context.refuse("mapping the same memory at two addresses");
    if (physical.has_contents) move_contents(context, address, physical.home, bytes);
    physical.mapped_at = address;
    context.mappings[address] = &physical;
  });
}

CUDA_API Status cuMemUnmap(Address address, Bytes bytes) {
  return driver([&](Context& context) {
    require(context.mappings.contains(address));
    for (auto next = context.mappings.find(address); next != context.mappings.end() && next->first - address < bytes;
         next = context.mappings.lower_bound(address)) {
      PhysicalMemory& physical = *context.mappings.extract(next).mapped();
      if (!physical.released) move_contents(context, physical.home, physical.mapped_at, physical.bytes);
      physical.has_contents = true;
      physical.mapped_at = 0;
      drop_if_unused(context, physical);
    }
  });
}

/// Kernels can always read and write what is reserved.
CUDA_API Status cuMemSetAccess(Address address) {
  return driver([&](Context& context) { require(context.mappings.contains(address)); });
}

}  // namespace warpsight::cuda::client
