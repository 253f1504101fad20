// The first steps of Gaussian elimination: two short launches for each pivot.
#include "../workloads/common.h"

__global__ void factors(const float* a, float* f, int n, int pivot) {
  const int i = pivot + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) f[i] = a[i * n + pivot] / a[pivot * n + pivot];
}

__global__ void subtract(float* a, const float* f, int n, int pivot) {
  const int j = pivot + blockIdx.x * 16 + threadIdx.x, i = pivot + 1 + blockIdx.y * 16 + threadIdx.y;
  if (i < n && j < n) a[i * n + j] -= f[i] * a[pivot * n + j];
}

int main(int argc, char** argv) {
  const int n = start("elimination", argc, argv) ? 1000 : 250, pivots = 4;
  auto a = Rng().floats(n * n);
  for (int i = 0; i < n; i++) a[i * n + i] += 8;
  float *d_a = upload(a), *d_f = device_zeros<float>(n);
  for (int pivot = 0; pivot < pivots; pivot++) {
    factors<<<(n + 127) / 128, 128>>>(d_a, d_f, n, pivot);
    subtract<<<dim3((n + 15) / 16, (n + 15) / 16), dim3(16, 16)>>>(d_a, d_f, n, pivot);
    for (int i = pivot + 1; i < n; i++) {
      const float f = a[i * n + pivot] / a[pivot * n + pivot];
      for (int j = pivot; j < n; j++) a[i * n + j] -= f * a[pivot * n + j];
    }
  }
  auto out = download(d_a, a.size());
  long errors = 0;
  for (int i = 0; i < n * n; i++) errors += differs(out[i], a[i], 1e-4);
  return finish(errors);
}
