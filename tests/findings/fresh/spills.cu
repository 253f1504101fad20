// A launch bound leaves too few registers for a thread's sums; the cure lifts it.
// finding: local_memory
#include "slow.h"

template <int blocks_on_sm>
__global__ void __launch_bounds__(256, blocks_on_sm) moments(float* data, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sums[56];
#pragma unroll
  for (int k = 0; k < 56; k++) sums[k] = data[i] + k;
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int k = 0; k < 56; k++) sums[k] = sums[k] * 0.5f + sums[(k + 9) % 56];
  }
  float total = 0;
#pragma unroll
  for (int k = 0; k < 56; k++) total += sums[k];
  data[i] = total;
}

int main(int argc, char** argv) {
  const int n = 264 * 256;
  (is_fixed(argc, argv) ? moments<2> : moments<8>)<<<n / 256, 256>>>(ones(n), 6);
  return finish();
}
