// A thread for each element of A x, then of its transpose times x, each summing straight into global memory.
#include "../workloads/common.h"

__global__ void by_rows(const float* a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
}

__global__ void by_columns(const float* a, const float* x, float* y, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < n; i++) y[j] += a[i * n + j] * x[i];
}

int main(int argc, char** argv) {
  const int n = start("matvec", argc, argv) ? 2048 : 512;
  Rng rng;
  auto a = rng.floats(n * n), x = rng.floats(n);
  float *d_a = upload(a), *d_x = upload(x), *d_y = device_zeros<float>(2 * n);
  by_rows<<<n / 256, 256>>>(d_a, d_x, d_y, n);
  by_columns<<<n / 256, 256>>>(d_a, d_x, d_y + n, n);
  auto y = download(d_y, 2 * n);
  long errors = 0;
  for (int i = 0; i < n; i += 9) {
    double row = 0, column = 0;
    for (int j = 0; j < n; j++) row += a[i * n + j] * x[j], column += a[j * n + i] * x[j];
    errors += differs(y[i], row, 1e-3) || differs(y[n + i], column, 1e-3);
  }
  return finish(errors);
}
