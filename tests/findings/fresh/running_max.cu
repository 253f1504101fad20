// Every thread tries to raise one word, and gets its old value back; the cure lets one lane of each warp try.
// finding: atomic_contention
#include "slow.h"

template <bool fixed>
__global__ void largest(const int* values, int* best, int* before) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = values[i], old = 0;
  if (fixed) value = __reduce_max_sync(~0u, value);
  if (!fixed || threadIdx.x % 32 == 0) old = atomicCAS(best, value - 1, value);  // the cause
  before[i] = fixed ? __shfl_sync(~0u, old, 0) : old;
}

int main(int argc, char** argv) {
  const int n = 1 << 15;
  const auto number = [](size_t i) { return int(i * 7 % 1000); };
  int *values = filled<int>(n, number), *best = filled<int>(1, number), *before = filled<int>(n, number);
  for (int i = 0; i < 3; i++) (is_fixed(argc, argv) ? largest<true> : largest<false>)<<<n / 256, 256>>>(values, best, before);
  return finish();
}
