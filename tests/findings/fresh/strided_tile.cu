// Each thread keeps 16 neighbouring words of shared memory; the cure interleaves them.
// finding: bank_conflicts
#include "slow.h"

template <bool fixed>
__global__ void tally(const int* in, int* out) {
  __shared__ int counts[16 * 128];
  const auto own = [&](int bin) -> int& { return counts[fixed ? bin * 128 + threadIdx.x : threadIdx.x * 16 + bin]; };
  for (int k = 0; k < 16; k++) counts[k * 128 + threadIdx.x] = 0;
  __syncthreads();
  const int seed = in[blockIdx.x];
  for (int k = 0; k < 48; k++) own((seed + k * k) & 15) += k;  // the cause
  __syncthreads();
  out[blockIdx.x * 128 + threadIdx.x] = counts[threadIdx.x];
}

int main(int argc, char** argv) {
  const int blocks = 528;
  const auto number = [](size_t i) { return int(i); };
  (is_fixed(argc, argv) ? tally<true> : tally<false>)<<<blocks, 128>>>(filled<int>(blocks, number), filled<int>(blocks * 128, number));
  return finish();
}
