// A hash divides by a size that the compiler does not know; the cure masks.
// finding: pipe_bound
#include "slow.h"

template <bool fixed>
__global__ void hash(unsigned* out, unsigned size) {
  unsigned h = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 32; k++) {
    h = h * 31 + k;
    h = fixed ? h & (size + k) : h % (size + k);  // the cause
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = h;
}

int main(int argc, char** argv) {
  const int n = 132 * 1024;
  (is_fixed(argc, argv) ? hash<true> : hash<false>)<<<n / 256, 256>>>(filled<unsigned>(n, [](size_t) { return 0; }), 1023);
  return finish();
}
