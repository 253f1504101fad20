// All threads count into 16 bins of global memory; the cure counts in shared memory first.
// finding: atomic_contention
#include "slow.h"

template <bool fixed>
__global__ void count(const int* values, int* bins) {
  __shared__ int own[16];
  const int bin = values[blockIdx.x * blockDim.x + threadIdx.x];
  if (!fixed) {
    atomicAdd(&bins[bin], 1);  // the cause
    return;
  }
  if (threadIdx.x < 16) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&own[bin], 1);
  __syncthreads();
  if (threadIdx.x < 16) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int main(int argc, char** argv) {
  const int n = 1 << 17;
  const int* values = filled<int>(n, [](size_t i) { return int(unsigned(i * 2654435761u) >> 28); });
  (is_fixed(argc, argv) ? count<true> : count<false>)<<<n / 512, 512>>>(values, filled<int>(16, [](size_t) { return 0; }));
  return finish();
}
