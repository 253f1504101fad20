// A wave on a staggered grid: two velocity updates and a pressure update, each a short launch that works in place.
#include "../workloads/common.h"

__host__ __device__ void push(float* velocity, const float* pressure, int at, int step) {
  velocity[at] -= 0.5f * (pressure[at] - pressure[at - step]);
}

__host__ __device__ void squeeze(float* pressure, const float* u, const float* v, int at, int n) {
  pressure[at] -= 0.7f * (u[at + 1] - u[at] + v[at + n] - v[at]);
}

__global__ void accelerate(float* velocity, const float* pressure, int n, int step) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < n && y < n) push(velocity, pressure, y * n + x, step);
}

__global__ void compress(float* pressure, const float* u, const float* v, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n - 1 && y < n - 1) squeeze(pressure, u, v, y * n + x, n);
}

int main(int argc, char** argv) {
  const int n = start("wave2d", argc, argv) ? 1024 : 256;
  Rng rng;
  auto p = rng.floats(n * n), u = rng.floats(n * n), v = rng.floats(n * n);
  float *d_p = upload(p), *d_u = upload(u), *d_v = upload(v);
  const dim3 grid(n / 32, n / 8), block(32, 8);
  accelerate<<<grid, block>>>(d_u, d_p, n, 1);
  accelerate<<<grid, block>>>(d_v, d_p, n, n);
  compress<<<grid, block>>>(d_p, d_u, d_v, n);
  const auto out = download(d_p, n * n);
  for (int i = n; i < n * n; i++)
    if (i % n > 0) push(u.data(), p.data(), i, 1), push(v.data(), p.data(), i, n);
  long errors = 0;
  for (int i = 0; i < n * n; i++) {
    if (i % n < n - 1 && i / n < n - 1) squeeze(p.data(), u.data(), v.data(), i, n);
    errors += differs(out[i], p[i], 1e-5);
  }
  return finish(errors);
}
