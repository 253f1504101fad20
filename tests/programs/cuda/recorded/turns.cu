// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a]
// How often a bulk copy happens when a whole warp issues it with the same operands, and where a warp waits for its
// warpgroup.

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <initializer_list>

__device__ __align__(16) unsigned data[64], answers[4];

__device__ unsigned at(const void* shared) { return __cvta_generic_to_shared(shared); }

__global__ void reduce() {
  __shared__ __align__(16) unsigned ones[4];
  ones[threadIdx.x % 4] = 1;
  asm volatile("fence.proxy.async; bar.sync 0;" ::: "memory");
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 16;"
               "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(answers), "r"(at(ones)) : "memory");
}

/// The phase ends only if exactly this many copies of 16 bytes come.
__global__ void load(unsigned copies) {
  __shared__ __align__(16) unsigned place[4];
  __shared__ uint64_t barrier;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.expect_tx.shared.b64 [%0], %1;"
                 ::"r"(at(&barrier)), "r"(16 * copies) : "memory");
  }
  asm volatile("fence.proxy.async; bar.sync 0;" ::: "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];"
               ::"r"(at(place)), "l"(data), "r"(at(&barrier)) : "memory");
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

int main() {
  reduce<<<1, 32>>>();
  printf("a warp's reduction adds %u\n", answer());
  for (const unsigned copies : {1, 32}) {
    load<<<1, 32>>>(copies);
    printf("a warp's load is %u: %u\n", copies, answer());
  }
  int place = 0;
  for (const auto kernel : {dawdle<0>, dawdle<1>, dawdle<2>}) {
    kernel<<<1, 128>>>();
    printf("warp 0 waits for a warp that is late at place %d: %u\n", place++, answer());
  }
}
