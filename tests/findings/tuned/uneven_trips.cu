// One lane in eight has a long loop; the cure gives those items to the same warps.
// finding: divergence
#include "slow.h"

__global__ void iterate(const int* trips, float* data) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i], y = x + 1;
  const int count = trips[i];
  for (int k = 0; k < count; k++) x = x * y + 0.5f, y = y * 0.9f + x;  // the cause
  data[i] = x + y;
}

int main(int argc, char** argv) {
  const int n = 132 * 1024;
  const bool fixed = is_fixed(argc, argv);
  const int* trips = filled<int>(n, [&](size_t i) { return (fixed ? i / 32 + i / 256 : i) % 8 == 0 ? 600 : 8; });
  iterate<<<n / 256, 256>>>(trips, ones(n));
  return finish();
}
