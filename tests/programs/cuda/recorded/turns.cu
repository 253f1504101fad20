// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a] -lcuda
// How often a bulk copy happens when a whole warp issues it with the same operands, and where a warp waits for its
// warpgroup.

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <initializer_list>

__device__ __align__(16) unsigned data[64], answers[4];

__device__ unsigned at(const void* shared) { return __cvta_generic_to_shared(shared); }

template <bool tensor>
__global__ void reduce(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) unsigned ones[4];
  ones[threadIdx.x % 4] = 1;
  asm volatile("fence.proxy.async; bar.sync 0;" ::: "memory");
  if (tensor) {
    asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {0}], [%1];"
                 ::"l"(&map), "r"(at(ones)) : "memory");
  } else {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 16;"
                 ::"l"(answers), "r"(at(ones)) : "memory");
  }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

/// The phase ends only if exactly this many copies of 16 bytes come.
template <bool tensor>
__global__ void load(const __grid_constant__ CUtensorMap map, unsigned copies) {
  __shared__ __align__(128) unsigned place[4];
  __shared__ uint64_t barrier;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.expect_tx.shared.b64 [%0], %1;"
                 ::"r"(at(&barrier)), "r"(16 * copies) : "memory");
  }
  asm volatile("fence.proxy.async; bar.sync 0;" ::: "memory");
  if (tensor) {
    asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0}], [%2];"
                 ::"r"(at(place)), "l"(&map), "r"(at(&barrier)) : "memory");
  } else {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];"
                 ::"r"(at(place)), "l"(data), "r"(at(&barrier)) : "memory");
  }
  for (const long long start = clock64(); clock64() - start < 30000;) {}
  if (threadIdx.x != 0) return;
  asm volatile("{ .reg .pred p; mbarrier.arrive.shared.b64 _, [%1]; mbarrier.test_wait.parity.shared.b64 p, [%1], 0;"
               "selp.u32 %0, 1, 0, p; }" : "=r"(answers[0]) : "r"(at(&barrier)) : "memory");
}

#define PRODUCT "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
#define OPERANDS : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(descriptor) : "memory"

/// Warp 3 is late before the fence, before the first product or before the second. Has it come when warp 0 ends its wait?
template <int place>
__global__ void dawdle() {
  __shared__ __align__(1024) unsigned tile[2048];
  __shared__ volatile unsigned has_come;
  constexpr unsigned delay = 20000;
  const uint64_t descriptor = (at(tile) & 0x3ffff) >> 4 | 64ull << 32 | 1ull << 62;
  const unsigned warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
  float d[4] = {};
  has_come = 0;
  __syncthreads();
  const unsigned start = clock();
  const auto stop = [&](int here) {
    if (place != here || warp != 3) return;
    while (unsigned(clock()) - start < delay) {}
    has_come = 1;
    __threadfence_block();
  };
  stop(0);
  asm volatile("wgmma.fence.sync.aligned;" OPERANDS);
  stop(1);
  asm volatile(PRODUCT OPERANDS);
  stop(2);
  asm volatile(PRODUCT OPERANDS);
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" OPERANDS);
  if (threadIdx.x == 0) answers[0] = has_come, answers[1] = d[0] + d[1] + d[2] + d[3];
}

unsigned answer() {
  unsigned value = 0;
  return cudaMemcpyFromSymbol(&value, answers, sizeof value) == cudaSuccess ? value : ~0u;
}

template <bool tensor>
void copies_of_a_warp(const char* kind) {
  void* first;
  CUtensorMap map;
  const cuuint64_t size = 4, stride = 16;
  const cuuint32_t box = 4, step = 1;
  cudaGetSymbolAddress(&first, answers);
  cudaMemset(first, 0, sizeof answers);
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, first, &size, &stride, &box, &step,
                         CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                         CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  reduce<tensor><<<1, 32>>>(map);
  printf("a warp's %s reduction adds %u\n", kind, answer());
  for (const unsigned copies : {1, 32}) {
    load<tensor><<<1, 32>>>(map, copies);
    printf("a warp's %s load is %u: %u\n", kind, copies, answer());
  }
}

int main() {
  copies_of_a_warp<false>("bulk");
  copies_of_a_warp<true>("tensor");
  int place = 0;
  for (const auto kernel : {dawdle<0>, dawdle<1>, dawdle<2>}) {
    kernel<<<1, 128>>>();
    printf("warp 0 waits for a warp that is late at place %d: %u\n", place++, answer());
  }
}
