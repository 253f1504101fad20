// Counts a graph's triangles: a thread for each edge walks the sorted neighbours of both its ends.
#include <algorithm>

#include "../workloads/common.h"

__host__ __device__ uint32_t in_common(const int* starts, const int* targets, int u, int v) {
  uint32_t count = 0;
  for (int i = starts[u], j = starts[v]; i < starts[u + 1] && j < starts[v + 1];) {
    const int a = targets[i], b = targets[j];
    count += a == b, i += a <= b, j += b <= a;
  }
  return count;
}

__global__ void count(const int* starts, const int* sources, const int* targets, uint32_t* total, int edges) {
  const int edge = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t sum = __reduce_add_sync(~0u, edge < edges ? in_common(starts, targets, sources[edge], targets[edge]) : 0);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

int main(int argc, char** argv) {
  const int vertices = start("triangle_count", argc, argv) ? 40000 : 2000;
  Rng rng;
  std::vector<int> starts{0}, sources, targets;
  for (int u = 0; u < vertices; u++) {
    for (int v = u + 1 + rng.below(20), left = 2 + rng.below(24); v < vertices && left > 0; v += 1 + rng.below(20), left--)
      sources.push_back(u), targets.push_back(v);
    starts.push_back(targets.size());
  }
  const int edges = targets.size();
  uint32_t *d_total = device_zeros<uint32_t>(1), wanted = 0;
  count<<<(edges + 255) / 256, 256>>>(upload(starts), upload(sources), upload(targets), d_total, edges);
  for (int edge = 0; edge < edges; edge++) wanted += in_common(starts.data(), targets.data(), sources[edge], targets[edge]);
  return finish(download(d_total, 1)[0] != wanted);
}
