// Rounds of Floyd and Warshall's algorithm: a row, a column and a conditional store, in blocks of 16 by 16.
#include <algorithm>

#include "../workloads/common.h"

__global__ void relax(uint32_t* distance, uint32_t* via, int n, int k) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const uint32_t detour = distance[y * n + k] + distance[k * n + x];
  if (detour < distance[y * n + x]) distance[y * n + x] = detour, via[y * n + x] = k;
}

int main(int argc, char** argv) {
  const int n = start("shortest_paths", argc, argv) ? 1024 : 256, rounds = 3;
  auto distance = Rng().words(n * n);
  for (uint32_t& d : distance) d >>= 20;
  uint32_t *d_distance = upload(distance), *d_via = device_zeros<uint32_t>(n * n);
  for (int k = 0; k < rounds; k++) {
    relax<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(d_distance, d_via, n, k);
    for (int i = 0; i < n * n; i++) distance[i] = std::min(distance[i], distance[i / n * n + k] + distance[k * n + i % n]);
  }
  return finish(download(d_distance, n * n) != distance);
}
