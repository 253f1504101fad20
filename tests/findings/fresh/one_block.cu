// One block filters a whole signal; the cure gives each sample a thread.
// finding: low_occupancy
#include "slow.h"

__global__ void filter(const float* in, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = 0.25f * in[i] + 0.5f * in[i + 1] + 0.25f * in[i + 2];
}

int main(int argc, char** argv) {
  const int n = 1 << 15;
  float *in = ones(n + 2), *out = ones(n);
  for (int i = 0; i < 2; i++) filter<<<is_fixed(argc, argv) ? n / 512 : 1, 512>>>(in, out, n);
  return finish();
}
