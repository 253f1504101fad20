// Sixteen blocks go through a large array.
// finding: low_occupancy
#include "slow.h"

__global__ void axpy(const float* x, float* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += 2 * x[i];
}

int main(int argc, char** argv) {
  const int n = 1 << 18;
  axpy<<<is_fixed(argc, argv) ? 1024 : 16, 256>>>(ones(n), ones(n), n);
  return finish();
}
