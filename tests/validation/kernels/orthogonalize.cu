// Makes columns orthogonal one by one: a single thread takes a norm, then short launches scale and project.
#include "../workloads/common.h"

__global__ void norm(const float* a, float* length, int n, int k) {
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i * n + k] * a[i * n + k];
  *length = sqrtf(sum);
}

__global__ void scale(float* a, const float* length, int n, int k) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i * n + k] /= *length;
}

__global__ void project(float* a, int n, int k) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j <= k || j >= n) return;
  float dot = 0;
  for (int i = 0; i < n; i++) dot += a[i * n + k] * a[i * n + j];
  for (int i = 0; i < n; i++) a[i * n + j] -= dot * a[i * n + k];
}

int main(int argc, char** argv) {
  const int n = start("orthogonalize", argc, argv) ? 512 : 128, steps = 2;
  float *d_a = upload(Rng().floats(n * n)), *d_length = device_zeros<float>(1);
  for (int k = 0; k < steps; k++) {
    norm<<<1, 128>>>(d_a, d_length, n, k);
    scale<<<n / 128, 128>>>(d_a, d_length, n, k);
    project<<<n / 128, 128>>>(d_a, n, k);
  }
  const auto a = download(d_a, n * n);
  long errors = 0;
  for (int k = 0; k < steps; k++)
    for (int j = 0; j < n; j++) {
      double dot = 0;
      for (int i = 0; i < n; i++) dot += a[i * n + k] * a[i * n + j];
      errors += differs(dot, j == k, 1e-3);
    }
  return finish(errors);
}
