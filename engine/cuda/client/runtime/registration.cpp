// What the code that nvcc generates calls: before `main`, and for each `<<<...>>>`.

#include "engine/cuda/client/tasks.h"

namespace warpsight::cuda::client {
namespace {

struct CallConfiguration {
  Dim3 grid, block;
  Bytes shared_bytes;
  Stream* stream;
};

/// A stack, as a kernel's arguments may launch other kernels. It has no destructor, since static destructors launch
/// too.
struct CallStack {
  std::array<CallConfiguration, 32> calls;
  unsigned depth = 0;
};
thread_local CallStack call_stack;

}  // namespace

CUDA_API Module* __cudaRegisterFatBinary(const void* wrapper) { return lock_modules().modules.add(wrapper); }
CUDA_API void __cudaRegisterFatBinaryEnd() {}
CUDA_API void __cudaUnregisterFatBinary(const Module* module) { lock_modules().modules.remove(module); }

// These describe host memory for kernels that share the host's page tables, which this device does not claim to.
CUDA_API void __cudaRegisterHostVar() {}
CUDA_API void __cudaRegisterUnifiedTable() {}

CUDA_API void __cudaRegisterFunction(Module* module, const void* stub, const char*, const char* name) {
  lock_modules().modules.add_stub(*module, stub, name);
}

CUDA_API void __cudaRegisterVar(Module* module, const void* symbol, const char*, const char* name) {
  lock_modules().modules.add_variable(symbol, {module, name});
}

CUDA_API void __cudaRegisterManagedVar(Module* module, Address* pointer, const char*, const char* name) {
  lock_modules().modules.add_variable(pointer, {module, name, pointer});
}

/// Called before the host first touches a managed variable of the module.
CUDA_API char __cudaInitModule(const Module* module) {
  const Status status = runtime([&](Context& context) {
    for (const void* symbol : module->symbols) {
      Variable* variable = context.modules.find_variable(symbol);
      if (variable == nullptr || variable->managed_pointer == nullptr) continue;
      context.locate(*variable);
      *variable->managed_pointer = variable->address;
      context.modules.add_alias(reinterpret_cast<const void*>(variable->address), *variable);
    }
  });
  return static_cast<char>(status == Status::Success);
}

CUDA_API Status __cudaGetKernel(KernelFunction** kernel, const void* stub) {
  KernelFunction* found = lock_modules().modules.find_kernel(stub);
  give(kernel, found);
  return local(found != nullptr ? Status::Success : Status::InvalidDeviceFunction);
}
CUDA_ALIAS(cudaGetKernel, __cudaGetKernel);
CUDA_ALIAS(cudaGetFuncBySymbol, __cudaGetKernel);

CUDA_API unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, Bytes shared_bytes, Stream* stream) {
  if (call_stack.depth == call_stack.calls.size()) return static_cast<unsigned>(local(Status::InvalidConfiguration));
  call_stack.calls[call_stack.depth++] = {grid, block, shared_bytes, stream};
  return 0;
}

CUDA_API Status __cudaPopCallConfiguration(Dim3* grid, Dim3* block, Bytes* shared_bytes, Stream** stream) {
  if (call_stack.depth == 0) return local(Status::MissingConfiguration);
  const CallConfiguration& call = call_stack.calls[--call_stack.depth];
  *grid = call.grid;
  *block = call.block;
  *shared_bytes = call.shared_bytes;
  *stream = call.stream;
  return Status::Success;
}

}  // namespace warpsight::cuda::client
