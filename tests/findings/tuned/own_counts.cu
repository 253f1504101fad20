// Each thread counts into an array that its data index; the cure keeps the counts in shared memory.
// finding: local_memory
#include "slow.h"

template <bool fixed>
__global__ void count(const unsigned* seeds, unsigned* out) {
  __shared__ unsigned shared[32][128];
  unsigned own[32];
  const auto bin = [&](int k) -> unsigned& { return fixed ? shared[k][threadIdx.x] : own[k]; };
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 32; k++) bin(k) = 0;
  unsigned state = seeds[i];
  for (int k = 0; k < 24; k++) {
    state = state * 1664525 + 1013904223;
    bin(state >> 27) += 1;  // the cause
  }
  out[i] = bin(state & 31);
}

int main(int argc, char** argv) {
  const int n = 264 * 128;
  const auto number = [](size_t i) { return unsigned(i * 2654435761u); };
  (is_fixed(argc, argv) ? count<true> : count<false>)<<<n / 128, 128>>>(filled<unsigned>(n, number), filled<unsigned>(n, number));
  return finish();
}
