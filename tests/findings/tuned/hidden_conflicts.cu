// Two lanes share each bank, but the kernel waits for memory anyway.
// finding: not bank_conflicts
#include "slow.h"

template <int stride>
__global__ void stage(const float* in, float* out) {
  __shared__ float tile[512];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x * stride] = in[i];
  __syncthreads();
  out[i] = tile[(255 - threadIdx.x) * stride];
}

int main(int argc, char** argv) {
  const int n = 1 << 19;
  (is_fixed(argc, argv) ? stage<1> : stage<2>)<<<n / 256, 256>>>(ones(n), ones(n));
  return finish();
}
