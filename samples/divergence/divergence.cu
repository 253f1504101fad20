// Iterates one map on the even elements and another on the odd ones.

__device__ void iterate(float* values, int i, int rounds) {
  float value = values[i];
  if (i % 2 == 0) {
    for (int round = 0; round < rounds; ++round) value = 3.2f * value * (1 - value);
  } else {
    for (int round = 0; round < rounds; ++round) value = 0.25f - value * value;
  }
  values[i] = value;
}

// Before: every warp has both kinds, and runs both loops with half of its lanes.
__global__ void interleaved(float* values, int rounds) {
  iterate(values, blockIdx.x * blockDim.x + threadIdx.x, rounds);
}

// After: one warp takes the even elements of 64, and the next warp the odd ones.
__global__ void grouped(float* values, int rounds) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  iterate(values, thread / 64 * 64 + thread % 32 * 2 + thread / 32 % 2, rounds);
}
