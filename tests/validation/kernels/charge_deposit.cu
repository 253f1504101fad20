// Particle in cell: each particle adds its charge to the four corners of its cell, with atomics on a large grid.
#include "../workloads/common.h"

constexpr int SIDE = 1024;

__global__ void deposit(const float2* places, float* grid, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float2 place = places[i];
  const int x = int(place.x), y = int(place.y);
  const float right = place.x - x, up = place.y - y;
  float* const corner = grid + y * SIDE + x;
  atomicAdd(corner, (1 - right) * (1 - up));
  atomicAdd(corner + 1, right * (1 - up));
  atomicAdd(corner + SIDE, (1 - right) * up);
  atomicAdd(corner + SIDE + 1, right * up);
}

int main(int argc, char** argv) {
  const int n = start("charge_deposit", argc, argv) ? 600000 : 30000;
  const auto places = Rng().floats(2 * n, 0, SIDE - 2);
  float* d_grid = device_zeros<float>(SIDE * SIDE);
  deposit<<<(n + 255) / 256, 256>>>((float2*)upload(places), d_grid, n);
  const auto grid = download(d_grid, SIDE * SIDE);
  double charge = 0, moment = 0, wanted_moment = 0;
  for (int i = 0; i < SIDE * SIDE; i++) charge += grid[i], moment += double(grid[i]) * (i % SIDE);
  for (int i = 0; i < n; i++) wanted_moment += places[2 * i];
  return finish(differs(charge, n, 1e-6) + differs(moment, wanted_moment, 1e-6));
}
