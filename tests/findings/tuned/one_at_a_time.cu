// A loop waits for each load before it starts the next; the cure unrolls it.
// finding: latency_bound
#include "slow.h"

template <int unrolled>
__global__ void column_sums(const float* in, float* out, int rows, int columns) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll unrolled
  for (int row = 0; row < rows; row++) sum += in[row % 8 * columns + i + row / 8 * 32];  // the cause
  out[i] = sum;
}

int main(int argc, char** argv) {
  const int columns = 132 * 768;
  (is_fixed(argc, argv) ? column_sums<8> : column_sums<1>)<<<columns / 256, 256>>>(ones(9 * columns), ones(columns), 8, columns);
  return finish();
}
