// The first lane of each warp sums its row alone; the cure shares the row among the lanes.
// finding: divergence
#include "slow.h"

template <bool fixed>
__global__ void row_sums(const float* in, float* out, int columns) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  if (fixed || lane == 0) {
    for (int k = lane; k < columns; k += fixed ? 32 : 1) sum += in[row * columns + k];  // the cause
  }
  for (int step = 16; fixed && step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (lane == 0) out[row] = sum;
}

int main(int argc, char** argv) {
  const int rows = 4224, columns = 256;
  (is_fixed(argc, argv) ? row_sums<true> : row_sums<false>)<<<rows / 8, 256>>>(ones(rows * columns), ones(rows), columns);
  return finish();
}
