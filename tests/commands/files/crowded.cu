// One warp keeps 64 values at once, and reads each of its 64 lines twice. Prints its registers and local bytes, and
// (1 + 2^-12)^2 - 1, which keeps its last term only if the product is not rounded.
#include <cstdio>

__device__ float data[64 * 32];
__managed__ float factor = 1.000244140625f;

__global__ void churn(float* values, int rounds) {
  float v[64] = {}, sum = 0;
#pragma unroll 1
  for (int i = 0; i < rounds; ++i) {
#pragma unroll
    for (int j = 0; j < 64; ++j) v[j] = v[j] * v[(j + 7) % 64] + values[j * 32 + (threadIdx.x + i) % 32];
  }
#pragma unroll
  for (int j = 0; j < 64; ++j) sum += v[j];
  values[threadIdx.x] = sum;
}

__global__ void square() { asm("mul.f32 %0, %0, %0; add.f32 %0, %0, 0fBF800000;" : "+f"(factor)); }

int main() {
  float* values;
  cudaFuncAttributes attributes;
  cudaGetSymbolAddress(reinterpret_cast<void**>(&values), data);
  churn<<<1, 32>>>(values, 2);
  square<<<1, 1>>>();
  if (cudaDeviceSynchronize() || cudaFuncGetAttributes(&attributes, churn)) return 1;
  printf("%d %zu %a\n", attributes.numRegs, attributes.localSizeBytes, factor);
}
