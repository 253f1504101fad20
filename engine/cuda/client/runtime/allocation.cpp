#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

using AllocationKind = Allocation::Kind;

constexpr Bytes pitch_alignment = 512;

struct PointerAttributes {
  abi::MemoryType type;
  int device;
  Address device_pointer, host_pointer;
};

/// cudaMemPoolAttr, after the settings.
enum PoolStatistic : unsigned { ReservedNow = 5, ReservedPeak, UsedNow, UsedPeak };

Address allocate_rows(Context& context, Bytes& pitch, Bytes width, Bytes height, Bytes depth) {
  Bytes bytes = 0;
  pitch = round_up(width, pitch_alignment);
  require(
      pitch >= width && !__builtin_mul_overflow(pitch, height, &bytes) && !__builtin_mul_overflow(bytes, depth, &bytes),
      Status::OutOfMemory);
  return context.allocate(bytes);
}

void allocate_in_order(Context& context, Address& result, Bytes bytes, Pool& pool, const Stream* handle) {
  Stream& stream = context.streams.at(handle);
  if (!stream.capture) {
    context.streams.refuse_during_capture();
    require(pool.max_bytes == 0 || bytes <= pool.max_bytes - *pool.used, Status::OutOfMemory);
    result = context.allocate({.bytes = bytes});
    return context.memory.give_to_pool(result, pool);
  }
  result = 0;
  if (bytes > 0)
    result =
        context.streams.capture(stream, context.graph_allocations.allocation_node(bytes, &stream))->allocation->address;
}

const Allocation& host_allocation(Context& context, Address address) {
  const Allocation& allocation = need(context.memory.find(address));
  require(allocation.on_host());
  return allocation;
}

}  // namespace

CUDA_API Status cudaMalloc(Address* address, Bytes bytes) {
  give(address, 0);
  return runtime([&](Context& context) {
    require(address != nullptr && (bytes > 0 || !in_driver_call()));
    *address = context.allocate(bytes);
  });
}

CUDA_API Status cudaMallocPitch(Address* address, Bytes* pitch, Bytes width, Bytes height) {
  return runtime([&](Context& context) {
    Address& result = need(address);
    result = allocate_rows(context, need(pitch), width, height, 1);
  });
}

CUDA_API Status cudaMalloc3D(abi::PitchedPointer* pointer, abi::Extent extent) {
  return runtime([&](Context& context) {
    need(pointer) = {.width = extent.width, .height = extent.height};
    pointer->address = allocate_rows(context, pointer->pitch, extent.width, extent.height, extent.depth);
  });
}

CUDA_API Status cudaMallocManaged(Address* address, Bytes bytes, unsigned flags) {
  return runtime([&](Context& context) {
    require(address != nullptr && (flags == 1 || flags == 2));
    *address = context.allocate(bytes, AllocationKind::Managed);
  });
}

CUDA_API Status cudaHostAlloc(Address* address, Bytes bytes, unsigned flags) {
  return runtime([&](Context& context) {
    require(address != nullptr && flags <= 7);
    *address = context.allocate(bytes, AllocationKind::Pinned, flags);
  });
}

CUDA_API Status cudaMallocHost(Address* address, Bytes bytes) { return cudaHostAlloc(address, bytes, 0); }

CUDA_API Status cudaFree(Address address) {
  return runtime([&](Context& context) { context.free(address, false); });
}

CUDA_API Status cudaFreeHost(Address address) {
  return runtime([&](Context& context) { context.free(address, true); });
}

CUDA_API Status cudaHostRegister(Address address, Bytes bytes, unsigned flags) {
  return runtime([&](Context& context) {
    context.streams.refuse_during_capture();
    context.memory.register_host(address, bytes, flags, context.contexts.current());
  });
}

CUDA_API Status cudaHostUnregister(Address address) {
  return runtime([&](Context& context) {
    context.streams.synchronize_all();
    context.memory.unregister_host(address);
  });
}

CUDA_API Status cudaHostGetDevicePointer(Address* device, Address host, unsigned flags) {
  return runtime([&](Context& context) {
    require(flags == 0);
    host_allocation(context, host);
    need(device) = host;
  });
}

CUDA_API Status cudaHostGetFlags(unsigned* flags, Address host) {
  constexpr unsigned mapped = 2;
  return runtime([&](Context& context) { need(flags) = host_allocation(context, host).flags | mapped; });
}

CUDA_API Status cudaMemGetInfo(Bytes* free, Bytes* total) {
  return runtime([&](Context& context) {
    context.contexts.current();
    const protocol::Reply reply = context.connection.ask(protocol::MemoryInfo{}).reply;
    give(free, reply.first);
    give(total, reply.second);
  });
}

CUDA_API Status cudaPointerGetAttributes(PointerAttributes* attributes, Address address) {
  constexpr int no_device = -2;
  return runtime([&](Context& context) {
    const Allocation* allocation = context.memory.discover(address);
    need(attributes) = {abi::MemoryType::Unregistered, no_device, 0, address};
    if (allocation == nullptr) return;
    const bool on_device = allocation->kind == AllocationKind::Device;
    const auto type = on_device               ? abi::MemoryType::Device
                      : allocation->on_host() ? abi::MemoryType::Host
                                              : abi::MemoryType::Managed;
    *attributes = {type, 0, address, on_device ? 0 : address};
  });
}

CUDA_API Status cudaGetSymbolAddress(Address* address, const void* symbol) {
  return runtime([&](Context& context) { need(address) = context.variable(symbol).address; });
}

CUDA_API Status cudaGetSymbolSize(Bytes* bytes, const void* symbol) {
  return runtime([&](Context& context) { need(bytes) = context.variable(symbol).bytes; });
}

// Stream-ordered allocation.

CUDA_API Status cudaMallocFromPoolAsync(Address* address, Bytes bytes, const Pool* pool, const Stream* stream) {
  return runtime(
      [&](Context& context) { allocate_in_order(context, need(address), bytes, context.pools.at(pool), stream); });
}

CUDA_API Status cudaMallocAsync(Address* address, Bytes bytes, const Stream* stream) {
  return runtime(
      [&](Context& context) { allocate_in_order(context, need(address), bytes, *context.current_pool, stream); });
}

CUDA_API Status cudaFreeAsync(Address address, const Stream* handle) {
  return runtime([&](Context& context) {
    Stream& stream = context.streams.at(handle);
    if (address == 0) return;
    if (stream.capture) {
      context.streams.capture(stream, context.graph_allocations.free_node(address, &stream));
    } else if (context.graph_allocations.holds(address)) {
      context.graph_allocations.free(address, context.streams.mark(stream));
    } else {
      require(need(context.memory.find(address)).kind != AllocationKind::Managed, Status::NotSupported);
      context.memory.remove(address, false);
      context.streams.submit(stream, {protocol::Marker{.release = address}});
    }
  });
}

CUDA_API Status cudaDeviceGetDefaultMemPool(Pool** pool, int device) {
  return runtime([&](Context& context) {
    require_device(device);
    need(pool) = context.default_pool;
  });
}

CUDA_API Status cudaDeviceGetMemPool(Pool** pool, int device) {
  return runtime([&](Context& context) {
    require_device(device);
    need(pool) = context.current_pool;
  });
}

CUDA_API Status cudaDeviceSetMemPool(int device, const Pool* pool) {
  return runtime([&](Context& context) {
    require_device(device);
    context.current_pool = &context.pools.at(pool);
  });
}

CUDA_API Status cudaMemPoolCreate(Pool** pool, const abi::PoolProperties* properties) {
  constexpr int on_device = 1;
  return runtime([&](Context& context) {
    if (need(properties).handle_types != 0) context.refuse("a memory pool that other processes can share");
    if (properties->location_type != on_device) context.refuse("a pool of host memory");
    require_device(properties->location);
    need(pool) = context.pools.add({.max_bytes = properties->max_bytes});
  });
}

CUDA_API Status cudaMemPoolDestroy(const Pool* pool) {
  return runtime([&](Context& context) {
    require(pool != context.default_pool);
    context.pools.remove(pool);
    if (context.current_pool == pool) context.current_pool = context.default_pool;
  });
}

CUDA_API Status cudaMemPoolTrimTo(const Pool* handle, Bytes bytes) {
  return runtime([&](Context& context) {
    Pool& pool = context.pools.at(handle);
    pool.kept = std::min(pool.kept, std::max(bytes, *pool.used));
  });
}

/// The one device always has access.
CUDA_API Status cudaMemPoolSetAccess(const Pool* pool) {
  return runtime([&](Context& context) { context.pools.at(pool); });
}

CUDA_API Status cudaMemPoolGetAccess(int* access, const Pool* pool) {
  constexpr int read_write = 3;
  return runtime([&](Context& context) {
    context.pools.at(pool);
    need(access) = read_write;
  });
}

// A graph's memory is reserved exactly as long as it is used. Each statistic is followed by its peak.

CUDA_API Status cudaDeviceGetGraphMemAttribute(int device, unsigned attribute, std::uint64_t* value) {
  return runtime([&](Context& context) {
    require_device(device);
    require(attribute < 4);
    need(value) = attribute % 2 == 0 ? context.graph_allocations.bytes() : context.graph_allocations.peak_bytes;
  });
}

CUDA_API Status cudaDeviceSetGraphMemAttribute(int device, unsigned attribute, const std::uint64_t* value) {
  return runtime([&](Context& context) {
    require_device(device);
    require((attribute == 1 || attribute == 3) && need(value) == 0);
    context.graph_allocations.peak_bytes = context.graph_allocations.bytes();
  });
}

CUDA_API Status cudaDeviceGraphMemTrim(int device) {
  return runtime([&](Context& context) {
    require_device(device);
    context.graph_allocations.collect();
  });
}

CUDA_API Status cudaMemPoolSetAttribute(const Pool* handle, unsigned attribute, const void* value) {
  return runtime([&](Context& context) {
    Pool& pool = context.pools.at(handle);
    require(value != nullptr);
    if (attribute == ReservedPeak || attribute == UsedPeak) {
      require(*static_cast<const std::uint64_t*>(value) == 0);
      (attribute == UsedPeak ? pool.used_peak : pool.reserved_peak) =
          attribute == UsedPeak ? *pool.used : pool.reserved();
      return;
    }
    require(attribute > 0 && attribute <= Pool::release_threshold);
    std::memcpy(&pool.settings[attribute], value, attribute == Pool::release_threshold ? sizeof(Bytes) : sizeof(int));
  });
}

CUDA_API Status cudaMemPoolGetAttribute(const Pool* handle, unsigned attribute, void* value) {
  return runtime([&](Context& context) {
    const Pool& pool = context.pools.at(handle);
    require(value != nullptr && attribute > 0 && attribute <= UsedPeak);
    const std::array statistics{pool.reserved(), pool.reserved_peak, *pool.used, pool.used_peak};
    std::memcpy(value, attribute < ReservedNow ? &pool.settings[attribute] : &statistics[attribute - ReservedNow],
                attribute >= Pool::release_threshold ? sizeof(Bytes) : sizeof(int));
  });
}

}  // namespace warpsight::cuda::client
