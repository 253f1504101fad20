// The mean of each column, centring, and then one thread for each row of the covariance's triangle.
#include "../workloads/common.h"

__global__ void means(const float* data, float* mean, int rows, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x;
  mean[j] = 0;
  for (int i = 0; i < rows; i++) mean[j] += data[i * n + j];
  mean[j] /= rows;
}

__global__ void centre(float* data, const float* mean, int n) {
  const int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  data[i * n + j] -= mean[j];
}

__global__ void covariance(const float* data, float* out, int rows, int n) {
  const int a = blockIdx.x * blockDim.x + threadIdx.x;
  for (int b = a; b < n; b++) {
    out[a * n + b] = 0;
    for (int i = 0; i < rows; i++) out[a * n + b] += data[i * n + a] * data[i * n + b];
    out[b * n + a] = out[a * n + b];
  }
}

int main(int argc, char** argv) {
  const int n = 128, rows = start("column_statistics", argc, argv) ? 96 : 16;
  const auto data = Rng().floats(rows * n);
  float *d_data = upload(data), *d_mean = device_zeros<float>(n), *d_out = device_zeros<float>(n * n);
  means<<<1, n>>>(d_data, d_mean, rows, n);
  centre<<<dim3(n / 32, rows / 8), dim3(32, 8)>>>(d_data, d_mean, n);
  covariance<<<1, n>>>(d_data, d_out, rows, n);
  const auto out = download(d_out, n * n), mean = download(d_mean, n);
  long errors = 0;
  for (int at = 0; at < n * n; at++) {
    double sum = 0;
    for (int i = 0; i < rows; i++) sum += (data[i * n + at / n] - mean[at / n]) * (data[i * n + at % n] - mean[at % n]);
    errors += differs(out[at], sum, 1e-4);
  }
  return finish(errors);
}
