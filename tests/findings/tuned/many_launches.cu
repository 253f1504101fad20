// The host launches each small step; the cure loops inside the kernel.
// finding: launch_overhead
#include "slow.h"

__global__ void advance(float* data, int steps) {
  volatile float* own = data + blockIdx.x * blockDim.x + threadIdx.x;
  float x = *own;
  for (int step = 0; step < steps; step++) *own = x = x * 0.5f + 1;
}

int main(int argc, char** argv) {
  const int steps = is_fixed(argc, argv) ? 50 : 1;
  float* data = ones(8192);
  for (int done = 0; done < 50; done += steps) advance<<<32, 256>>>(data, steps);
  return finish();
}
