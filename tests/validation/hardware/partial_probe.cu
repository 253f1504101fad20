// How many partly written sectors L2 keeps. Run it under the profiler, which counts what DRAM reads to complete them:
//   ncu --cache-control all --metrics dram__bytes_read.sum,dram__bytes_write.sum ./partial_probe
#include <initializer_list>

__device__ void linger() {
  for (const long long begin = clock64(); clock64() - begin < 20000;) {}
}

// Each thread writes one word of a sector of its own.
__global__ void in_global(unsigned* data) {
  const size_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  data[thread * 8] = thread;
  linger();
}

// Eight lanes share each sector of a local array, and `lanes` of them write it.
__global__ void in_local(unsigned* data, int lanes, int words, int zero) {
  volatile unsigned array[64];
  if (threadIdx.x % 8 < lanes)
    for (int word = 0; word < words; word++) array[word + zero] = word;
  linger();
  if (zero != 0) data[0] = array[zero];
}

int main() {
  unsigned* data;
  cudaMalloc(&data, 256 << 20);
  for (const int blocks : {16, 256, 1024, 2048}) in_global<<<blocks, 256>>>(data);
  for (const int blocks : {132, 782})
    for (const int words : {4, 32})
      for (const int lanes : {1, 8}) in_local<<<blocks, 128>>>(data, lanes, words, 0);
  return cudaDeviceSynchronize();
}
