// Kernels whose names the profiler spells in its own way.
#include <cstdio>

namespace {
__global__ void hidden(int* out) { *out = 1; }
}  // namespace

template <int N, bool Wide>
__global__ void fill(int* out) { *out = N; }

int main() {
  int *out, value = 0;
  cudaMalloc(&out, 4);
  hidden<<<1, 1>>>(out);
  fill<4, true><<<1, 1>>>(out);
  fill<8, false><<<1, 1>>>(out);
  cudaMemcpy(&value, out, 4, cudaMemcpyDeviceToHost);
  puts(value == 8 ? "PASS" : "FAIL");
}
