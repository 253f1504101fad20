// nvcc: -arch=compute_90a -code=sm_90a,compute_90a
// One product C = A B^T of half-precision matrices five ways, from naive to wgmma.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "../workloads/common.h"

__global__ void naive(const half* a, const half* b, float* c, int n) {
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += float(a[row * n + k]) * float(b[column * n + k]);
  c[row * n + column] = sum;
}

__global__ void tiled(const half* a, const half* b, float* c, int n) {
  __shared__ float as[16][16], bs[16][17];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += 16) {
    as[y][x] = a[(blockIdx.y * 16 + y) * n + k0 + x];
    bs[x][y] = b[(blockIdx.x * 16 + y) * n + k0 + x];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += as[y][k] * bs[k][x];
    __syncthreads();
  }
  c[(blockIdx.y * 16 + y) * n + blockIdx.x * 16 + x] = sum;
}

// Each thread keeps 4 x 4 sums of a 64 x 64 tile in registers.
__global__ void blocked(const half* a, const half* b, float* c, int n) {
  __shared__ __align__(16) float as[16][68], bs[16][68];
  const int x = threadIdx.x, y = threadIdx.y;
  float sums[4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 16) {
    for (int i = 0; i < 4; i++) {
      as[x][y + 16 * i] = a[(blockIdx.y * 64 + y + 16 * i) * n + k0 + x];
      bs[x][y + 16 * i] = b[(blockIdx.x * 64 + y + 16 * i) * n + k0 + x];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] += as[k][4 * y + i] * bs[k][4 * x + j];
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[(blockIdx.y * 64 + 4 * y + i) * n + blockIdx.x * 64 + 4 * x + j] = sums[i][j];
}

// Each warp takes 16 x 16 of C, straight from global memory.
__global__ void with_wmma(const half* a, const half* b, float* c, int n) {
  using namespace nvcuda::wmma;
  const int row = (blockIdx.y * 4 + threadIdx.y) * 16, column = blockIdx.x * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + column * n + k, n);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * n + column, sums, n, mem_row_major);
}

// A 64 x 64 operand lies in shared memory as 8 x 8 core matrices of 128 bytes, which run along K first.
__device__ void start_copy(half* tile, const half* from, int n) {
  for (int i = threadIdx.x; i < 512; i += 128) __pipeline_memcpy_async(tile + i * 8, from + (i / 64 * 8 + i % 8) * n + i / 8 % 8 * 8, 16);
}

__device__ uint64_t descriptor(const half* tile) {
  return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | uint64_t(128 >> 4) << 16 | uint64_t(1024 >> 4) << 32;
}

#define EIGHT(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS(d) EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24)

__global__ void with_wgmma(const half* a, const half* b, float* c, int n) {
  __shared__ __align__(128) half as[2][64 * 64], bs[2][64 * 64];
  a += blockIdx.y * 64 * n;
  b += blockIdx.x * 64 * n;
  float d[32] = {};
  start_copy(as[0], a, n);
  start_copy(bs[0], b, n);
  __pipeline_commit();
  for (int k0 = 0, stage = 0; k0 < n; k0 += 64, stage ^= 1) {
    if (k0 + 64 < n) {
      start_copy(as[stage ^ 1], a + k0 + 64, n);
      start_copy(bs[stage ^ 1], b + k0 + 64, n);
    }
    __pipeline_commit();
    __pipeline_wait_prior(1);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    asm volatile("wgmma.fence.sync.aligned;" : SUMS(d)::"memory");
#pragma unroll
    for (int k = 0; k < 4; k++)
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, "
          "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
          "%32, %33, 1, 1, 1, 0, 0;"
          : SUMS(d)
          : "l"(descriptor(as[stage] + k * 128)), "l"(descriptor(bs[stage] + k * 128)));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory");
    __syncthreads();
  }
  const int t = threadIdx.x;
  c += blockIdx.y * 64 * n + blockIdx.x * 64;
#pragma unroll
  for (int i = 0; i < 32; i++) c[(t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8) * n + i / 4 * 8 + t % 4 * 2 + i % 2] = d[i];
}

int main(int argc, char** argv) {
  const int n = start("matmul_five_ways", argc, argv) ? 448 : 128;
  Rng rng;
  std::vector<float> a(n * n), b(n * n);
  for (int i = 0; i < n * n; i++) a[i] = float(rng.below(9)) - 4, b[i] = float(rng.below(9)) - 4;
  const half *d_a = upload(std::vector<half>(a.begin(), a.end())), *d_b = upload(std::vector<half>(b.begin(), b.end()));
  float* d_c = device_zeros<float>(5 * n * n);
  naive<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(d_a, d_b, d_c, n);
  tiled<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(d_a, d_b, d_c + n * n, n);
  blocked<<<dim3(n / 64, n / 64), dim3(16, 16)>>>(d_a, d_b, d_c + 2 * n * n, n);
  with_wmma<<<dim3(n / 16, n / 64), dim3(32, 4)>>>(d_a, d_b, d_c + 3 * n * n, n);
  with_wgmma<<<dim3(n / 64, n / 64), 128>>>(d_a, d_b, d_c + 4 * n * n, n);
  auto c = download(d_c, 5 * n * n);
  long errors = 0;
  for (int i = 0; i < n * n; i += 7) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[i / n * n + k] * b[i % n * n + k];
    for (int way = 0; way < 5; way++) errors += c[way * n * n + i] != sum;
  }
  return finish(errors);
}
