// One thread of the grid adds up all partial sums in global memory; the cure uses a warp.
// finding: serial_section
#include "slow.h"

template <bool fixed>
__global__ void finish_sum(const float* partial, float* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i + 1] *= 2;
  if (i >= (fixed ? 32 : 1)) return;
  float sum = 0;
  for (int k = i; k < count; k += fixed ? 32 : 1) sum += partial[k];  // the cause
  for (int step = 16; fixed && step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (i == 0) data[0] = sum;
}

int main(int argc, char** argv) {
  const int n = 1 << 17;
  (is_fixed(argc, argv) ? finish_sum<true> : finish_sum<false>)<<<n / 256, 256>>>(ones(2048), ones(n + 1), 2048);
  return finish();
}
