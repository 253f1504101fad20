// Lennard-Jones forces from a neighbour list: gathers of float4, a cut-off and a division.
#include "../workloads/common.h"

constexpr int NEIGHBOURS = 48;

__host__ __device__ float4 force_on(int i, const float4* position, const int* list, int n) {
  const float4 p = position[i];
  float4 f = {};
  for (int k = 0; k < NEIGHBOURS; k++) {
    const float4 q = position[list[k * n + i]];
    const float x = p.x - q.x, y = p.y - q.y, z = p.z - q.z, r2 = x * x + y * y + z * z + 0.5f;
    if (r2 >= 3) continue;
    const float inverse = 1 / r2, sixth = inverse * inverse * inverse, size = inverse * sixth * (1.5f * sixth - 2);
    f.x += x * size, f.y += y * size, f.z += z * size;
  }
  return f;
}

__global__ void forces(float4* force, const float4* __restrict__ position, const int* __restrict__ list, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  force[i] = force_on(i, position, list, n);
}

int main(int argc, char** argv) {
  const int n = start("neighbour_forces", argc, argv) ? 65536 : 4096;
  Rng rng;
  auto position = rng.floats(4 * n);
  for (float& x : position) x = rintf(x * 64) / 64;  // Distances are then exact, so the cut-off is the host's.
  std::vector<int> list(NEIGHBOURS * n);
  for (size_t i = 0; i < list.size(); i++) list[i] = (i + rng.below(2048)) % n;
  float4* d_force = device_zeros<float4>(n);
  forces<<<n / 256, 256>>>(d_force, (float4*)upload(position), upload(list), n);
  const auto out = download(d_force, n);
  long errors = 0;
  for (int i = 0; i < n; i++) errors += differs(out[i].y, force_on(i, (float4*)position.data(), list.data(), n).y, 1e-3);
  return finish(errors);
}
