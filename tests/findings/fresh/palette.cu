// Pixels look their colours up in constant memory; the cure reads the table from global memory.
// finding: constant_conflicts
#include "slow.h"

__constant__ float palette[1024];

template <bool fixed>
__global__ void paint(const int* pixels, const float* table, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const int shade = pixels[i];
    const float colour = fixed ? table[shade] : palette[shade];  // the cause
    out[i] = colour;
  }
}

int main(int argc, char** argv) {
  const int n = 1 << 19;
  const int* pixels = filled<int>(n, [](size_t i) { return int(unsigned(i * 2654435761u) >> 22); });
  (is_fixed(argc, argv) ? paint<true> : paint<false>)<<<528, 256>>>(pixels, ones(1024), ones(n), n);
  return finish();
}
