// nvcc: -arch=sm_90 -rdc=true -lcuda
// More scenarios, for what only newer GPUs, the device runtime or the driver have.
#include <cuda.h>

#include <map>
#include <string>

#define NAME "scenario"
#include "../../validation/workloads/features/common.h"

__device__ int counter = 5;

__global__ void count_down(int* left, cudaGraphConditionalHandle again) { cudaGraphSetConditional(again, --*left > 0); }
__global__ void add(int* total, int amount) { *total += amount; }
__global__ void measure_cluster(int* blocks) { *blocks = __clusterSizeInBlocks(); }
__global__ void take_heap(size_t bytes, int* given) { *given = malloc(bytes) != nullptr, ++counter; }

__global__ void use_shared(int* out) {
  extern __shared__ volatile int words[];
  words[20000] = 7;
  *out = words[20000];
}

__global__ void describe(int* out) {
  use_shared<<<1, 1, 90000>>>(out + 2);
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, add);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(out, add, 256, 40 << 10);
  out[1] = attributes.ptxVersion;
}

static cudaGraph_t* add_conditional(cudaGraph_t graph, cudaGraphConditionalHandle handle, cudaGraphConditionalNodeType type, unsigned bodies) {
  cudaGraphNodeParams parameters{cudaGraphNodeTypeConditional};
  parameters.conditional = {handle, type, bodies};
  cudaGraphNode_t node;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  return parameters.conditional.phGraph_out;
}

template <class Launch>
static void capture_into(cudaGraph_t body, Launch launch) {
  CHECK(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  launch();
  CHECK(cudaStreamEndCapture(cudaStreamPerThread, nullptr));
}

static void conditionals() {
  int* values = upload<int>({4, 0, 0, 0});
  cudaGraph_t graph;
  cudaGraphConditionalHandle again, never, third;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphConditionalHandleCreate(&again, graph, 1, cudaGraphCondAssignDefault));
  CHECK(cudaGraphConditionalHandleCreate(&never, graph, 0, cudaGraphCondAssignDefault));
  CHECK(cudaGraphConditionalHandleCreate(&third, graph, 2, cudaGraphCondAssignDefault));
  capture_into(*add_conditional(graph, again, cudaGraphCondTypeWhile, 1), [&] {
    add<<<1, 1, 0, cudaStreamPerThread>>>(values + 1, 10);
    count_down<<<1, 1, 0, cudaStreamPerThread>>>(values, again);
  });
  cudaGraph_t *either = add_conditional(graph, never, cudaGraphCondTypeIf, 2), *cases = add_conditional(graph, third, cudaGraphCondTypeSwitch, 4);
  for (int i = 0; i < 2; ++i) capture_into(either[i], [&] { add<<<1, 1, 0, cudaStreamPerThread>>>(values + 2, 1 + i); });
  for (int i = 0; i < 4; ++i) capture_into(cases[i], [&] { add<<<1, 1, 0, cudaStreamPerThread>>>(values + 3, 1 + i); });
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, nullptr));
  EXPECT((download(values, 4) == std::vector<int>{0, 40, 2, 3}));
  CHECK(cudaGraphLaunch(executable, nullptr));  // The loop's condition is 1 again, so it runs once.
  EXPECT((download(values, 4) == std::vector<int>{-1, 50, 4, 6}));

  EXPECT(std::string{cudaGetErrorName(cudaGraphDebugDotPrint(graph, "no/such/folder", 0))} == "cudaErrorOperatingSystem");
  // The text is our own; CUDA has another.
  CHECK(cudaGraphDebugDotPrint(either[0], "graph.dot", 0));
  char text[100] = "";
  fread(text, 1, sizeof text - 1, fopen("graph.dot", "r"));
  EXPECT(std::string{text} == "digraph {\n  0 [label=\"_Z3addPii\"];\n}\n");
}

static cudaGraph_t adding_if(unsigned condition, int* total) {
  cudaGraph_t graph;
  cudaGraphConditionalHandle handle;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphConditionalHandleCreate(&handle, graph, condition, cudaGraphCondAssignDefault));
  capture_into(*add_conditional(graph, handle, cudaGraphCondTypeIf, 1), [&] { add<<<1, 1, 0, cudaStreamPerThread>>>(total, 1); });
  return graph;
}

/// An update brings new defaults for conditions, and new parameters leave a node's attributes as they were.
static void updates() {
  int *total = device_zeros<int>(1), *size = device_zeros<int>(1);
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo result;
  CHECK(cudaGraphInstantiate(&executable, adding_if(0, total)));
  CHECK(cudaGraphExecUpdate(executable, adding_if(1, total), &result));
  CHECK(cudaGraphLaunch(executable, nullptr));
  EXPECT(download(total, 1)[0] == 1);

  cudaGraph_t graph;
  cudaGraphNode_t node;
  void* arguments[] = {&total};
  const cudaKernelNodeParams parameters{(void*)measure_cluster, 4, 1, 0, arguments};
  cudaKernelNodeAttrValue pairs{};
  pairs.clusterDim = {2, 1, 1};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  CHECK(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &pairs));
  CHECK(cudaGraphInstantiate(&executable, graph));
  arguments[0] = &size;
  CHECK(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
  CHECK(cudaGraphLaunch(executable, nullptr));
  EXPECT(download(size, 1)[0] == 2);
}

static bool heap_has(size_t bytes) {
  int* given = device_zeros<int>(1);
  take_heap<<<1, 1>>>(bytes, given);
  return download(given, 1)[0];
}

static void reset() {
  EXPECT(!heap_has(16 << 20));
  CHECK(cudaDeviceReset());
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  EXPECT(heap_has(16 << 20));
  int value = 0;
  CHECK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  EXPECT(value == 6);
}

static void device_queries() {
  int* out = device_zeros<int>(3);
  CHECK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 90000));
  describe<<<1, 1>>>(out);
  EXPECT((download(out, 3) == std::vector<int>{5, 90, 7}));
}

static void advice() {
  int *managed, value = 0;
  CHECK(cudaMallocManaged(&managed, 8192));
  const auto said = [&](cudaMemRangeAttribute attribute) {
    CHECK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, managed, 8192));
    return value;
  };
  EXPECT(said(cudaMemRangeAttributeReadMostly) == 0 && said(cudaMemRangeAttributePreferredLocation) == cudaInvalidDeviceId);
  CHECK(cudaMemAdvise(managed, 8192, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  CHECK(cudaMemAdvise(managed, 8192, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost, 0}));
  CHECK(cudaMemPrefetchAsync(managed, 8192, {cudaMemLocationTypeDevice, 0}, 0));
  EXPECT(said(cudaMemRangeAttributeReadMostly) == 1 && said(cudaMemRangeAttributePreferredLocation) == cudaCpuDeviceId);
  EXPECT(said(cudaMemRangeAttributeLastPrefetchLocation) == 0);
}

static void remapping() {
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t granule = 0;
  CUdeviceptr range = 0;
  CUmemGenericAllocationHandle memory;
  CHECK(cudaFree(nullptr));
  EXPECT(!cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  EXPECT(!cuMemAddressReserve(&range, size_t{100} << 30, 0, 0, 0) && !cuMemCreate(&memory, granule, &properties, 0));
  for (const int turn : {0, 1}) {
    const CUdeviceptr at = range + 3 * turn * granule;
    EXPECT(!cuMemMap(at, granule, 0, memory, 0) && !cuMemSetAccess(at, granule, &access, 1));
    if (turn == 0) CHECK(cudaMemset((int*)at, 0, sizeof(int)));
    add<<<1, 1>>>((int*)at, 7);
    EXPECT(download((int*)at, 1)[0] == 7 + 7 * turn);
    EXPECT(!cuMemUnmap(at, granule));
  }
  EXPECT(!cuMemRelease(memory) && !cuMemAddressFree(range, size_t{100} << 30));
}

static void pools() {
  cudaMemPool_t own, usual;
  const cudaMemPoolProps properties{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  CHECK(cudaMemPoolCreate(&own, &properties));
  CHECK(cudaDeviceGetDefaultMemPool(&usual, 0));
  const auto bytes = [](cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    uint64_t value = 1;
    CHECK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
  };
  uint64_t everything = UINT64_MAX;
  void* memory = nullptr;
  CHECK(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &everything));
  CHECK(cudaMallocFromPoolAsync(&memory, 4096, own, nullptr));
  EXPECT(bytes(own, cudaMemPoolAttrUsedMemCurrent) == 4096 && bytes(usual, cudaMemPoolAttrUsedMemCurrent) == 0);
  CHECK(cudaFreeAsync(memory, nullptr));
  CHECK(cudaDeviceSynchronize());
  EXPECT(bytes(own, cudaMemPoolAttrUsedMemCurrent) == 0 && bytes(own, cudaMemPoolAttrUsedMemHigh) == 4096);
  EXPECT(bytes(own, cudaMemPoolAttrReservedMemCurrent) >= 4096);
  CHECK(cudaMemPoolTrimTo(own, 0));
  EXPECT(bytes(own, cudaMemPoolAttrReservedMemCurrent) == 0);
}

static void vast() {
  const size_t count = size_t{10} << 30;
  int* values = nullptr;
  CHECK(cudaMalloc(&values, count * sizeof(int)));
  add<<<1, 1>>>(values + count - 1, 3);
  CHECK(cudaMemset(values, 0, count * sizeof(int)));  // Far more than the host has.
  add<<<1, 1>>>(values + count - 1, 4);
  EXPECT(download(values + count - 1, 1)[0] == 4);
}

int main(int, char** words) {
  const std::map<std::string, void (*)()> scenarios{{"conditionals", conditionals}, {"reset", reset}, {"advice", advice},
                                                    {"device_queries", device_queries}, {"remapping", remapping}, {"pools", pools}, {"vast", vast},
                                                    {"updates", updates}};
  scenarios.at(words[1])();
  return pass();
}
