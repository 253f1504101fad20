// A sum streams doubles from DRAM, where floats would do.
// finding: dram_bound
#include "slow.h"

template <class T>
__global__ void total(const T* in, float* out, int n) {
  float sum = 0;
#pragma unroll 4
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i].x + in[i].y;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int main(int argc, char** argv) {
  const int n = 1 << 21;
  void* in;
  cudaMalloc(&in, n * sizeof(double2));
  if (is_fixed(argc, argv)) total<<<1056, 256>>>(static_cast<float2*>(in), ones(1056 * 256), n);
  else total<<<1056, 256>>>(static_cast<double2*>(in), ones(1056 * 256), n);
  return finish();
}
