// A few blocks more than fit make a second wave on an idle chip; the cure gives one wave all the work.
// finding: tail
#include "slow.h"

__global__ void __launch_bounds__(1024) refine(float* data, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  for (int step = 0; step < steps; step++) x = x * x + 0.25f;
  data[i] = x;
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  cudaFuncSetAttribute(refine, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
  refine<<<fixed ? 132 : 136, 1024, 200 << 10>>>(ones(136 * 1024), fixed ? 1030 : 1000);
  return finish();
}
