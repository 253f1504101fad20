// A long filter: each thread slides a window of samples through its registers, with the taps in shared memory.
#include "../workloads/common.h"

constexpr int TAPS = 128, EACH = 7, THREADS = 128;

__global__ void filter(const float* in, const float* taps, float* out) {
  __shared__ float samples[THREADS * EACH + TAPS], weights[TAPS];
  const int first = blockIdx.x * THREADS * EACH;
  for (int i = threadIdx.x; i < THREADS * EACH + TAPS; i += THREADS) samples[i] = in[first + i];
  weights[threadIdx.x] = taps[threadIdx.x];
  __syncthreads();
  float sums[EACH] = {};
#pragma unroll 16
  for (int tap = 0; tap < TAPS; tap++)
    for (int i = 0; i < EACH; i++) sums[i] += weights[tap] * samples[threadIdx.x * EACH + i + tap];
  for (int i = 0; i < EACH; i++) out[first + threadIdx.x * EACH + i] = sums[i];
}

int main(int argc, char** argv) {
  const int blocks = start("fir_filter", argc, argv) ? 2048 : 128, n = blocks * THREADS * EACH;
  Rng rng;
  const auto in = rng.floats(n + TAPS), taps = rng.floats(TAPS);
  float* d_out = device_zeros<float>(n);
  filter<<<blocks, THREADS>>>(upload(in), upload(taps), d_out);
  const auto out = download(d_out, n);
  long errors = 0;
  for (int i = 0; i < n; i += 53) {
    double sum = 0;
    for (int tap = 0; tap < TAPS; tap++) sum += taps[tap] * in[i + tap];
    errors += differs(out[i], sum, 1e-4);
  }
  return finish(errors);
}
