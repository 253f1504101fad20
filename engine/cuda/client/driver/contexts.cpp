// The driver's devices and contexts.

#include <cstdio>

#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

Status driver_query(GuardedCall body) { return driver(body, AfterFault::Works); }

DriverContext& given_or_current(Context& context, const DriverContext* handle) {
  return handle != nullptr ? context.contexts.at(handle) : context.contexts.current();
}

}  // namespace

CUDA_API Status cuInit(unsigned flags) { return flags == 0 ? initialize_driver() : Status::InvalidValue; }

CUDA_API Status cuDeviceGet(int* device, int ordinal) {
  return driver_query([&](Context&) {
    require_device(ordinal);
    need(device) = 0;
  });
}

CUDA_API Status cuDeviceGetName(char* name, int size, int device) {
  return driver_query([&](Context& context) {
    require_device(device);
    require(size > 0);
    std::snprintf(&need(name), static_cast<std::size_t>(size), "%s", context.connection.device().name.data());
  });
}

CUDA_API Status cuDeviceGetUuid(std::array<char, 16>* uuid, int device) {
  return driver_query([&](Context&) {
    require_device(device);
    need(uuid) = abi::device_uuid;
  });
}
CUDA_ALIAS(cuDeviceGetUuid_v2, cuDeviceGetUuid);

CUDA_API Status cuDeviceTotalMem_v2(Bytes* bytes, int device) {
  return driver_query([&](Context& context) {
    require_device(device);
    need(bytes) = context.connection.device().memory_bytes;
  });
}

CUDA_API Status cuDeviceComputeCapability(int* major, int* minor, int device) {
  return driver_query([&](Context& context) {
    require_device(device);
    need(major) = context.attribute(Attribute::Major);
    need(minor) = context.attribute(Attribute::Minor);
  });
}

/// For the stand-in libraries, whose kernels suit the simulated GPU whatever capability the program is told.
CUDA_API Status warpsight_architecture(int* architecture) {
  return driver_query([&](Context& context) {
    const Attributes& attributes = context.connection.device().attributes;
    need(architecture) = 10 * attributes[Attribute::Major] + attributes[Attribute::Minor];
  });
}

CUDA_API Status cuDevicePrimaryCtxRetain(DriverContext** result, int device) {
  return driver([&](Context& context) {
    require_device(device);
    need(result) = &context.contexts.primary();
    context.contexts.retain_primary();
  });
}

CUDA_API Status cuDevicePrimaryCtxRelease(int device) {
  return driver_query([&](Context& context) {
    require_device(device);
    if (context.contexts.release_primary()) context.destroy(context.contexts.primary());
  });
}
CUDA_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

CUDA_API Status cuDevicePrimaryCtxReset(int device) {
  return driver_query([&](Context& context) {
    require_device(device);
    context.destroy(context.contexts.primary());
  });
}
CUDA_ALIAS(cuDevicePrimaryCtxReset_v2, cuDevicePrimaryCtxReset);

CUDA_API Status cuDevicePrimaryCtxSetFlags(int device, unsigned flags) {
  return driver_query([&](Context& context) {
    require_device(device);
    context.contexts.primary().settings.set_flags(flags);
  });
}
CUDA_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

CUDA_API Status cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return driver_query([&](Context& context) {
    require_device(device);
    give(flags, context.contexts.primary().settings.flags);
    give(active, context.contexts.primary().active);
  });
}

CUDA_API Status cuCtxCreate_v2(DriverContext** result, unsigned flags, int device) {
  return driver([&](Context& context) {
    require_device(device);
    require(result != nullptr);
    *result = &context.contexts.create(flags);
  });
}

CUDA_API Status cuCtxCreate_v3(DriverContext** result, const void*, int affinities, unsigned flags, int device) {
  if (affinities == 0) return cuCtxCreate_v2(result, flags, device);
  return driver([](Context& context) { context.refuse("a context with execution affinity"); });
}

CUDA_API Status cuCtxCreate_v4(DriverContext** result, const abi::ContextParameters* parameters, unsigned flags,
                               int device) {
  return cuCtxCreate_v3(result, nullptr, parameters == nullptr ? 0 : parameters->affinity_count, flags, device);
}

CUDA_API Status cuCtxDestroy_v2(const DriverContext* handle) {
  return driver_query([&](Context& context) {
    DriverContext& doomed = context.contexts.at(&need(handle));
    require(&doomed != &context.contexts.primary() && doomed.active, Status::InvalidContext);
    if (DriverContexts::top() == handle) DriverContexts::pop();
    context.destroy(doomed);
  });
}

CUDA_API Status cuCtxPushCurrent_v2(const DriverContext* handle) {
  return driver_query([&](Context& context) { DriverContexts::push(context.contexts.at(handle)); });
}

CUDA_API Status cuCtxPopCurrent_v2(DriverContext** popped) {
  return driver_query([&](Context&) { give(popped, &DriverContexts::pop()); });
}

CUDA_API Status cuCtxSetCurrent(const DriverContext* handle) {
  return driver_query([&](Context& context) {
    DriverContexts::replace_top(handle == nullptr ? nullptr : &context.contexts.at(handle));
  });
}

CUDA_API Status cuCtxGetCurrent(DriverContext** current) {
  return driver_query([&](Context&) { need(current) = DriverContexts::top(); });
}

CUDA_API Status cuCtxGetDevice_v2(int* device, const DriverContext* handle) {
  return driver_query([&](Context& context) {
    given_or_current(context, handle);
    need(device) = 0;
  });
}
CUDA_API Status cuCtxGetDevice(int* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUDA_API Status cuCtxSynchronize_v2(const DriverContext* handle) {
  return driver([&](Context& context) {
    given_or_current(context, handle);
    context.streams.refuse_during_capture(true);
    context.streams.synchronize_all();
  });
}
CUDA_API Status cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUDA_API Status cuCtxGetFlags(unsigned* flags) {
  return driver_query([&](Context& context) { need(flags) = context.contexts.current().settings.flags; });
}

CUDA_API Status cuCtxSetFlags(unsigned flags) {
  return driver_query([&](Context& context) { context.contexts.current().settings.set_flags(flags); });
}

CUDA_API Status cuStreamGetCtx(const Stream* stream, const DriverContext** owner) {
  return driver_query([&](Context& context) { need(owner) = context.streams.context_of(context.streams.at(stream)); });
}

CUDA_API Status cuStreamGetCtx_v2(const Stream* stream, const DriverContext** owner, void** green_context) {
  give(green_context, nullptr);
  return cuStreamGetCtx(stream, owner);
}

CUDA_API Status cuCtxGetApiVersion(const DriverContext* handle, unsigned* version) {
  return driver_query([&](Context& context) {
    given_or_current(context, handle);
    need(version) = 3020;
  });
}

CUDA_API Status cuCtxGetId(const DriverContext* handle, std::uint64_t* id) {
  return driver_query([&](Context& context) { need(id) = given_or_current(context, handle).id; });
}

}  // namespace warpsight::cuda::client
