// Adam's update of a network's weights: four streams in and three out, with a square root and divisions.
#include "../workloads/common.h"

__host__ __device__ void improve(float& weight, float& mean, float& variance, float gradient, float bias1, float bias2) {
  mean = 0.9f * mean + 0.1f * gradient;
  variance = 0.999f * variance + 0.001f * gradient * gradient;
  weight -= 0.01f * (mean / bias1) / (sqrtf(variance / bias2) + 1e-8f);
}

__global__ void step(float* __restrict__ weights, float* __restrict__ means, float* __restrict__ variances,
                     const float* __restrict__ gradients, size_t n, float bias1, float bias2) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    improve(weights[i], means[i], variances[i], gradients[i], bias1, bias2);
}

int main(int argc, char** argv) {
  const int n = start("optimizer_step", argc, argv) ? 1500000 : 100000;
  Rng rng;
  auto weights = rng.floats(n), means = rng.floats(n), variances = rng.floats(n, 0.1, 1), gradients = rng.floats(n);
  float* d_weights = upload(weights);
  step<<<(n + 255) / 256, 256>>>(d_weights, upload(means), upload(variances), upload(gradients), n, 0.3f, 0.02f);
  const auto out = download(d_weights, n);
  long errors = 0;
  for (int i = 0; i < n; i++) {
    improve(weights[i], means[i], variances[i], gradients[i], 0.3f, 0.02f);
    errors += differs(out[i], weights[i], 1e-5);
  }
  return finish(errors);
}
