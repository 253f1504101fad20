// A block asks for far more shared memory than it uses, so few fit.
// finding: low_occupancy
#include "slow.h"

__global__ void reverse(const float* in, float* out) {
  extern __shared__ float stage[];
  stage[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = stage[blockDim.x - 1 - threadIdx.x];
}

int main(int argc, char** argv) {
  const int n = 1 << 20;
  cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10);
  reverse<<<n / 256, 256, is_fixed(argc, argv) ? 1024 : 100 << 10>>>(ones(n), ones(n));
  return finish();
}
