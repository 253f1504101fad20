// Five kernels that are each slow in a different way.

// Neighbouring threads read neighbouring words, so DRAM sets the pace.
__global__ void stream(const float4* x, float4* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 a = x[i];
  y[i] = make_float4(2 * a.x, 2 * a.y, 2 * a.z, 2 * a.w);
}

// Each thread follows its own chain through a table, and uses 4 bytes of every 32-byte sector that it fetches.
__global__ void scatter(const int* next, int* out, int hops) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int at = i;
  for (int hop = 0; hop < hops; ++hop) {
    at = next[at];
  }
  out[i] = at;
}

// A column of a 32x32 tile lies in one bank of shared memory, so reading it takes 32 passes.
__global__ void conflict(float* out, int rounds) {
  __shared__ float tile[32][32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int row = warp; row < 32; row += blockDim.x / 32) {
    tile[row][lane] = row + lane;
  }
  __syncthreads();
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
    sum += tile[lane][(warp + round) % 32];
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Counts Collatz steps. The count jumps about from one number to the next, so a warp waits for its slowest lane.
__global__ void diverge(int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned value = i % 512 + 1;
  int steps = 0;
  while (value != 1) {
    value = value % 2 ? 3 * value + 1 : value / 2;
    ++steps;
  }
  out[i] = steps;
}

// One block in 29 has up to 20 times the work, and the chip stands nearly empty while those finish.
__global__ void tail(float* out, int rounds) {
  if (blockIdx.x % 29 == 0) rounds *= 11 + blockIdx.x / 29;
  float value = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    value = value * 0.999f + 1;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}
