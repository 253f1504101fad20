// A warp-specialized matrix product. One warp fills a ring of stages by TMA, and two warpgroups multiply by wgmma.
// The operands are stored tile by tile, as the tensor cores read them, so that one bulk copy brings a tile.
#include <cstdint>

constexpr int tile_bytes = 128 * 64 * 2;

__device__ void await(uint32_t barrier, int phase) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               ::"r"(barrier), "r"(phase) : "memory");
}

__device__ void fetch(uint32_t to, const char* from, uint32_t barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(to), "l"(from), "n"(tile_bytes), "r"(barrier) : "memory");
}

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define SUMS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)

__device__ void multiply(float (&d)[64], uint32_t a, uint32_t b) {
  constexpr uint64_t swizzled = 64ull << 32 | 1ull << 62;
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
               "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21,"
               "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42,"
               "%43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
               "}, %64, %65, 1, 1, 1, 0, 0;"
               : SUMS : "l"(a >> 4 | swizzled), "l"(b >> 4 | swizzled));
}

extern "C" __global__ void __launch_bounds__(288) product(const char* a, const char* b, float* c, int steps, int stages) {
  extern __shared__ __align__(1024) char ring[];
  const uint32_t tiles = __cvta_generic_to_shared(ring), full = tiles + 2 * stages * tile_bytes, empty = full + 8 * stages;
  for (int stage = 0; threadIdx.x == 0 && stage < stages; ++stage)
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 2;" ::"r"(full + 8 * stage), "r"(empty + 8 * stage));
  __syncthreads();

  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0);
  if (group == 2) {
    for (int step = 0; threadIdx.x == 256 && step < steps; ++step) {
      const int stage = step % stages;
      await(empty + 8 * stage, step / stages % 2 ^ 1);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full + 8 * stage), "n"(2 * tile_bytes));
      fetch(tiles + 2 * stage * tile_bytes, a + (blockIdx.y * steps + step) * tile_bytes, full + 8 * stage);
      fetch(tiles + (2 * stage + 1) * tile_bytes, b + (blockIdx.x * steps + step) * tile_bytes, full + 8 * stage);
    }
    return;
  }

  float d[64] = {};
  for (int step = 0; step < steps; ++step) {
    const int stage = step % stages;
    const uint32_t tile = tiles + 2 * stage * tile_bytes;
    await(full + 8 * stage, step / stages % 2);
    asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
#pragma unroll
    for (int depth = 0; depth < 128; depth += 32) multiply(d, tile + group * tile_bytes / 2 + depth, tile + tile_bytes + depth);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    if (threadIdx.x % 128 == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty + 8 * stage) : "memory");
  }
  float* sums = c + (blockIdx.y * gridDim.x + blockIdx.x) * 128 * 128;
#pragma unroll
  for (int index = 0; index < 64; ++index) sums[256 * index + threadIdx.x] = d[index];
}
