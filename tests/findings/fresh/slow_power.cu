// A square is taken with powf; the cure multiplies.
// finding: pipe_bound
#include "slow.h"

template <bool fixed>
__global__ void distances(const float* points, float* out, float exponent) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = points[i];
  float sum = 0;
  for (int k = 0; k < 12; k++) {
    const float apart = x + k;
    sum += fixed ? apart * apart : powf(apart, exponent);  // the cause
  }
  out[i] = sum;
}

int main(int argc, char** argv) {
  const int n = 132 * 1024;
  (is_fixed(argc, argv) ? distances<true> : distances<false>)<<<n / 256, 256>>>(ones(n), ones(n), 2);
  return finish();
}
