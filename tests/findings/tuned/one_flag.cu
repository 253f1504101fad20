// Every warp polls one flag in each step; the cure gives each a copy.
// finding: hot_partition
#include "slow.h"

template <bool fixed>
__global__ void search(float* data, volatile int* changed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  for (int step = 0; step < 8; step++) {
    x = x * 0.5f + changed[fixed ? i / 32 * 32 : 0];  // the cause
  }
  data[i] = x;
}

int main(int argc, char** argv) {
  const int n = 132 * 2048;
  (is_fixed(argc, argv) ? search<true> : search<false>)<<<n / 256, 256>>>(ones(n), filled<int>(n, [](size_t) { return 0; }));
  return finish();
}
