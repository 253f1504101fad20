// An edge-preserving blur of bytes: clamped neighbours, conversions and an exponential for each.
#include "../workloads/common.h"

__host__ __device__ float smooth(const uint8_t* image, int x, int y, int n, int radius) {
  const float centre = image[y * n + x];
  float sum = 0, weights = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      const float value = image[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
      const float weight = expf(-(dx * dx + dy * dy) / 8.0f - (value - centre) * (value - centre) * 0.001f);
      sum += weight * value, weights += weight;
    }
  return sum / weights;
}

__global__ void filter(const uint8_t* image, float* out, int n, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * n + x] = smooth(image, x, y, n, radius);
}

int main(int argc, char** argv) {
  const int n = start("bilateral", argc, argv) ? 416 : 128;
  const auto words = Rng().words(n * n / 4);
  float* d_out = device_zeros<float>(n * n);
  filter<<<dim3(n / 16, n / 16), dim3(16, 16)>>>((uint8_t*)upload(words), d_out, n, 2);
  const auto out = download(d_out, n * n);
  long errors = 0;
  for (int i = 0; i < n * n; i++) errors += differs(out[i], smooth((const uint8_t*)words.data(), i % n, i / n, n, 2), 1e-4);
  return finish(errors);
}
