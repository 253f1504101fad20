// nvcc: -lcuda
// What a context owns, and which one is current. Sources: the comments of cuda.h (CUDA 13.0).
#include <thread>

#include "check.h"

#define COUNTER ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .align 4 .u32 total = 17;\n"
static const size_t large = 30ull << 30;  // Three do not fit on an H100.

__device__ int variable = 3;
__global__ void put(int* to, int value) { *to = value; }

static CUcontext begin(unsigned flags = 0) {
  CUcontext context;
  OK(cuInit(0));
  OK(cuCtxCreate(&context, nullptr, flags, 0));
  return context;
}
static CUcontext current() {
  CUcontext context;
  OK(cuCtxGetCurrent(&context));
  return context;
}
static bool primary_is_active() {
  unsigned flags;
  int active;
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  return active;
}
static int word_at(CUdeviceptr address) {
  int value = -1;
  OK(cuMemcpyDtoH(&value, address, 4));
  return value;
}

TEST(nothing_works_before_init) {
  int number;
  CUcontext context;
  OK(cuDriverGetVersion(&number));
  GIVES(cuDeviceGetCount(&number), CUDA_ERROR_NOT_INITIALIZED);
  GIVES(cuCtxGetCurrent(&context), CUDA_ERROR_NOT_INITIALIZED);
  OK(cudaGetDeviceCount(&number));
  OK(cuDeviceGetCount(&number));
}

TEST(resources_need_a_context) {
  CUdeviceptr memory;
  CUstream stream;
  CUevent event;
  CUmodule module;
  CUdevice device;
  void* host;
  size_t bytes;
  unsigned flags;
  OK(cuInit(0));
  GIVES(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuMemAllocHost(&host, 4), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuMemAllocManaged(&memory, 4, CU_MEM_ATTACH_GLOBAL), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuMemHostRegister(&bytes, 8, 0), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuStreamCreate(&stream, 0), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuEventCreate(&event, 0), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuModuleLoadData(&module, COUNTER), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuMemGetInfo(&bytes, &bytes), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuStreamSynchronize(nullptr), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuCtxGetDevice(&device), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuCtxGetFlags(&flags), CUDA_ERROR_INVALID_CONTEXT);
  GIVES(cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE), CUDA_ERROR_INVALID_CONTEXT);
}

TEST(handles_need_no_context) {
  CUdeviceptr memory;
  CUstream stream;
  CUevent event;
  CUgraph graph;
  CUlibrary library;
  begin();
  OK(cuMemAlloc(&memory, 4));
  OK(cuStreamCreate(&stream, 0));
  OK(cuEventCreate(&event, 0));
  OK(cuCtxPopCurrent(nullptr));
  OK(cuGraphCreate(&graph, 0));
  OK(cuLibraryLoadData(&library, COUNTER, 0, 0, 0, 0, 0, 0));
  OK(cuMemsetD32Async(memory, 1, 1, stream));
  OK(cuEventRecord(event, stream));
  OK(cuEventSynchronize(event));
  OK(cuStreamSynchronize(stream));
  OK(cuStreamDestroy(stream));
  OK(cuEventDestroy(event));
  OK(cuMemFree(memory));
}

TEST(questions_bind_no_context) {
  int number;
  cudaDeviceProp properties;
  OK(cudaGetDeviceCount(&number));
  OK(cudaGetDevice(&number));
  OK(cudaGetDeviceProperties(&properties, 0));
  OK(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
  want(current() == nullptr && !primary_is_active(), "a question made a context");
  OK(cudaSetDevice(0));
  want(current() != nullptr && primary_is_active(), "cudaSetDevice made no context");
}

TEST(runtime_uses_the_current_context) {
  const CUcontext context = begin();
  void* memory;
  CUcontext owner;
  OK(cudaMalloc(&memory, 4));
  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)memory));
  want(owner == context && current() == context && !primary_is_active(), "the primary context was used");
  OK(cudaSetDevice(0));
  want(current() != context, "cudaSetDevice left the context current");
  OK(cuCtxPopCurrent(nullptr));
  want(current() == nullptr, "cudaSetDevice pushed a context");
}

TEST(destroy_spares_other_contexts) {
  CUdeviceptr kept, lost, total;
  CUstream stream;
  CUevent event;
  CUmodule module;
  begin();
  OK(cuMemAlloc(&kept, 4));
  OK(cuMemsetD32(kept, 5, 1));
  OK(cuStreamCreate(&stream, 0));
  OK(cuEventCreate(&event, 0));
  OK(cuModuleLoadData(&module, COUNTER));
  OK(cuModuleGetGlobal(&total, nullptr, module, "total"));
  OK(cuMemsetD32(total, 6, 1));
  const CUcontext second = begin();
  OK(cuMemAlloc(&lost, 4));
  OK(cuCtxDestroy(second));
  CUcontext primary;
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuDevicePrimaryCtxReset(0));
  GIVES(cuMemFree(lost), CUDA_ERROR_INVALID_VALUE);
  OK(cuEventRecord(event, stream));
  want(word_at(kept) == 5 && word_at(total) == 6, "they hold %d and %d", word_at(kept), word_at(total));
}

TEST(destroy_unregisters_host_memory) {
  static int values[2048];
  for (int turn = 0; turn < 2; ++turn) {
    const CUcontext context = begin();
    OK(cuMemHostRegister(values, sizeof values, 0));
    OK(cuCtxDestroy(context));
  }
}

TEST(destroy_keeps_pool_allocations) {
  CUdeviceptr memory;
  const CUcontext context = begin();
  OK(cuMemAllocAsync(&memory, 4, nullptr));
  OK(cuMemsetD32(memory, 5, 1));
  OK(cuCtxSynchronize());
  OK(cuCtxDestroy(context));
  begin();
  GIVES(word_at(memory), 5);
}

TEST(context_destroyed_by_another_thread) {
  const CUcontext context = begin();
  CUdeviceptr memory;
  std::thread{[&] { OK(cuCtxDestroy(context)); }}.join();
  GIVES(cuMemAlloc(&memory, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

TEST(last_release_frees_memory) {
  OK(cuInit(0));
  for (int turn = 0; turn < 4; ++turn) {
    CUcontext primary;
    CUdeviceptr memory;
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxSetCurrent(primary));
    OK(cuMemAlloc(&memory, large));
    OK(cuDevicePrimaryCtxRelease(0));
    want(!primary_is_active() && current() == primary, "it is active, or was popped");
    GIVES(cuMemAlloc(&memory, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  }
  GIVES(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}

TEST(runtime_retains_the_primary_context) {
  int* value;
  CUcontext primary;
  OK(cudaMalloc(&value, 4));
  put<<<1, 1>>>(value, 4);
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuDevicePrimaryCtxRelease(0));
  GIVES(word_at((CUdeviceptr)value), 4);
}

TEST(reset_leaves_the_primary_context_retained) {
  CUcontext primary;
  CUdeviceptr memory;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuCtxSetCurrent(primary));
  OK(cuDevicePrimaryCtxReset(0));
  want(!primary_is_active(), "it is active");
  GIVES(cuMemAlloc(&memory, 4), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  OK(cuDevicePrimaryCtxRetain(&primary, 0));
  OK(cuMemAlloc(&memory, 4));
  OK(cuDevicePrimaryCtxRelease(0));
  want(primary_is_active(), "one of two releases ended it");
  OK(cuDevicePrimaryCtxRelease(0));
}

TEST(device_reset_spares_the_current_context) {
  CUdeviceptr memory;
  OK(cudaFree(0));
  const CUcontext context = begin();
  OK(cuMemAlloc(&memory, 4));
  OK(cuMemsetD32(memory, 5, 1));
  OK(cudaDeviceReset());
  want(current() == context, "another context is current");
  GIVES(word_at(memory), 5);
  want(primary_is_active(), "the primary context was reset");
}

TEST(device_reset_starts_afresh) {
  int value = 9, *memory;
  size_t limit;
  unsigned flags;
  OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  OK(cudaMemcpyToSymbol(variable, &value, 4));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  OK(cudaDeviceReset());
  want(!primary_is_active(), "the primary context is active");
  OK(cudaMemcpyFromSymbol(&value, variable, 4));
  OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  OK(cudaGetDeviceFlags(&flags));
  GIVES(value, 3);
  GIVES(limit, 1024);
  GIVES(flags, cudaDeviceMapHost);
  OK(cudaMalloc(&memory, 4));
  put<<<1, 1, 0, cudaStreamPerThread>>>(memory, 1);
  OK(cudaStreamSynchronize(cudaStreamPerThread));
}

TEST(settings_belong_to_a_context) {
  size_t limit;
  unsigned flags;
  int active;
  CUfunc_cache preference;
  unsigned long long ids[2];
  OK(cuCtxGetId(begin(CU_CTX_SCHED_YIELD), &ids[0]));
  OK(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096));
  OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_SHARED));
  const CUcontext second = begin();
  OK(cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
  OK(cuCtxGetFlags(&flags));
  OK(cuCtxGetCacheConfig(&preference));
  GIVES(limit, 1024);
  GIVES(flags, 0);
  GIVES(preference, CU_FUNC_CACHE_PREFER_NONE);
  OK(cuCtxGetId(second, &ids[0]));
  OK(cuCtxDestroy(second));
  OK(cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE));
  OK(cuCtxGetFlags(&flags));
  GIVES(limit, 4096);
  GIVES(flags, CU_CTX_SCHED_YIELD);
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  GIVES(flags, 0);
  OK(cuCtxGetId(begin(), &ids[1]));
  want(ids[0] != ids[1], "an id was used twice");
}

TEST(bad_flags_are_refused) {
  CUcontext context;
  OK(cuInit(0));
  GIVES(cuCtxCreate(&context, nullptr, 0x10000, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuCtxCreate(&context, nullptr, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD, 0), CUDA_ERROR_INVALID_VALUE);
  GIVES(cuDevicePrimaryCtxSetFlags(0, 0x10000), CUDA_ERROR_INVALID_VALUE);
  GIVES(cudaSetDeviceFlags(0x10000), cudaErrorInvalidValue);
}

TEST(event_and_stream_of_two_contexts) {
  CUevent event;
  CUstream stream;
  begin();
  OK(cuEventCreate(&event, 0));
  begin();
  OK(cuStreamCreate(&stream, 0));
  GIVES(cuEventRecord(event, stream), CUDA_ERROR_INVALID_HANDLE);
  OK(cuStreamWaitEvent(stream, event, 0));
  OK(cuCtxSynchronize());
}

TEST(pointer_attributes) {
  const CUcontext context = begin();
  CUdeviceptr plain, pooled;
  CUcontext owner;
  CUmemoryPool pool, usual;
  unsigned flag = 1;
  OK(cuMemAlloc(&plain, 4));
  OK(cuMemAllocAsync(&pooled, 4, nullptr));
  OK(cuDeviceGetDefaultMemPool(&usual, 0));
  OK(cuPointerGetAttribute(&pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, pooled));
  want(pool == usual, "another pool");
  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, pooled));
  want(owner == nullptr, "a pool's memory has a context");
  OK(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, plain));
  want(owner == context, "another context");
  OK(cuPointerSetAttribute(&flag, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, plain));
  flag = 0;
  OK(cuPointerGetAttribute(&flag, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, plain));
  GIVES(flag, 1);
  OK(cuPointerGetAttribute(&flag, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, plain));
  GIVES(flag, CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
  GIVES(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_HOST_POINTER, plain), CUDA_ERROR_INVALID_VALUE);
}

TEST(lookup_by_version) {
  const auto outcome = [](const char* name, int version) {
    void* function = &version;
    CUdriverProcAddressQueryResult result;
    OK(cuGetProcAddress(name, &function, version, 0, &result));
    want((function != nullptr) == (result == CU_GET_PROC_ADDRESS_SUCCESS), "%s gave %p and %d", name, function, result);
    return result;
  };
  GIVES(outcome("cuMemAllocAsync", 11020), CU_GET_PROC_ADDRESS_SUCCESS);
  GIVES(outcome("cuTensorMapEncodeTiled", 11080), CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  GIVES(outcome("cuGraphCreate", 9020), CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  GIVES(outcome("cuNothing", 13000), CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  GIVES(outcome("cuMemAlloc_v2", 13000), CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  void* function;
  cudaDriverEntryPointQueryResult result;
  GIVES(cuGetProcAddress("cuMemAlloc", &function, 13000, 8, nullptr), CUDA_ERROR_INVALID_VALUE);
  GIVES(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 99000, 0, &result), cudaErrorInvalidValue);
  OK(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &function, 11000, 0, &result));
  GIVES(result, cudaDriverEntryPointVersionNotSufficent);
}

TEST(lookup_gives_the_function_of_its_version) {
  const auto found = [](const char* name, int version) {
    void* function = nullptr;
    OK(cuGetProcAddress(name, &function, version, 0, nullptr));
    return function;
  };
  for (const char* name : {"cuCtxSynchronize", "cuCtxGetDevice"})  // CUDA 13 gave them one more argument.
    want(found(name, 2000) == found(name, 12090) && found(name, 2000) != found(name, 13000), "another %s", name);
}

TEST(hidden_device) {
  int count;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  GIVES(cudaGetDeviceCount(&count), cudaErrorNoDevice);
  GIVES(cuInit(0), CUDA_ERROR_NO_DEVICE);
}
