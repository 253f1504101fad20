// A few blocks have most of the work; the cure shares it out.
// finding: tail
#include "slow.h"

__global__ void relax(const int* steps, float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  for (int step = 0; step < steps[blockIdx.x]; step++) x = x * x + 0.25f;
  data[i] = x;
}

int main(int argc, char** argv) {
  const int blocks = 528;
  const bool fixed = is_fixed(argc, argv);
  relax<<<blocks, 256>>>(filled<int>(blocks, [&](size_t i) { return fixed ? 230 : i % 132 == 0 ? 4160 : 200; }), ones(blocks * 256));
  return finish();
}
