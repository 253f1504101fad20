// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a] -lcuda
// A persistent, warp-specialized GEMM in the style of tuned Hopper kernels: one warpgroup fills a ring of stages by
// TMA, two multiply by wgmma, and the blocks of a cluster share their tile of B. It relies on two things that the card
// does: one thread frees a stage for its whole warpgroup, and a whole warp issues the store of a tile.
//
//   pipelined_gemm [LATE_NANOSECONDS]     how long the last warp of each warpgroup dawdles before each product

#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int M = 512, N = 192, K = 512;
constexpr int tile_m = 128, tile_n = 64, tile_k = 64, stages = 3, consumers = 2, cluster_blocks = 2, blocks = 4;
constexpr int tiles_down = M / tile_m, tiles = tiles_down * (N / tile_n);

struct Shared {
  alignas(1024) half a[stages][tile_m * tile_k];
  alignas(1024) half b[stages][tile_n * tile_k];
  alignas(128) float c[consumers][64 * tile_n];
  uint64_t full[stages], empty[stages];
};

__device__ unsigned at(const void* shared) { return __cvta_generic_to_shared(shared); }

/// Of a tile with rows of 128 bytes, swizzled.
__device__ uint64_t descriptor(const half* tile) { return (at(tile) & 0x3ffff) >> 4 | 64ull << 32 | 1ull << 62; }

__device__ void await(const uint64_t& barrier, int phase) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               ::"r"(at(&barrier)), "r"(phase) : "memory");
}

/// Each block of the cluster writes part of a stage of each other block.
__device__ void free_stage(const uint64_t& empty) {
  for (int rank = 0; threadIdx.x % 128 == 0 && rank < cluster_blocks; ++rank) {
    asm volatile("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [a]; }"
                 ::"r"(at(&empty)), "r"(rank) : "memory");
  }
}

__device__ void produce(Shared& s, const CUtensorMap& a, const CUtensorMap& b) {
  const int rank = blockIdx.x % cluster_blocks, rows_of_b = tile_n / cluster_blocks;
  for (int tile = blockIdx.x, step = 0; tile < tiles; tile += blocks) {
    for (int k = 0; k < K; k += tile_k, ++step) {
      const int stage = step % stages;
      const unsigned full = at(&s.full[stage]);
      await(s.empty[stage], step / stages % 2 ^ 1);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full), "n"(sizeof s.a[0] + sizeof s.b[0]));
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                   ::"r"(at(s.a[stage])), "l"(&a), "r"(k), "r"(tile % tiles_down * tile_m), "r"(full) : "memory");
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                   " [%0], [%1, {%2, %3}], [%4], %5;"
                   ::"r"(at(s.b[stage] + rank * rows_of_b * tile_k)), "l"(&b), "r"(k),
                   "r"(tile / tiles_down * tile_n + rank * rows_of_b), "r"(full), "h"(uint16_t{3}) : "memory");
    }
  }
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)

__device__ void store_tile(Shared& s, const CUtensorMap& c, int group, int tile, const float (&d)[32]) {
  const int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
  asm volatile("cp.async.bulk.wait_group.read 0; bar.sync %0, 128;" ::"r"(1 + group) : "memory");
  for (int i = 0; i < 32; ++i) s.c[group][(16 * warp + lane / 4 + i / 2 % 2 * 8) * tile_n + i / 4 * 8 + lane % 4 * 2 + i % 2] = d[i];
  asm volatile("fence.proxy.async; bar.sync %0, 128;" ::"r"(1 + group) : "memory");
  if (warp != 0) return;
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
               ::"l"(&c), "r"(tile / tiles_down * tile_n), "r"(tile % tiles_down * tile_m + 64 * group), "r"(at(s.c[group])) : "memory");
}

__device__ void consume(Shared& s, const CUtensorMap& c, int group, unsigned late) {
  for (int tile = blockIdx.x, step = 0; tile < tiles; tile += blocks) {
    float d[32] = {};
    for (int k = 0; k < K; k += tile_k, ++step) {
      const int stage = step % stages;
      await(s.full[stage], step / stages % 2);
      asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
#pragma unroll
      for (int depth = 0; depth < tile_k; depth += 16) {
        asm volatile("nanosleep.u32 %0;" ::"r"(threadIdx.x / 32 % 4 == 3 ? late : 0));
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11,"
                     "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
                     "%32, %33, 1, 1, 1, 0, 0;"
                     : SUMS : "l"(descriptor(s.a[stage] + group * 64 * tile_k + depth)), "l"(descriptor(s.b[stage] + depth)));
      }
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
      if (k != 0) free_stage(s.empty[(step - 1) % stages]);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    free_stage(s.empty[(step - 1) % stages]);
    store_tile(s, c, group, tile, d);
  }
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

__global__ void __cluster_dims__(cluster_blocks) __launch_bounds__(128 * (1 + consumers), 1)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
         const __grid_constant__ CUtensorMap c, unsigned late) {
  extern __shared__ __align__(1024) unsigned char bytes[];
  Shared& s = *reinterpret_cast<Shared*>(bytes);
  for (int stage = 0; threadIdx.x == 0 && stage < stages; ++stage) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], %2;"
                 ::"r"(at(&s.full[stage])), "r"(at(&s.empty[stage])), "n"(consumers * cluster_blocks));
  }
  asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0);
  if (group == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == 0) produce(s, a, b);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    consume(s, c, group - 1, late);
  }
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <class T>
CUtensorMap map_of(const std::vector<T>& matrix, T*& device, cuuint64_t columns, cuuint32_t box_rows) {
  cudaMalloc(&device, matrix.size() * sizeof(T));
  cudaMemcpy(device, matrix.data(), matrix.size() * sizeof(T), cudaMemcpyHostToDevice);
  const bool is_input = sizeof(T) == 2;
  const cuuint64_t sizes[] = {columns, matrix.size() / columns}, stride = columns * sizeof(T);
  const cuuint32_t box[] = {64, box_rows}, steps[] = {1, 1};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, is_input ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, device,
                         sizes, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                         is_input ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
                         CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return map;
}

int main(int count, char** words) {
  // Small whole numbers, so that every sum is exact in any order.
  std::vector<int> a(M * K), b(N * K);
  unsigned state = 1;
  for (auto* matrix : {&a, &b}) {
    for (int& value : *matrix) value = int((state = state * 1664525 + 1013904223) >> 29) - 4;
  }
  std::vector<float> c(M * N, -1);
  half *device_a, *device_b;
  float* device_c;
  const CUtensorMap map_a = map_of(std::vector<half>(a.begin(), a.end()), device_a, K, tile_m),
                    map_b = map_of(std::vector<half>(b.begin(), b.end()), device_b, K, tile_n / cluster_blocks),
                    map_c = map_of(c, device_c, N, 64);
  cudaFuncSetAttribute(gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared));
  gemm<<<blocks, 128 * (1 + consumers), sizeof(Shared)>>>(map_a, map_b, map_c, count > 1 ? atoi(words[1]) : 0);
  const cudaError_t error = cudaMemcpy(c.data(), device_c, c.size() * sizeof(float), cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < M * N; ++i) {
    int sum = 0;
    for (int k = 0; k < K; ++k) sum += a[i / N * K + k] * b[i % N * K + k];
    wrong += c[i] != sum;
  }
  if (error || wrong) return printf("FAIL: %d wrong, %s\n", wrong, cudaGetErrorName(error)), 1;
  puts("PASS");
}
