#include <cstdio>

#include "engine/cuda/client/tasks.h"

namespace warpsight::cuda::client {
namespace {

template <class T>
Status give_constant(T* result, T value) {
  give(result, value);
  return local(result != nullptr ? Status::Success : Status::InvalidValue);
}

Bytes& limit_at(Context& context, abi::Limit limit) {
  DriverContext::Settings& settings = context.contexts.current().settings;
  if (limit == abi::Limit::PersistingL2)
    return settings.l2_set_aside.emplace(settings.l2_set_aside.value_or(context.connection.device().l2_set_aside));
  auto& limits = settings.limits;
  require(static_cast<std::size_t>(limit) < limits.size(), Status::UnsupportedLimit);
  return limits[static_cast<std::size_t>(limit)];
}

Status profile(bool starts) {
  return runtime([&](Context& context) { context.connection.post(protocol::Profile{starts}); });
}

}  // namespace

CUDA_API Status cudaDriverGetVersion(int* version) { return give_constant(version, abi::driver_version); }
CUDA_API Status warpsight_version_12(int* version) { return give_constant(version, 12090); }
CUDA_API Status warpsight_version_13(int* version) { return give_constant(version, 13000); }
CUDA_VERSIONED(cudaRuntimeGetVersion, warpsight_version_12, warpsight_version_13);

CUDA_API Status cudaGetDeviceCount(int* count) {
  give(count, 0);
  return query([&](Context&) { need(count) = 1; });
}

CUDA_API Status cudaGetDevice(int* device) {
  return query([&](Context&) { need(device) = 0; });
}
CUDA_ALIAS(cudaChooseDevice, cudaGetDevice);
CUDA_ALIAS(cudaDeviceGetByPCIBusId, cudaGetDevice);

CUDA_API Status cudaSetDevice(int device) {
  return query([&](Context& context) {
    require_device(device);
    context.contexts.bind_primary();
  });
}

CUDA_API Status cudaInitDevice(int device, unsigned device_flags, unsigned sets_flags) {
  return query([&](Context& context) {
    require_device(device);
    require(sets_flags <= 1);
    if (sets_flags != 0) context.contexts.primary().settings.set_flags(device_flags);
    DriverContexts::push(context.contexts.primary());
    context.contexts.bind_primary();
    DriverContexts::pop();
  });
}

CUDA_API Status cudaSetValidDevices(const int* devices, int count) {
  return query([&](Context&) {
    for (int index = 0; index < count; ++index) require_device((&need(devices))[index]);
  });
}

CUDA_API Status cudaDeviceGetAttribute(int* value, unsigned attribute, int device) {
  return query([&](Context& context) {
    require_device(device);
    require(attribute > 0 && attribute < context.connection.device().attributes.values.size());
    need(value) = context.attribute(static_cast<Attribute>(attribute));
  });
}

CUDA_API Status cudaDeviceGetPCIBusId(char* text, int size, int device) {
  return query([&](Context&) {
    require_device(device);
    require(size > 0);
    std::snprintf(&need(text), static_cast<std::size_t>(size), "0000:00:00.0");
  });
}

CUDA_API Status cudaDeviceGetTexture1DLinearMaxWidth(Bytes* width, const abi::ChannelFormat*, int device) {
  return query([&](Context& context) {
    require_device(device);
    need(width) = static_cast<Bytes>(context.attribute(Attribute::Texture1DLinear));
  });
}

CUDA_API Status cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query([&](Context&) {
    require_device(device);
    require_device(peer);
    need(can) = 0;
  });
}

/// There is one device, and it cannot be its own peer.
CUDA_API Status cudaDeviceEnablePeerAccess() { return local(Status::InvalidDevice); }
CUDA_ALIAS(cudaDeviceDisablePeerAccess, cudaDeviceEnablePeerAccess);
CUDA_ALIAS(cudaDeviceGetP2PAttribute, cudaDeviceEnablePeerAccess);

CUDA_API Status cudaDeviceSynchronize() {
  return runtime([](Context& context) {
    context.streams.refuse_during_capture(true);
    context.streams.synchronize_all();
  });
}

/// It leaves a context that the program has made current through the driver, and then the primary one too.
CUDA_API Status cudaDeviceReset() {
  return query([](Context& context) {
    DriverContext& primary = context.contexts.primary();
    if (&context.contexts.current_or_primary() == &primary) context.destroy(primary);
  });
}

CUDA_API Status cudaSetDeviceFlags(unsigned flags) {
  return query([&](Context& context) { context.contexts.current_or_primary().settings.set_flags(flags); });
}

CUDA_API Status cudaGetDeviceFlags(unsigned* flags) {
  constexpr unsigned maps_host_memory = 8;
  return query(
      [&](Context& context) { need(flags) = context.contexts.current_or_primary().settings.flags | maps_host_memory; });
}

CUDA_API Status cudaDeviceSetLimit(abi::Limit limit, Bytes value) {
  constexpr Bytes largest_stack = 512_KiB;
  return runtime([&](Context& context) {
    require(limit != abi::Limit::Stack || value <= largest_stack);
    if (limit == abi::Limit::PersistingL2) {
      require(value <= static_cast<Bytes>(context.attribute(Attribute::PersistingL2Bytes)));
      const Bytes way = context.connection.device().l2_way_bytes;
      value = ceil_div(value, way) * way;
    }
    limit_at(context, limit) = value;
    context.send_limits();
  });
}

CUDA_API Status cudaDeviceGetLimit(Bytes* value, abi::Limit limit) {
  return runtime([&](Context& context) { need(value) = limit_at(context, limit); });
}

CUDA_API Status cudaDeviceSetCacheConfig(int preference) {
  return runtime([&](Context& context) {
    carveout_for(preference);
    context.contexts.current().settings.cache_preference = preference;
  });
}

CUDA_API Status cudaDeviceGetCacheConfig(int* preference) {
  return runtime([&](Context& context) { need(preference) = context.contexts.current().settings.cache_preference; });
}

/// Banks are four bytes wide on every GPU since Maxwell, where this has no effect either.
CUDA_API Status cudaDeviceSetSharedMemConfig(unsigned size) {
  return local(size <= 2 ? Status::Success : Status::InvalidValue);
}
CUDA_API Status cudaDeviceGetSharedMemConfig(int* size) { return give_constant(size, 1); }

/// Only a kernel could tell, so L2 hears of it with the next launch.
CUDA_API Status cudaCtxResetPersistingL2Cache() {
  return runtime([](Context& context) {
    ++context.persisting_resets;
    context.send_limits();
  });
}

CUDA_API Status cudaProfilerStart() { return profile(true); }
CUDA_API Status cudaProfilerStop() { return profile(false); }

CUDA_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);
CUDA_ALIAS(cudaThreadExit, cudaDeviceReset);
CUDA_ALIAS(cudaThreadSetLimit, cudaDeviceSetLimit);
CUDA_ALIAS(cudaThreadGetLimit, cudaDeviceGetLimit);
CUDA_ALIAS(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig);
CUDA_ALIAS(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig);

}  // namespace warpsight::cuda::client
