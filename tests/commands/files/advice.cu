// nvcc: -lcuda
// Touches a small array in the way that the first argument names, streams a large one through L2, and reads the small
// one again. A second argument is the KiB of L2 to set aside.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call) \
  if ((call) != 0) return printf("failed: %s\n", #call), 1

constexpr int SMALL = 32 << 10, LARGE = 1 << 20, THREADS = 256;
enum Way { Plain, Last, HalfLast, RangeLast, Constant, Async, Bulk, Atomic, Prefetch, First, Demote, Store, Discard };
__device__ uint32_t sink;

__device__ void keep(uint32_t value) {
  if (value == 0x5bd1e995) sink = value;
}

__device__ void copy_and_wait(const char* from, const CUtensorMap* map, uint64_t policy) {
  __shared__ __align__(128) char staged[THREADS * 16];
  __shared__ uint64_t barrier;
  const uint32_t to = __cvta_generic_to_shared(staged), signal = __cvta_generic_to_shared(&barrier);
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(signal) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(signal), "r"(map ? 512 : THREADS * 16));
  if (map) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];"
                 ::"r"(to), "l"(map), "r"(signal) : "memory");
  } else {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, [%3], %4;"
                 ::"r"(to), "l"(from), "r"(THREADS * 16), "r"(signal), "l"(policy) : "memory");
  }
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(signal) : "memory");
}

__global__ void touch(char* data, Way way) {
  __shared__ __align__(16) char staged[THREADS * 16];
  char* const at = data + (blockIdx.x * THREADS + threadIdx.x) * 16;
  uint64_t policy;
  uint32_t value = 0;
  asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy));
  if (way == HalfLast) asm("createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %0, 0.5;" : "=l"(policy));
  if (way == First) asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  if (way == RangeLast) asm("createpolicy.range.L2::evict_last.b64 %0, [%1], 8192, 32768;" : "=l"(policy) : "l"(data));
  if (way == Constant) policy = 0x14F0000000000000;
  switch (way) {
    case Plain: value = *(uint32_t*)at; break;
    case Store: *(uint4*)at = {}; break;
    case Async:
      asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2; cp.async.wait_all;"
                   ::"r"(uint32_t(__cvta_generic_to_shared(staged + threadIdx.x * 16))), "l"(at), "l"(policy) : "memory");
      break;
    case Bulk:
      if (threadIdx.x == 0) copy_and_wait(at, nullptr, policy);
      break;
    case Atomic: asm volatile("red.global.add.L2::cache_hint.u32 [%0], 1, %1;" ::"l"(at), "l"(policy)); break;
    case Prefetch: asm volatile("prefetch.global.L2::evict_last [%0];" ::"l"(at)); break;
    case Demote: asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(size_t(at) & ~size_t(127))); break;
    case Discard: asm volatile("discard.global.L2 [%0], 128;" ::"l"(size_t(at) & ~size_t(127))); break;
    default: asm volatile("ld.global.L2::cache_hint.u32 %0, [%1], %2;" : "=r"(value) : "l"(at), "l"(policy));
  }
  keep(value);
}

// Each of 16 threads reads a word of its own KiB.
template <int Bytes> __global__ void widen(const char* data) {
  uint32_t value;
  asm volatile("ld.global.L2::%2B.u32 %0, [%1];" : "=r"(value) : "l"(data + threadIdx.x * 1024), "n"(Bytes));
  keep(value);
}

__global__ void promote(const __grid_constant__ CUtensorMap map) { copy_and_wait(nullptr, &map, 0); }

int widen_all(char* data) {
  widen<64><<<1, 16>>>(data), widen<128><<<1, 16>>>(data + 16384), widen<256><<<1, 16>>>(data + 32768);
  const cuuint64_t sizes[] = {1024, 16}, strides[] = {1024};
  const cuuint32_t box[] = {32, 16}, steps[] = {1, 1};
  CUtensorMap map;
  CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, data + 49152, sizes, strides, box, steps,
                               CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                               CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  promote<<<1, 1>>>(map);
  return cudaDeviceSynchronize();
}

int main(int argc, char** argv) {
  const std::string how = argv[1];
  char *small, *large;
  CHECK(cudaMalloc(&large, 2 * LARGE));
  small = large + LARGE;
  if (how == "widen") return widen_all(large);
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, properties.persistingL2CacheMaxSize + 1) != cudaErrorInvalidValue);
  CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, argc > 2 ? atoi(argv[2]) << 10 : properties.persistingL2CacheMaxSize));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  const auto touch_small = [&](Way way) { touch<<<SMALL / 16 / THREADS, THREADS, 0, stream>>>(small, way); };

  cudaLaunchAttribute window{cudaLaunchAttributeAccessPolicyWindow};
  window.val.accessPolicyWindow = {small, SMALL, how == "half_window" ? 0.5f : 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  const cudaLaunchConfig_t launch{SMALL / 16 / THREADS, THREADS, 0, stream, &window, 1};
  const std::string ways[] = {"plain", "last", "half_last", "range_last", "constant", "async", "bulk", "atomic", "prefetch"};
  for (int way = Plain; way <= Prefetch; way++)
    if (how == ways[way]) touch_small(Way(way));
  if (how == "under_first") touch_small(Plain);
  if (how == "demoted") touch_small(Last), touch_small(Demote);
  if (how == "stored" || how == "discarded") touch_small(Store);
  if (how == "discarded") touch_small(Discard);
  if (how == "launch_window" || how == "half_window" || how == "reset") CHECK(cudaLaunchKernelEx(&launch, touch, small, Plain));
  if (how == "reset") CHECK(cudaCtxResetPersistingL2Cache());
  if (how == "stream_window" || how == "captured_window") CHECK(cudaStreamSetAttribute(stream, window.id, &window.val));
  if (how == "stream_window") touch_small(Plain);
  if (how == "captured_window" || how == "node_window") {
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaGraphNode_t node;
    size_t nodes = 1;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    touch_small(Plain);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphGetNodes(graph, &node, &nodes));
    if (how == "node_window") CHECK(cudaGraphKernelNodeSetAttribute(node, window.id, &window.val));
    CHECK(cudaGraphInstantiate(&runnable, graph));
    CHECK(cudaGraphLaunch(runnable, 0));
  }
  touch<<<LARGE / 16 / THREADS, THREADS>>>(large, how == "under_first" ? First : Plain);
  touch<<<SMALL / 16 / THREADS, THREADS>>>(small, Plain);
  return cudaDeviceSynchronize();
}
