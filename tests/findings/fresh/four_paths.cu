// Neighbouring threads take four different paths; the cure chooses the path by warp.
// finding: divergence
#include "slow.h"

template <int path>
__device__ __noinline__ float polynomial(float x) {
  for (int k = 0; k < 150; k++) x = x * x + 0.01f * (path + 1);  // the cause
  return x;
}

__global__ void choose(float* data, int shift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, path = i >> shift & 3;
  const float x = data[i];
  data[i] = path == 0 ? polynomial<0>(x) : path == 1 ? polynomial<1>(x) : path == 2 ? polynomial<2>(x) : polynomial<3>(x);
}

int main(int argc, char** argv) {
  const int n = 132 * 2048;
  choose<<<n / 256, 256>>>(ones(n), is_fixed(argc, argv) ? 5 : 0);
  return finish();
}
