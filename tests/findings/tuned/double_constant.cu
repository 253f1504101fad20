// Constants without an f make a float loop convert to double and back.
// finding: pipe_bound
#include "slow.h"

template <class Constant>
__global__ void damp(float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  for (int step = 0; step < 64; step++) {
    x = x * Constant(0.9) + Constant(0.1);  // the cause
  }
  data[i] = x;
}

int main(int argc, char** argv) {
  const int n = 132 * 1024;
  (is_fixed(argc, argv) ? damp<float> : damp<double>)<<<n / 256, 256>>>(ones(n));
  return finish();
}
