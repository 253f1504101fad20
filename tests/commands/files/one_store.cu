// One store to registered host memory and one to the device's, for building and starting in unusual ways.
#include <cstdio>
#include <cstdlib>

__global__ void put(int* out) { *out = 7; }

int main() {
  int *device, *mapped = nullptr, *host = static_cast<int*>(calloc(1, 4)), copied = 0;
  cudaMalloc(&device, 4);
  cudaHostRegister(host, 4, cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&mapped, host, 0);
  put<<<1, 1>>>(device);
  put<<<1, 1>>>(mapped);
  cudaMemcpy(&copied, device, 4, cudaMemcpyDeviceToHost);
  puts(copied == 7 && *host == 7 ? "PASS" : "FAIL");
}
