// Threads read through shuffled indices; the cure sorts them.
// finding: uncoalesced
#include "slow.h"

__global__ void gather(const float* table, const int* index, float* out, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const int at = index[i];
    sum += table[at];  // the cause
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const int n = 1 << 20;
  const bool fixed = is_fixed(argc, argv);
  const int* index = filled<int>(n, [&](size_t i) { return int(fixed ? i : (i * i * 40502 + i * 2654435761u) % n); });
  gather<<<512, 256>>>(ones(n), index, ones(n), n);
  return finish();
}
