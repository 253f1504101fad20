// A block's work grows with its number, and all blocks run at once; the cure gives each the mean.
// finding: tail
#include "slow.h"

__global__ void pairs(float* data, bool even) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, steps = even ? 1450 : blockIdx.x * blockIdx.x / 4;
  float x = data[i];
  for (int step = 0; step < steps; step++) x = __sinf(x) + 0.25f;
  data[i] = x;
}

int main(int argc, char** argv) {
  pairs<<<132, 128>>>(ones(132 * 128), is_fixed(argc, argv));
  return finish();
}
