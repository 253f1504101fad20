// Each tile is copied only when it is needed; the cure keeps four stages under way.
// finding: starved_pipeline
#include <cuda_pipeline.h>

#include "slow.h"

template <int stages>
__global__ void tiles(const float* in, float* out, int count) {
  __shared__ float stage[stages][1024];
  const float* own = in + blockIdx.x * count * 1024 + threadIdx.x;
  float sum = 0;
  for (int tile = 1 - stages; tile < count; tile++) {
    const int next = tile + stages - 1;
    if (next < count) __pipeline_memcpy_async(&stage[next % stages][threadIdx.x], own + next * 1024, 4);
    __pipeline_commit();
    if (tile < 0) continue;
    __pipeline_wait_prior(stages - 1);  // the cause
    __syncthreads();
    sum += stage[tile % stages][1023 - threadIdx.x];
    __syncthreads();
  }
  out[blockIdx.x * 1024 + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const int blocks = 32, count = 48;
  (is_fixed(argc, argv) ? tiles<4> : tiles<1>)<<<blocks, 1024>>>(ones(blocks * count * 1024), ones(blocks * 1024), count);
  return finish();
}
