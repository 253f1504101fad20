// A transpose writes down the columns; the cure turns a tile in shared memory.
// finding: uncoalesced
#include "slow.h"

template <bool fixed>
__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][33];
  const int x = blockIdx.x * 32, y = blockIdx.y * 32;
  if (fixed) {
    for (int row = threadIdx.y; row < 32; row += 8) tile[row][threadIdx.x] = in[(y + row) * n + x + threadIdx.x];
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += 8) out[(x + row) * n + y + threadIdx.x] = tile[threadIdx.x][row];
  }
  for (int row = threadIdx.y; !fixed && row < 32; row += 8) {
    const float value = in[(y + row) * n + x + threadIdx.x];
    out[(x + threadIdx.x) * n + y + row] = value;  // the cause
  }
}

int main(int argc, char** argv) {
  const int n = 1024;
  (is_fixed(argc, argv) ? transpose<true> : transpose<false>)<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(ones(n * n), ones(n * n), n);
  return finish();
}
