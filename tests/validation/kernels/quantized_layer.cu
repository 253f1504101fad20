// A layer of a network with 8-bit weights: a warp for each row, 128-bit loads, dp4a, and a sum by shuffles.
#include "../workloads/common.h"

constexpr int BATCH = 4;

__global__ void layer(const int4* __restrict__ weights, const int4* __restrict__ inputs, int* out, int length) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  int sums[BATCH] = {};
  for (int i = threadIdx.x; i < length; i += 32) {
    const int4 w = weights[row * length + i];
    for (int b = 0; b < BATCH; b++) {
      const int4 x = inputs[b * length + i];
      sums[b] = __dp4a(w.x, x.x, __dp4a(w.y, x.y, __dp4a(w.z, x.z, __dp4a(w.w, x.w, sums[b]))));
    }
  }
  for (int b = 0; b < BATCH; b++) {
    for (int step = 16; step > 0; step /= 2) sums[b] += __shfl_down_sync(~0u, sums[b], step);
    if (threadIdx.x == 0) out[row * BATCH + b] = max(sums[b], 0);
  }
}

int main(int argc, char** argv) {
  const int rows = start("quantized_layer", argc, argv) ? 11008 : 512, columns = 4096;
  Rng rng;
  const auto weights = rng.words(rows * columns / 4), inputs = rng.words(BATCH * columns / 4);
  int* d_out = device_zeros<int>(rows * BATCH);
  layer<<<rows / 4, dim3(32, 4)>>>((int4*)upload(weights), (int4*)upload(inputs), d_out, columns / 16);
  const auto out = download(d_out, rows * BATCH);
  const auto *w = (const int8_t*)weights.data(), *x = (const int8_t*)inputs.data();
  long errors = 0;
  for (int i = 0; i < rows * BATCH; i += 13) {
    int sum = 0;
    for (int k = 0; k < columns; k++) sum += w[i / BATCH * columns + k] * x[i % BATCH * columns + k];
    errors += out[i] != (sum > 0 ? sum : 0);
  }
  return finish(errors);
}
