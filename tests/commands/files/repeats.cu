// repeats PATTERN LAUNCHES KIB: launches one kernel over and over on arrays of that size, and prints their digest.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

__device__ int me() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void smooth(const unsigned* from, unsigned* to, int count) {
  if (me() > 0 && me() < count - 1) to[me()] = from[me() - 1] + 3 * from[me()] + from[me() + 1];
}

__global__ void sweep(unsigned* words, int count) {
  for (int index = me(); index < count; index += gridDim.x * blockDim.x) words[index] = 5 * words[index] + 1;
}

// How much it does is in memory, like the frontier of a search or the length of a model's cache.
__global__ void scan(const unsigned* from, unsigned* to, const int* length, int count) {
  unsigned sum = 0;
  for (int step = 0; step < *length; ++step) sum = 3 * sum + from[(me() + 4096 * step) % count];
  to[me()] += sum;
}

// The same instructions whatever the stride.
__global__ void gather(const unsigned* from, unsigned* to, const int* stride, int count) {
  to[me()] += from[1ll * me() * *stride % count];
}

__global__ void tally(unsigned* to, const int* bins) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int round = 0; round < 8; ++round) atomicMax(&counts[(threadIdx.x + round) % *bins], me());
  __syncthreads();
  to[me()] += counts[threadIdx.x];
}

__constant__ unsigned weights[1024];

__global__ void weigh(unsigned* to) {
  for (int index = 0; index < 1024; index += 128) to[me()] += weights[(index + blockIdx.x) % 1024];
}

__global__ void greet(unsigned* to) {
  if (++to[me()] % 2 == 0 && me() == 0) printf("at %u\n", to[0]);
}

int main(int, char** words) {
  const std::string pattern = words[1];
  const int launches = atoi(words[2]), count = atoi(words[3]) * 256, blocks = count / 256;
  std::vector<unsigned> host(count);
  std::generate(host.begin(), host.end(), std::mt19937{1});
  std::vector<int> amounts(launches);
  for (int index = 0; index < launches; ++index) {
    const bool is_odd_one = index % 17 == 13;
    amounts[index] = pattern == "growing"   ? 20 + index / 6
                     : pattern == "gather"  ? (is_odd_one ? 33 : 1)
                     : pattern == "crowded" ? (is_odd_one ? 1 : 256)
                                            : (is_odd_one ? 40 + index : 2);
  }
  unsigned *a, *b, *pinned;
  int* amount;
  cudaMalloc(&a, 4 * count), cudaMalloc(&b, 4 * count), cudaMalloc(&amount, 4 * launches);
  cudaMallocHost(&pinned, 4 * count);
  cudaMemcpy(a, host.data(), 4 * count, cudaMemcpyHostToDevice);
  cudaMemcpy(amount, amounts.data(), 4 * launches, cudaMemcpyHostToDevice);
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  if (pattern == "graph") {
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    smooth<<<blocks, 256, 0, first>>>(a, b, count);
    smooth<<<blocks, 256, 0, first>>>(b, a, count);
    cudaStreamEndCapture(first, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
  }
  for (int index = 0; index < launches; ++index) {
    if (pattern == "smooth") smooth<<<blocks, 256>>>(index % 2 ? b : a, index % 2 ? a : b, count);
    if (pattern == "sweep") sweep<<<264, 256>>>(a, count);
    if (pattern == "surprise" || pattern == "growing") scan<<<16, 256>>>(a, b, amount + index, count);
    if (pattern == "gather") gather<<<blocks, 256>>>(a, b, amount + index, count);
    if (pattern == "crowded") tally<<<blocks, 256>>>(b, amount + index);
    if (pattern == "constants") weigh<<<blocks, 256>>>(b);
    if (pattern == "prints") greet<<<blocks, 256>>>(b);
    if (pattern == "pinned") sweep<<<blocks, 256>>>(pinned, count);
    if (pattern == "graph") cudaGraphLaunch(ready, first);
    if (pattern == "copies") cudaMemcpy(a, host.data(), 4 * count, cudaMemcpyHostToDevice);
    if (pattern == "copies") smooth<<<blocks, 256>>>(a, b, count);
    if (pattern == "streams") {
      sweep<<<blocks, 256, 0, first>>>(a, count);
      void* scratch;
      cudaMalloc(&scratch, 4);  // It must not make the first launch look as if it ran alone.
      sweep<<<blocks, 256, 0, second>>>(b, count);
      cudaDeviceSynchronize();
    }
  }
  unsigned long long digest = 0;
  for (const unsigned* array : {a, b, pinned}) {
    cudaMemcpy(host.data(), array, 4 * count, cudaMemcpyDefault);
    for (const unsigned word : host) digest = digest * 1099511628211ull + word;
  }
  printf("%016llx\n", digest);
}
