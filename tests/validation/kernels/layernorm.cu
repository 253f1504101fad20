// A block for each row of half-precision values, read 16 bytes at a time and kept in registers.
#include "../workloads/common.h"

#include <cuda_fp16.h>

constexpr int THREADS = 256, COLUMNS = THREADS * 8;

__device__ float block_sum(float value, float* partial) {
  for (int d = 16; d > 0; d /= 2) value += __shfl_xor_sync(~0u, value, d);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = 0;
  for (int w = 0; w < THREADS / 32; w++) value += partial[w];
  return value;
}

__global__ void normalize(const uint4* in, const float4* gain, uint4* out) {
  __shared__ float partial[2][THREADS / 32];
  uint4 packed = in[blockIdx.x * THREADS + threadIdx.x];
  half* values = reinterpret_cast<half*>(&packed);
  float x[8], sum = 0, squares = 0;
  for (int i = 0; i < 8; i++) sum += x[i] = values[i];
  const float mean = block_sum(sum, partial[0]) / COLUMNS;
  for (int i = 0; i < 8; i++) squares += (x[i] - mean) * (x[i] - mean);
  const float scale = rsqrtf(block_sum(squares, partial[1]) / COLUMNS);
  const float4 g[2] = {gain[2 * threadIdx.x], gain[2 * threadIdx.x + 1]};
  for (int i = 0; i < 8; i++) values[i] = (x[i] - mean) * scale * reinterpret_cast<const float*>(g)[i];
  out[blockIdx.x * THREADS + threadIdx.x] = packed;
}

int main(int argc, char** argv) {
  const int rows = start("layernorm", argc, argv) ? 4096 : 256;
  Rng rng;
  auto x = rng.floats(rows * COLUMNS), gain = rng.floats(COLUMNS);
  half* d_out = device_zeros<half>(x.size());
  normalize<<<rows, THREADS>>>((uint4*)upload(std::vector<half>(x.begin(), x.end())), (float4*)upload(gain), (uint4*)d_out);
  auto out = download(d_out, x.size());
  long errors = 0;
  for (int row = 0; row < rows; row += 17) {
    const float* v = &x[row * COLUMNS];
    double mean = 0, variance = 0;
    for (int i = 0; i < COLUMNS; i++) mean += v[i] / COLUMNS;
    for (int i = 0; i < COLUMNS; i++) variance += (v[i] - mean) * (v[i] - mean) / COLUMNS;
    for (int i = 0; i < COLUMNS; i++) errors += differs(float(out[row * COLUMNS + i]), (v[i] - mean) / std::sqrt(variance) * gain[i], 5e-3);
  }
  return finish(errors);
}
