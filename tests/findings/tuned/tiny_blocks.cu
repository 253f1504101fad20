// Each block is one warp.
// finding: low_occupancy
#include "slow.h"

__global__ void twice(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

int main(int argc, char** argv) {
  const int n = 1 << 19, threads = is_fixed(argc, argv) ? 256 : 32;
  twice<<<n / threads, threads>>>(ones(n));
  return finish();
}
