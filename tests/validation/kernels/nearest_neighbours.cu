// The eight nearest points to each query: distances over rows of 16 floats, and a sorted list kept by insertion.
#include "../workloads/common.h"

constexpr int DIMENSIONS = 16, KEPT = 8;

__host__ __device__ float farthest_kept(const float* query, const float* points, int count) {
  float best[KEPT];
  for (float& distance : best) distance = 1e30f;
  for (int p = 0; p < count; p++) {
    float distance = 0;
    for (int d = 0; d < DIMENSIONS; d++) distance += (query[d] - points[p * DIMENSIONS + d]) * (query[d] - points[p * DIMENSIONS + d]);
    int at = KEPT - 1;
    if (distance >= best[at]) continue;
    for (; at > 0 && best[at - 1] > distance; at--) best[at] = best[at - 1];
    best[at] = distance;
  }
  return best[KEPT - 1];
}

__global__ void search(const float* queries, const float* points, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = farthest_kept(queries + i * DIMENSIONS, points, count);
}

int main(int argc, char** argv) {
  const int n = start("nearest_neighbours", argc, argv) ? 12288 : 1024, count = 96;
  Rng rng;
  const auto queries = rng.floats(n * DIMENSIONS), points = rng.floats(count * DIMENSIONS);
  float* d_out = device_zeros<float>(n);
  search<<<n / 64, 64>>>(upload(queries), upload(points), d_out, count);
  const auto out = download(d_out, n);
  long errors = 0;
  for (int i = 0; i < n; i++) errors += differs(out[i], farthest_kept(&queries[i * DIMENSIONS], points.data(), count), 1e-4);
  return finish(errors);
}
