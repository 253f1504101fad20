// y = A^T (A x) with a thread for each row, then for each column. Few blocks, long loops, sums in global memory.
#include "../workloads/common.h"

__global__ void by_rows(const float* a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
}

__global__ void by_columns(const float* a, const float* x, float* y, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < n)
    for (int i = 0; i < n; i++) y[j] += a[i * n + j] * x[i];
}

int main(int argc, char** argv) {
  const int n = start("power_iteration", argc, argv) ? 1024 : 256;
  Rng rng;
  const auto a = rng.floats(n * n), x = rng.floats(n);
  float *d_a = upload(a), *d_y = device_zeros<float>(n), *d_z = device_zeros<float>(n);
  by_rows<<<n / 256, 256>>>(d_a, upload(x), d_y, n);
  by_columns<<<n / 256, 256>>>(d_a, d_y, d_z, n);
  const auto out = download(d_z, n);
  std::vector<double> y(n), z(n);
  for (int i = 0; i < n * n; i++) y[i / n] += a[i] * x[i % n];
  for (int i = 0; i < n * n; i++) z[i % n] += a[i] * y[i / n];
  long errors = 0;
  for (int i = 0; i < n; i++) errors += differs(out[i], z[i], 1e-2);
  return finish(errors);
}
