// The assignment step: each point, stored by feature, finds its nearest centre and is counted there.
#include "../workloads/common.h"

__host__ __device__ int nearest(const float* points, const float* centres, int i, int n, int k, int features) {
  int best = 0;
  float least = INFINITY;
  for (int c = 0; c < k; c++) {
    float distance = 0;
    for (int f = 0; f < features; f++) {
      const float d = points[f * n + i] - centres[c * features + f];
      distance = fmaf(d, d, distance);
    }
    if (distance < least) least = distance, best = c;
  }
  return best;
}

__global__ void assign(const float* points, const float* centres, int* owner, int* counts, int n, int k, int features) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[owner[i] = nearest(points, centres, i, n, k, features)], 1);
}

int main(int argc, char** argv) {
  const int n = start("kmeans", argc, argv) ? 150000 : 10000, k = 12, features = 18;
  Rng rng;
  auto points = rng.floats(n * features), centres = rng.floats(k * features);
  int* d_owner = device_zeros<int>(n);
  assign<<<(n + 255) / 256, 256>>>(upload(points), upload(centres), d_owner, device_zeros<int>(k), n, k, features);
  auto owner = download(d_owner, n);
  long errors = 0;
  for (int i = 0; i < n; i += 5) errors += owner[i] != nearest(points.data(), centres.data(), i, n, k, features);
  return finish(errors);
}
