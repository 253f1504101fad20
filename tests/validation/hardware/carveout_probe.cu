// Launches kernels of many shapes, so that the profiler can tell which carve-out the driver gives each. It prints a row
// for each launch, to be joined in order with the profiler's `launch__shared_mem_config_size`.
//   nvcc -O3 -std=c++17 -arch=sm_90 carveout_probe.cu -o carveout_probe
//   ncu --csv --page raw --print-units base --metrics launch__shared_mem_config_size --log-file sizes.csv ./carveout_probe SECONDS
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

// Launched with no data, so the body only sets how many registers and how much shared memory the kernel has.
template <int values, int static_bytes>
__device__ __forceinline__ void body(float* data) {
  if (data == nullptr) return;
  float value[values];
#pragma unroll
  for (int i = 0; i < values; ++i) value[i] = data[i * 1024 + threadIdx.x];
#pragma unroll 1
  while (value[0] < *static_cast<volatile float*>(data)) {
#pragma unroll
    for (int i = 0; i < values; ++i) value[i] = value[i] * value[(i + 1) % values] + 1;
  }
  if constexpr (static_bytes != 0) {
    __shared__ float shared[static_bytes / 4];
    shared[threadIdx.x] = value[0];
    __syncthreads();
    value[0] = shared[threadIdx.x ^ 1];
  }
#pragma unroll
  for (int i = 0; i < values; ++i) data[i * 1024 + threadIdx.x] = value[i];
}

template <int values, int static_bytes = 0>
__global__ void probe(float* data) {
  body<values, static_bytes>(data);
}

using Kernel = void (*)(float*);
static std::chrono::steady_clock::time_point deadline;

static void launch(Kernel kernel, int threads, int dynamic_bytes, int blocks = 8192, int percent = -1) {
  if (std::chrono::steady_clock::now() > deadline) std::exit(cudaDeviceSynchronize() != cudaSuccess);
  cudaFuncAttributes traits;
  cudaFuncGetAttributes(&traits, kernel);
  const int static_bytes = static_cast<int>(traits.sharedSizeBytes);
  if (threads > traits.maxThreadsPerBlock || static_bytes + dynamic_bytes > 227 << 10) return;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, std::max(dynamic_bytes, (48 << 10) - static_bytes));
  cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
  int resident = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, dynamic_bytes);
  kernel<<<blocks, threads, dynamic_bytes>>>(nullptr);
  if (cudaGetLastError() != cudaSuccess) return;
  std::printf("%d,%d,%d,%d,%d,%d,%d\n", blocks, threads, traits.numRegs, static_bytes, dynamic_bytes, percent, resident);
  std::fflush(stdout);
}

int main(int argc, char** argv) {
  deadline = std::chrono::steady_clock::now() + std::chrono::seconds(argc > 1 ? std::atoi(argv[1]) : 60);
  std::puts("blocks,threads,registers,static_bytes,dynamic_bytes,preferred_percent,resident_blocks");
  const Kernel light = probe<1>, medium = probe<50>, heavy = probe<110>;
  const std::vector<Kernel> with_static = {probe<1, 128>, probe<1, 4096>, probe<1, 16384>, probe<50, 2048>, probe<50, 8192>};
  for (int threads : {256, 1024, 64})
    for (int kib : {0, 1, 2, 4, 8, 16, 32, 48, 100})
      for (Kernel kernel : {light, medium, heavy}) launch(kernel, threads, kib << 10);
  for (int blocks : {1, 132, 264, 528})
    for (int kib : {0, 4, 16}) launch(light, 128, kib << 10, blocks);
  for (Kernel kernel : with_static)
    for (int threads : {128, 256, 1024}) launch(kernel, threads, 0);
  for (int percent : {0, 10, 25, 50, 75, 100})
    for (int kib : {0, 4, 40})
      for (int threads : {128, 1024}) launch(light, threads, kib << 10, 8192, percent);
  for (int threads : {32, 128, 512, 96, 192, 384, 768})
    for (int kib : {0, 1, 2, 4, 8, 16, 32, 64})
      for (Kernel kernel : {light, medium, heavy}) launch(kernel, threads, kib << 10);

  std::vector<Kernel> kernels = {light, light, probe<20>, probe<28>, probe<36>, medium, probe<68>, probe<84>, heavy, probe<150>, probe<220>};
  kernels.insert(kernels.end(), with_static.begin(), with_static.end());
  std::mt19937 random{1};
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  for (int i = 0; i < 900; ++i) {
    const Kernel kernel = kernels[below(kernels.size())];
    const int threads = 32 * (1 + below(4 << below(4)));
    const int bytes = below(5) == 0 ? 0 : 16 * below(32 << below(10));
    const int blocks = 1 + below(16 << below(10));
    launch(kernel, threads, bytes, blocks, below(5) == 0 ? below(101) : -1);
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
