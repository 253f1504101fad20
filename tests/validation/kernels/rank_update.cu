// C += A A^T as a first attempt would write it: the sum stays in global memory, and one operand is read by columns.
#include "../workloads/common.h"

__global__ void update(const float* a, float* c, int n, int m, float alpha) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  for (int k = 0; k < m; k++) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
}

__global__ void product(const float* a, const float* b, float* c, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  c[i * n + j] = 0;
  for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int argc, char** argv) {
  const int n = start("rank_update", argc, argv) ? 192 : 64, m = 64;
  const auto a = Rng().floats(n * m);
  float *d_c = device_zeros<float>(n * n), *d_square = device_zeros<float>(n * n);
  update<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(upload(a), d_c, n, m, 0.5f);
  product<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(d_c, d_c, d_square, n);
  const auto out = download(d_square, n * n);
  std::vector<double> c(n * n);
  for (int i = 0; i < n * n; i++)
    for (int k = 0; k < m; k++) c[i] += 0.5 * a[i / n * m + k] * a[i % n * m + k];
  long errors = 0;
  for (int i = 0; i < n * n; i++) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += c[i / n * n + k] * c[k * n + i % n];
    errors += differs(out[i], sum, 1e-3);
  }
  return finish(errors);
}
