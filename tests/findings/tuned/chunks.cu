// Each thread copies a chunk of its own; the cure strides through the array.
// finding: uncoalesced
#include "slow.h"

template <bool fixed>
__global__ void copy(const float* in, float* out, int each) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int k = 0; k < each; k++) {
    const int at = fixed ? k * threads + thread : thread * each + k;
    out[at] = in[at] + 1;  // the cause
  }
}

int main(int argc, char** argv) {
  const int threads = 264 * 256, each = 8;
  (is_fixed(argc, argv) ? copy<true> : copy<false>)<<<threads / 256, 256>>>(ones(threads * each), ones(threads * each), each);
  return finish();
}
