// Uses the CUDA runtime through NVIDIA's own headers, in the way that the first argument names. What a scenario expects
// is what CUDA documents. Those that can go wrong by themselves print "NAME: PASS".
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <map>
#include <string>
#include <thread>

#define NAME "scenario"
#include "../../validation/workloads/features/common.h"

__managed__ int managed_total = 5;
__constant__ int table[4] = {1, 2, 3, 4};

__global__ void nothing() {}
__global__ void affine(int* values, int scale, int offset) { values[threadIdx.x] = values[threadIdx.x] * scale + offset; }
__global__ void add_table() { managed_total += table[3]; }
__global__ void say(int number) { printf("device %d\n", number); }
__global__ void __launch_bounds__(64) bounded() {}

__global__ void store_at(int* target, long index) {
  target[index] = 1;  // the store
}

__global__ void take_cycles(long long cycles, int* flag) {
  const long long start = clock64();
  while (clock64() - start < cycles) {}
  if (flag) *flag = 1;
}

__global__ void await(volatile int* flag, volatile int* answer) {
  while (*flag == 0) {}  // the wait
  *answer = *flag + 1;
}

static int first(const int* values) { return download(values, 1)[0]; }

static void properties() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  printf("%s, %d.%d, %d SMs, %d bytes of L2\n", device.name, device.major, device.minor, device.multiProcessorCount, device.l2CacheSize);
  EXPECT(device.warpSize == 32 && device.maxThreadsDim[2] == 64 && device.maxGridSize[1] == 65535);
  EXPECT(device.sharedMemPerBlock == 49152 && device.sharedMemPerBlockOptin == 232448 && device.totalConstMem == 65536);
  EXPECT(device.maxTexture3D[2] == 16384 && device.maxSurfaceCubemapLayered[1] == 2046 && device.surfaceAlignment == 512);
  EXPECT(device.memoryBusWidth == 5120 && device.maxBlocksPerMultiProcessor == 32 && device.regsPerMultiprocessor == 65536);
  EXPECT(device.reservedSharedMemPerBlock == 1024 && device.memoryPoolsSupported == 1 && device.clusterLaunch == 1);

  // 2,048 threads fit on an SM, and so do five blocks that each take 40 KiB and the reserved 1 KiB of 228.
  int blocks = 0, version = 0;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 256, 0));
  EXPECT(blocks == 8);
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 256, 40 << 10));
  EXPECT(blocks == 5);
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, bounded));
  EXPECT(attributes.maxThreadsPerBlock == 64 && attributes.binaryVersion == 90 && attributes.numRegs > 0);
  CHECK(cudaRuntimeGetVersion(&version));
  EXPECT(version / 1000 == CUDART_VERSION / 1000);
}

static void refusals() {
  nothing<<<1, 2048>>>();
  const cudaError_t too_large = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  EXPECT(cudaPeekAtLastError() == too_large && cudaGetLastError() == too_large);
  EXPECT(cudaGetLastError() == cudaSuccess);
  nothing<<<1, 32, 64 << 10>>>();
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  bounded<<<1, 128>>>();
  EXPECT(cudaGetLastError() != cudaSuccess);

  int *values = device_zeros<int>(4), host[8];
  void* huge;
  EXPECT(cudaMalloc(&huge, 1ULL << 40) == cudaErrorMemoryAllocation);
  EXPECT(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToSymbol(host, host, 4) == cudaErrorInvalidSymbol);
  EXPECT(cudaSetDevice(1) == cudaErrorInvalidDevice);
  EXPECT(cudaFree(values + 1) == cudaErrorInvalidValue && cudaFree(values) == cudaSuccess);
  EXPECT(cudaFree(values) == cudaErrorInvalidValue);
  EXPECT(std::string{cudaGetErrorName(cudaGetLastError())} == "cudaErrorInvalidValue");

  CHECK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  nothing<<<1, 32, 64 << 10>>>();
  CHECK(cudaGetLastError());
}

static void sticky() {
  int* values = device_zeros<int>(4);
  store_at<<<1, 1>>>(values, 1L << 34);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  EXPECT(cudaGetLastError() == cudaErrorIllegalAddress && cudaMalloc(&values, 4) == cudaErrorIllegalAddress);
}

static void overrun() {
  store_at<<<1, 1>>>(device_zeros<int>(4), 4);
  cudaDeviceSynchronize();
}

static void default_streams() {
  cudaStream_t blocking, apart;
  CHECK(cudaStreamCreate(&blocking));
  CHECK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
  int *flag = device_zeros<int>(1), seen = -1;
  CHECK(cudaDeviceSynchronize());
  take_cycles<<<1, 1, 0, cudaStreamLegacy>>>(100000, flag);
  CHECK(cudaMemcpyAsync(&seen, flag, 4, cudaMemcpyDeviceToHost, apart));
  CHECK(cudaStreamSynchronize(apart));
  EXPECT(seen == 0 && cudaStreamQuery(cudaStreamLegacy) == cudaErrorNotReady && cudaGetLastError() == cudaSuccess);
  CHECK(cudaMemcpyAsync(&seen, flag, 4, cudaMemcpyDeviceToHost, blocking));
  CHECK(cudaStreamSynchronize(blocking));
  EXPECT(seen == 1);
}

static void events() {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  float milliseconds = 0;
  EXPECT(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorInvalidResourceHandle);
  CHECK(cudaEventRecord(start));
  take_cycles<<<1, 1>>>(198000, nullptr);
  CHECK(cudaEventRecord(end));
  EXPECT(cudaEventElapsedTime(&milliseconds, start, end) == cudaErrorNotReady);
  while (cudaEventQuery(end) == cudaErrorNotReady) {}
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds >= 0.1f && milliseconds < 0.11f);  // Simulated, at 1,980 MHz, with the launch.

  // An event has the time of its latest record, even if an earlier one is reached later.
  cudaStream_t slow, quick;
  CHECK(cudaStreamCreateWithFlags(&slow, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&quick, cudaStreamNonBlocking));
  take_cycles<<<1, 1, 0, slow>>>(198000, nullptr);
  CHECK(cudaEventRecord(end, slow));
  CHECK(cudaEventRecord(start, quick));
  CHECK(cudaEventRecord(end, quick));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds < 0.05f);
}

static void threads() {
  std::vector<std::thread> workers;
  for (int number = 0; number < 4; ++number) {
    workers.emplace_back([number] {
      int *values = device_zeros<int>(32), result = 0;
      for (int turn = 0; turn < 10; ++turn) affine<<<1, 32, 0, cudaStreamPerThread>>>(values, 1, number);
      CHECK(cudaMemcpyAsync(&result, values, 4, cudaMemcpyDeviceToHost, cudaStreamPerThread));
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
      EXPECT(result == 10 * number);
    });
  }
  for (std::thread& worker : workers) worker.join();
}

static void host_memory() {
  std::vector<int> own(3000, 2);
  int* mapped;
  CHECK(cudaHostRegister(own.data(), own.size() * 4, cudaHostRegisterMapped));
  EXPECT(cudaHostRegister(own.data(), 4, 0) == cudaErrorHostMemoryAlreadyRegistered && cudaGetLastError() != cudaSuccess);
  CHECK(cudaHostGetDevicePointer(&mapped, own.data() + 2000, 0));
  affine<<<1, 32>>>(mapped, 3, 1);
  cudaPointerAttributes attributes;
  CHECK(cudaPointerGetAttributes(&attributes, mapped));
  EXPECT(attributes.type == cudaMemoryTypeHost && attributes.hostPointer == &own[2000] && first(mapped) == 7);
  CHECK(cudaMemset(mapped + 100, 0, 4));
  EXPECT(own[2100] == 0 && own[2101] == 2);
  EXPECT(cudaMemset(own.data(), 0, 1 << 20) == cudaErrorInvalidValue && cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(cudaHostUnregister(own.data()));
  EXPECT(own[1999] == 2 && own[2000] == 7 && own[2031] == 7 && own[2032] == 2);

  // A copy from pageable memory has taken its source when it returns.
  int *values = nullptr, source = 11;
  CHECK(cudaMallocAsync(&values, 128, 0));
  CHECK(cudaMemcpyAsync(values, &source, 4, cudaMemcpyHostToDevice));
  source = 12;
  CHECK(cudaMemcpy(&source, values, 4, cudaMemcpyDeviceToHost));
  CHECK(cudaFreeAsync(values, 0));
  EXPECT(source == 11);

  managed_total += 1;
  add_table<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  EXPECT(managed_total == 10);
}

/// The host and a kernel talk through pinned memory, with no CUDA call between.
static void conversation() {
  volatile int* words;
  CHECK(cudaMallocHost((void**)&words, 8));
  words[0] = words[1] = 0;
  await<<<1, 1>>>(words, words + 1);
  usleep(1'200'000);
  words[0] = 41;
  while (words[1] == 0) usleep(1000);
  EXPECT(words[1] == 42);
}

/// The kernel can only be freed by one in another stream, which starts late.
static void late_helper() {
  cudaStream_t waiting, helping;
  CHECK(cudaStreamCreate(&waiting));
  CHECK(cudaStreamCreate(&helping));
  int* words = device_zeros<int>(2);
  CHECK(cudaDeviceSynchronize());
  await<<<1, 1, 0, waiting>>>(words, words + 1);
  take_cycles<<<1, 1, 0, helping>>>(60000, nullptr);
  store_at<<<1, 1, 0, helping>>>(words, 0);
  CHECK(cudaDeviceSynchronize());
  EXPECT(first(words + 1) == 2);
}

static void hang() {
  int* words = device_zeros<int>(2);
  await<<<1, 1>>>(words, words + 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchTimeout);
}

static void printing() {
  printf("host 1\n");
  say<<<1, 1>>>(2);
  CHECK(cudaLaunchHostFunc(0, [](void*) { printf("callback 3\n"); }, nullptr));
  say<<<1, 1>>>(4);
  CHECK(cudaDeviceSynchronize());
  printf("host 5\n");
}

static cudaGraph_t captured(cudaStream_t stream, int* values, int offset) {
  cudaStream_t side;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreate(&fork));
  CHECK(cudaEventCreate(&join));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  affine<<<1, 1, 0, stream>>>(values, 2, 0);
  CHECK(cudaEventRecord(fork, stream));
  CHECK(cudaStreamWaitEvent(side, fork));
  affine<<<1, 1, 0, side>>>(values, 1, offset);
  affine<<<1, 1, 0, stream>>>(values + 1, 1, 1);
  CHECK(cudaEventRecord(join, side));
  CHECK(cudaStreamWaitEvent(stream, join));
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static void graphs() {
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  int* values = device_zeros<int>(2);
  CHECK(cudaDeviceSynchronize());
  cudaGraph_t graph = captured(stream, values, 1);
  size_t edges = 0, roots = 0;
#if CUDART_VERSION >= 13000
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
#else
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, &edges));
#endif
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  EXPECT(edges == 2 && roots == 1 && first(values) == 0);

  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo result;
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphDestroy(graph));
  for (int turn = 0; turn < 2; ++turn) CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaGraphExecUpdate(executable, captured(stream, values, 100), &result));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaStreamSynchronize(stream));
  EXPECT(download(values, 2) == std::vector<int>({(1 * 2 + 1) * 2 + 100, 3}));

  CHECK(cudaGraphCreate(&graph, 0));
  EXPECT(cudaGraphExecUpdate(executable, graph, &result) == cudaErrorGraphExecUpdateFailure);
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT(cudaMalloc(&values, 4) == cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);

  cudaEvent_t outside;
  CHECK(cudaEventCreate(&outside));
  CHECK(cudaEventRecord(outside, stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT(cudaStreamWaitEvent(stream, outside) == cudaErrorStreamCaptureIsolation);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
}

/// As NVIDIA's Python bindings do, it finds each function by its plain name and the version that it was written for.
static void driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  const auto find = (decltype(&cuGetProcAddress))dlsym(library, "cuGetProcAddress_v2");
#define CALL(name, ...)                                                           \
  [&] {                                                                           \
    void* function = nullptr;                                                     \
    EXPECT(find(#name, &function, CUDA_VERSION, 0, nullptr) == 0 && function);    \
    return ((decltype(&name))function)(__VA_ARGS__);                              \
  }()
  const std::string head = ".version 8.0\n.target sm_80\n.address_size 64\n";
  std::string callee = head + ".visible .func (.reg .u32 r) seven() { mov.u32 r, 7; ret; }";
  std::string caller = head + ".extern .func (.reg .u32 r) seven();\n"
      ".visible .entry k(.param .u64 p) { .reg .u64 a; .reg .u32 v; ld.param.u64 a, [p]; call (v), seven; st.global.u32 [a], v; ret; }";
  CUlinkState linker;
  CUmodule module;
  CUfunction kernel;
  CUcontext context;
  CUdeviceptr value;
  void *image, *arguments[] = {&value};
  EXPECT(CALL(cuInit, 0) == 0 && CALL(cuDevicePrimaryCtxRetain, &context, 0) == 0 && CALL(cuCtxSetCurrent, context) == 0);
  EXPECT(CALL(cuLinkCreate, 0, nullptr, nullptr, &linker) == 0);
  for (std::string* text : {&callee, &caller}) {
    EXPECT(CALL(cuLinkAddData, linker, CU_JIT_INPUT_PTX, text->data(), text->size() + 1, "", 0, nullptr, nullptr) == 0);
  }
  EXPECT(CALL(cuLinkComplete, linker, &image, nullptr) == 0 && CALL(cuModuleLoadData, &module, image) == 0);
  EXPECT(CALL(cuModuleGetFunction, &kernel, module, "absent") == CUDA_ERROR_NOT_FOUND);
  EXPECT(CALL(cuModuleGetFunction, &kernel, module, "k") == 0 && CALL(cuMemAlloc, &value, 4) == 0);
  EXPECT(CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) == 0 && CALL(cuStreamSynchronize, nullptr) == 0);
  EXPECT(first((int*)value) == 7);

  char errors[200];
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* settings[] = {errors, (void*)sizeof errors};
  EXPECT(CALL(cuModuleLoadDataEx, &module, (head + ".entry {").c_str(), 2, options, settings) == CUDA_ERROR_INVALID_PTX);
  EXPECT(strstr(errors, ".ptx:4:") && cudaGetLastError() == cudaSuccess);
}

static void unsupported() {
  cudaIpcMemHandle_t handle;
  for (int turn = 0; turn < 2; ++turn) EXPECT(cudaIpcGetMemHandle(&handle, device_zeros<int>(1)) == cudaErrorNotSupported);
}

static void forked() {
  int* values = device_zeros<int>(1);
  if (fork() == 0) exit(cudaFree(values) == cudaErrorInitializationError ? 0 : 1);
  int status = -1;
  wait(&status);
  affine<<<1, 1>>>(values, 1, 3);
  EXPECT(status == 0 && first(values) == 3);
}

static void endless() {
  printf("process %d\n", getpid());
  take_cycles<<<1, 1>>>(1LL << 60, nullptr);
  cudaDeviceSynchronize();
}

int main(int count, char** words) {
  const std::map<std::string, void (*)()> scenarios{
      {"empty", [] { nothing<<<1, 1>>>(); }},
      {"vanish", [] { nothing<<<1, 1>>>(), _exit(0); }},
      {"crash", [] { nothing<<<1, 1>>>(), cudaDeviceSynchronize(), abort(); }},
      {"properties", properties}, {"refusals", refusals}, {"sticky", sticky}, {"overrun", overrun},
      {"default_streams", default_streams}, {"events", events}, {"threads", threads}, {"host_memory", host_memory},
      {"conversation", conversation}, {"late_helper", late_helper}, {"hang", hang}, {"printing", printing},
      {"graphs", graphs}, {"driver", driver}, {"unsupported", unsupported}, {"forked", forked}, {"endless", endless}};
  if (count == 3) return ((int (*)())dlsym(dlopen(words[2], RTLD_NOW), words[1]))();
  scenarios.at(words[1])();
  return pass();
}
