// A 7 x 7 convolution from a shared tile with a halo, with its weights in constant memory.
#include "../workloads/common.h"

constexpr int R = 3, TILE = 16, SPAN = TILE + 2 * R;
__constant__ float weights[2 * R + 1][2 * R + 1];

__global__ void convolve(const float* in, float* out, int n) {
  __shared__ float tile[SPAN][SPAN];
  const int x0 = blockIdx.x * TILE - R, y0 = blockIdx.y * TILE - R;
  for (int i = threadIdx.y * TILE + threadIdx.x; i < SPAN * SPAN; i += TILE * TILE) {
    const int x = x0 + i % SPAN, y = y0 + i / SPAN;
    tile[i / SPAN][i % SPAN] = x >= 0 && x < n && y >= 0 && y < n ? in[y * n + x] : 0;
  }
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy <= 2 * R; dy++)
    for (int dx = 0; dx <= 2 * R; dx++) sum += weights[dy][dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
  out[(y0 + R + threadIdx.y) * n + x0 + R + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const int n = start("conv2d", argc, argv) ? 1024 : 256;
  Rng rng;
  auto in = rng.floats(n * n), w = rng.floats(49);
  CHECK(cudaMemcpyToSymbol(weights, w.data(), sizeof weights));
  float* d_out = device_zeros<float>(n * n);
  convolve<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(upload(in), d_out, n);
  auto out = download(d_out, n * n);
  long errors = 0;
  for (int i = 0; i < n * n; i += 13) {
    double sum = 0;
    for (int k = 0; k < 49; k++) {
      const int x = i % n + k % 7 - R, y = i / n + k / 7 - R;
      if (x >= 0 && x < n && y >= 0 && y < n) sum += w[k] * in[y * n + x];
    }
    errors += differs(out[i], sum, 1e-4);
  }
  return finish(errors);
}
