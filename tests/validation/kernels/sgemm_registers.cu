// A single-precision product as libraries write it: 128 x 128 tiles, 8 x 8 sums in each thread, and two stages.
#include "../workloads/common.h"

constexpr int TILE = 128, DEPTH = 8;

__global__ void __launch_bounds__(256) product(const float* __restrict__ a, const float* __restrict__ b, float* c, int n, int depth) {
  __shared__ __align__(16) float as[2][DEPTH][TILE + 4], bs[2][DEPTH][TILE];
  const int t = threadIdx.x, x = t % 16 * 4, y = t / 16 * 4;
  a += (blockIdx.y * TILE + t / 2) * depth + t % 2 * 4;
  b += t / 32 * n + blockIdx.x * TILE + t % 32 * 4;
  float sums[8][8] = {};
  float4 next_a = *(const float4*)a, next_b = *(const float4*)b;
  for (int k0 = 0, stage = 0; k0 < depth; k0 += DEPTH, stage ^= 1) {
    float* const column = &as[stage][t % 2 * 4][t / 2];
    column[0] = next_a.x, column[TILE + 4] = next_a.y, column[2 * (TILE + 4)] = next_a.z, column[3 * (TILE + 4)] = next_a.w;
    *(float4*)&bs[stage][t / 32][t % 32 * 4] = next_b;
    __syncthreads();
    if (k0 + DEPTH < depth) next_a = *(const float4*)(a + k0 + DEPTH), next_b = *(const float4*)(b + (k0 + DEPTH) * n);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) sums[i][j] += as[stage][k][i / 4 * 64 + y + i % 4] * bs[stage][k][j / 4 * 64 + x + j % 4];
  }
#pragma unroll
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j += 4)
      *(float4*)&c[(blockIdx.y * TILE + i / 4 * 64 + y + i % 4) * n + blockIdx.x * TILE + j * 16 + x] = {sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
}

int main(int argc, char** argv) {
  const int n = start("sgemm_registers", argc, argv) ? 1408 : 256, depth = 192;
  Rng rng;
  const auto a = rng.floats(n * depth), b = rng.floats(depth * n);
  float* d_c = device_zeros<float>(n * n);
  product<<<dim3(n / TILE, n / TILE), 256>>>(upload(a), upload(b), d_c, n, depth);
  const auto c = download(d_c, n * n);
  long errors = 0;
  for (int i = 0; i < n * n; i += 97) {
    double sum = 0;
    for (int k = 0; k < depth; k++) sum += a[i / n * depth + k] * b[k * n + i % n];
    errors += differs(c[i], sum, 1e-4);
  }
  return finish(errors);
}
