// Contexts are only names here: all of a process's contexts share its memory, code and streams.

#include <cstdio>

#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

/// It has no destructor, since static destructors make calls too.
struct ContextStack {
  std::array<DriverContext*, 64> contexts{};
  unsigned depth = 0;

  void push(DriverContext* context) {
    require(depth < contexts.size(), Status::OutOfMemory);
    contexts[depth++] = context;
  }
  DriverContext* top() const { return depth == 0 ? nullptr : contexts[depth - 1]; }
};
thread_local ContextStack context_stack;

DriverContext* checked_context(const Context& context, const DriverContext* handle) {
  DriverContext* found = context.contexts.find(handle);
  require(found != nullptr, Status::InvalidContext);
  return found;
}

Status driver_query(Body body) { return driver(body, AfterFault::Works); }

}  // namespace

CUDA_API Status cuInit(unsigned flags) {
  return driver_query([&](Context&) { require(flags == 0); });
}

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

CUDA_API Status cuDevicePrimaryCtxRetain(DriverContext** result, int device) {
  return driver([&](Context& context) {
    require_device(device);
    need(result) = context.primary_context;
    ++context.primary_context->references;
  });
}

CUDA_API Status cuDevicePrimaryCtxRelease(int device) {
  return driver_query([&](Context& context) {
    require_device(device);
    require(context.primary_context->references > 0, Status::InvalidContext);
    --context.primary_context->references;
  });
}
CUDA_ALIAS(cuDevicePrimaryCtxRelease_v2, cuDevicePrimaryCtxRelease);

CUDA_API Status cuDevicePrimaryCtxSetFlags(int device, unsigned flags) {
  return driver_query([&](Context& context) {
    require_device(device);
    context.device_flags = flags;
  });
}
CUDA_ALIAS(cuDevicePrimaryCtxSetFlags_v2, cuDevicePrimaryCtxSetFlags);

CUDA_API Status cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return driver_query([&](Context& context) {
    require_device(device);
    give(flags, context.device_flags);
    give(active, context.primary_context->references > 0 || thread_used_runtime());
  });
}

CUDA_API Status cuCtxCreate_v2(DriverContext** result, unsigned, int device) {
  return driver([&](Context& context) {
    require_device(device);
    DriverContext*& created = need(result);
    created = context.contexts.add();
    context_stack.push(created);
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

CUDA_API Status cuCtxDestroy_v2(DriverContext* handle) {
  return driver_query([&](Context& context) {
    require(checked_context(context, handle) != context.primary_context, Status::InvalidContext);
    context.contexts.remove(handle);
    if (context_stack.top() == handle) --context_stack.depth;
    if (context.connection.sticky_error() == Status::Success) context.streams.synchronize_all();
  });
}

CUDA_API Status cuCtxPushCurrent_v2(const DriverContext* handle) {
  return driver_query([&](Context& context) { context_stack.push(checked_context(context, handle)); });
}

CUDA_API Status cuCtxPopCurrent_v2(DriverContext** popped) {
  return driver_query([&](Context&) {
    require(context_stack.depth > 0, Status::InvalidContext);
    give(popped, context_stack.contexts[--context_stack.depth]);
  });
}

CUDA_API Status cuCtxSetCurrent(const DriverContext* handle) {
  return driver_query([&](Context& context) {
    DriverContext* next = handle == nullptr ? nullptr : checked_context(context, handle);
    if (context_stack.depth > 0) --context_stack.depth;
    if (next != nullptr) context_stack.push(next);
  });
}

CUDA_API Status cuCtxGetCurrent(DriverContext** current) {
  return driver_query([&](Context& context) {
    need(current) = context_stack.depth == 0 && thread_used_runtime() ? context.primary_context : context_stack.top();
  });
}

CUDA_API Status cuStreamGetCtx(const Stream*, DriverContext** current) { return cuCtxGetCurrent(current); }

CUDA_API Status cuStreamGetCtx_v2(const Stream*, DriverContext** current, void** green_context) {
  give(green_context, nullptr);
  return cuCtxGetCurrent(current);
}

CUDA_API Status cuCtxGetApiVersion(const DriverContext*, unsigned* version) {
  return driver_query([&](Context&) { need(version) = 3020; });
}

CUDA_API Status cuCtxGetId(const DriverContext* handle, std::uint64_t* id) {
  return driver_query(
      [&](Context&) { need(id) = reinterpret_cast<std::uint64_t>(handle != nullptr ? handle : context_stack.top()); });
}

}  // namespace warpsight::cuda::client
