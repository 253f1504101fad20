// nvcc: -arch=compute_90a -code=sm_90a,compute_90a
// What microbench.cu leaves out: host copies, textures, asynchronous and bulk copies, wgmma and clusters.
// Prints name,value,unit.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <algorithm>
#include <string>

#include "../workloads/common.h"

namespace cg = cooperative_groups;

constexpr int TRIPS = 64;
__device__ long long elapsed;
__device__ uint32_t sink;

template <class Measure> double median(Measure measure) {
  double values[5];
  for (double& value : values) value = measure();
  std::sort(values, values + 5);
  return values[2];
}

template <class Launch> void report_cycles(const std::string& name, Launch launch, int trips = TRIPS) {
  printf("%s,%.1f,cycles\n", name.c_str(), median([&] {
           launch();
           long long cycles;
           CHECK(cudaMemcpyFromSymbol(&cycles, elapsed, sizeof cycles));
           return double(cycles) / trips;
         }));
}

// The second of two rounds is timed, so that caches are warm.
#define TIMED(...)                                              \
  for (int round = 0; round < 2; round++) {                     \
    const long long begin = clock64();                          \
    _Pragma("unroll 1") for (int i = 0; i < TRIPS; i++) { __VA_ARGS__; } \
    if (threadIdx.x == 0 && blockIdx.x == 0) elapsed = clock64() - begin; \
  }

__device__ uint32_t shared_address(const void* p) { return __cvta_generic_to_shared(p); }

__global__ void texture_chain(cudaTextureObject_t texture) {
  int index = threadIdx.x;
  TIMED(index = tex1Dfetch<int>(texture, index));
  sink = index;
}

__global__ void async_copy(const uint4* from) {
  __shared__ uint4 to[32];
  TIMED(__pipeline_memcpy_async(&to[threadIdx.x], &from[threadIdx.x], 16); __pipeline_commit(); __pipeline_wait_prior(0));
  sink = to[0].x;
}

__global__ void bulk_copy(const void* from, uint32_t bytes) {
  __shared__ __align__(128) char to[32768];
  __shared__ uint64_t barrier;
  const uint32_t at = shared_address(&barrier);
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(at));
  TIMED(asm volatile("{ .reg .pred done; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%2], [%3], %1, [%0];"
                     "again: mbarrier.try_wait.parity.shared.b64 done, [%0], %4; @!done bra again; }"
                     ::"r"(at), "r"(bytes), "r"(shared_address(to)), "l"(from), "r"(i & 1) : "memory"));
}

#define EIGHT(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS(d) EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24)

template <int Count> __device__ void multiply(float (&d)[32], uint64_t tile) {
  asm volatile("wgmma.fence.sync.aligned;" : SUMS(d)::"memory");
#pragma unroll
  for (int k = 0; k < Count; k++)
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, "
        "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
        "%32, %32, 1, 1, 1, 0, 0;"
        : SUMS(d) : "l"(tile));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory");
}

template <int Count> __global__ void wgmma_group() {
  __shared__ __align__(128) uint4 tile[128];
  tile[threadIdx.x] = {};
  __syncthreads();
  float d[32] = {};
  TIMED(multiply<Count>(d, shared_address(tile) >> 4 | uint64_t(128 >> 4) << 16 | uint64_t(256 >> 4) << 32));
  sink = d[0] + d[31];
}

__global__ void __cluster_dims__(2) cluster_barrier() { TIMED(cg::this_cluster().sync()); }

__global__ void __cluster_dims__(2) remote_chain() {
  __shared__ uint32_t next[32];
  next[threadIdx.x] = threadIdx.x;
  cg::this_cluster().sync();
  const volatile uint32_t* other = cg::this_cluster().map_shared_rank(next, blockIdx.x ^ 1);
  uint32_t index = threadIdx.x;
  TIMED(index = other[index]);
  sink = index;
  cg::this_cluster().sync();
}

void copies() {
  void *host, *device;
  CHECK(cudaMallocHost(&host, 64 << 20));
  CHECK(cudaMalloc(&device, 64 << 20));
  cudaEvent_t begin, end;
  CHECK(cudaEventCreate(&begin));
  CHECK(cudaEventCreate(&end));
  for (const bool to_device : {true, false})
    for (const size_t bytes : {size_t(1) << 10, size_t(64) << 20})
      printf("copy.%s.%zuKiB,%.2f,us\n", to_device ? "to_device" : "to_host", bytes >> 10, median([&] {
               CHECK(cudaEventRecord(begin));
               for (int i = 0; i < 4; i++) CHECK(cudaMemcpyAsync(to_device ? device : host, to_device ? host : device, bytes, cudaMemcpyDefault));
               CHECK(cudaEventRecord(end));
               CHECK(cudaEventSynchronize(end));
               float ms;
               CHECK(cudaEventElapsedTime(&ms, begin, end));
               return ms * 1000.0 / 4;
             }));
}

int main() {
  puts("name,value,unit");
  uint32_t* zeros = device_zeros<uint32_t>(1 << 14);
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {zeros, cudaCreateChannelDesc<int>(), 4096};
  cudaTextureDesc sampling = {};
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

  report_cycles("texture.fetch.latency", [&] { texture_chain<<<1, 32>>>(texture); });
  report_cycles("async_copy.512B.latency", [&] { async_copy<<<1, 32>>>((uint4*)zeros); });
  for (const uint32_t bytes : {128, 4096, 32768})
    report_cycles("bulk_copy." + std::to_string(bytes) + "B.latency", [&] { bulk_copy<<<1, 1>>>(zeros, bytes); });
  report_cycles("wgmma.m64n64k16.group_of_1", [] { wgmma_group<1><<<1, 128>>>(); });
  report_cycles("wgmma.m64n64k16.group_of_8", [] { wgmma_group<8><<<1, 128>>>(); });
  report_cycles("cluster.barrier", [] { cluster_barrier<<<2, 32>>>(); });
  report_cycles("cluster.remote_load.latency", [] { remote_chain<<<2, 32>>>(); });
  copies();
}
