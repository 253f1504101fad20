// Each thread follows a list, which takes as long however the threads are grouped.
// finding: not low_occupancy
#include "slow.h"

__global__ void walk(const int* next, int* out) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < 100; step++) at = next[at];
  out[blockIdx.x * blockDim.x + threadIdx.x] = at;
}

int main(int argc, char** argv) {
  const int n = 1 << 18, threads = is_fixed(argc, argv) ? 32 : 256;
  const auto after = [](size_t i) { return int((i + 2048) % n); };
  walk<<<2048 / threads, threads>>>(filled<int>(n, after), filled<int>(2048, after));
  return finish();
}
