// Few warps fit, but their independent sums keep the pipes full.
// finding: not low_occupancy
#include "slow.h"

__global__ void powers(float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x[8];
  for (int k = 0; k < 8; k++) x[k] = data[i] + k;
  for (int step = 0; step < 128; step++) {
    for (int k = 0; k < 8; k++) x[k] = x[k] * x[k] + 0.25f;
  }
  data[i] = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
}

int main(int argc, char** argv) {
  const int blocks = 528;
  cudaFuncSetAttribute(powers, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10);
  powers<<<blocks, 256, is_fixed(argc, argv) ? 0 : 100 << 10>>>(ones(blocks * 256));
  return finish();
}
