// Launches over managed memory, between which the host reads and prefetches parts of it.
#include <cstdio>
#include <cstring>

constexpr int part = 16 << 10, parts = 6;

__global__ void count_up(int* data) { data[32 * (blockIdx.x * blockDim.x + threadIdx.x)] += 1; }

int main() {
  int *data, seen = 0;
  cudaMallocManaged(&data, parts * part * sizeof(int));
  memset(data, 0, parts * part * sizeof(int));
  for (int step = 0; step < 16; ++step) {
    if (step % 5 == 4) cudaMemPrefetchAsync(data, 2 * part * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0);
    count_up<<<part / 32 / 64, 64>>>(data + step * step % parts * part);
    cudaDeviceSynchronize();
    if (step % 3 == 0) seen += data[step % parts * part];
  }
  printf("%d\n", seen);
}
