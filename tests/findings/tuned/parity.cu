// Odd and even lanes take different loops; the cure chooses by warp.
// finding: divergence
#include "slow.h"

template <bool fixed>
__global__ void either(float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  if ((fixed ? i / 128 : i) % 2 == 0) {
    for (int k = 0; k < 100; k++) x = __sinf(x) + 0.5f;
  } else {
    for (int k = 0; k < 100; k++) x = __expf(-x) * 1.5f;
  }
  data[i] = x;
}

int main(int argc, char** argv) {
  const int n = 132 * 1024;
  (is_fixed(argc, argv) ? either<true> : either<false>)<<<n / 256, 256>>>(ones(n));
  return finish();
}
