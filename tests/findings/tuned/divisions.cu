// A loop divides in double precision; the cure takes the fast division of floats.
// finding: pipe_bound
#include "slow.h"

template <class Real>
__global__ void roots(float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Real a = data[i] + i;
  Real x = a;
  for (int step = 0; step < 24; step++) {
    x = (x + (sizeof x == 4 ? __fdividef(a, x) : a / x)) / 2;  // the cause
  }
  data[i] = x;
}

int main(int argc, char** argv) {
  const int n = 132 * 1024;
  (is_fixed(argc, argv) ? roots<float> : roots<double>)<<<n / 256, 256>>>(ones(n));
  return finish();
}
