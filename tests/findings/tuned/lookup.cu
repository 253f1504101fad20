// Lanes index a table in constant memory differently; the cure keeps it in shared memory.
// finding: constant_conflicts
#include "slow.h"

__constant__ float table[256];

template <bool fixed>
__global__ void look_up(float* out) {
  __shared__ float copy[256];
  if (fixed) {
    copy[threadIdx.x] = threadIdx.x;
    __syncthreads();
  }
  float sum = 0;
  for (int k = 0; k < 32; k++) {
    const int at = (threadIdx.x + 7 * k + blockIdx.x) & 255;
    sum += fixed ? copy[at] : table[at];  // the cause
  }
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  (is_fixed(argc, argv) ? look_up<true> : look_up<false>)<<<132, 256>>>(ones(132 * 256));
  return finish();
}
