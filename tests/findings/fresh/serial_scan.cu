// One thread makes the block's prefix sums; the cure doubles the distance in each step.
// finding: serial_section
#include "slow.h"

template <bool fixed>
__global__ void scan(float* data) {
  __shared__ float sums[256];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  sums[threadIdx.x] = data[i];
  __syncthreads();
  for (int step = 1; fixed && step < 256; step *= 2) {
    const float earlier = threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
    __syncthreads();
    sums[threadIdx.x] += earlier;
    __syncthreads();
  }
  if (!fixed && threadIdx.x == 0) {
    volatile float* own = sums;
    for (int k = 1; k < 256; k++) own[k] += own[k - 1];  // the cause
  }
  __syncthreads();
  data[i] = sums[threadIdx.x];
}

int main(int argc, char** argv) {
  const int blocks = 2112;
  (is_fixed(argc, argv) ? scan<true> : scan<false>)<<<blocks, 256>>>(ones(blocks * 256));
  return finish();
}
