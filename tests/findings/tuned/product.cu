// In a product of matrices, neighbouring threads take neighbouring rows; the cure gives them columns.
// finding: uncoalesced
#include "slow.h"

template <bool fixed>
__global__ void multiply(const float* a, const float* b, float* c, int n, int depth) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  const int row = fixed ? y : x, column = fixed ? x : y;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[k * n + column];  // the cause
  c[row * n + column] = sum;
}

int main(int argc, char** argv) {
  const int n = 256, depth = 64;
  (is_fixed(argc, argv) ? multiply<true> : multiply<false>)<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(ones(n * depth), ones(n * depth), ones(n * n), n, depth);
  return finish();
}
