// A loop that is not unrolled indexes a thread's array, which then lives in local memory.
// finding: local_memory
#include "slow.h"

template <int unrolled>
__global__ void smooth(float* data, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float window[32];
#pragma unroll
  for (int k = 0; k < 32; k++) window[k] = data[i] + k;
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
#pragma unroll unrolled
    for (int k = 0; k < 32; k++) window[k] = window[k] * 0.5f + window[(k + 5) & 31];  // the cause
  }
  data[i] = window[0] + window[31];
}

int main(int argc, char** argv) {
  const int n = 264 * 256;
  (is_fixed(argc, argv) ? smooth<32> : smooth<4>)<<<n / 256, 256>>>(ones(n), 4);
  return finish();
}
