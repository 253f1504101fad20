// Makes LAUNCHES launches of BLOCKS blocks, over the same 4 MiB however many they are. With no blocks, the kernel is empty.
#include <cstdlib>

constexpr int words = 1 << 20;

__global__ void nothing() {}

__global__ void advance(unsigned* data) {
  unsigned& word = data[(blockIdx.x * blockDim.x + threadIdx.x) % words];
  word = word * 1664525 + 1013904223;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int launches = atoi(argv[1]), blocks = atoi(argv[2]);
  unsigned* data;
  cudaMalloc(&data, words * sizeof *data);
  for (int launch = 0; launch < launches; ++launch) {
    if (blocks == 0) {
      nothing<<<1, 32>>>();
    } else {
      advance<<<blocks, 256>>>(data);
    }
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
