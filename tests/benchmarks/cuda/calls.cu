// What a CUDA call costs the calling thread: warpsight run --no-log --functional tests/benchmarks/cuda/calls.cu
#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void nothing(int*) {}

/// The best of several rounds, each too short to fill the launch queue.
template <class Call>
void measure(const char* name, Call call) {
  constexpr int rounds = 20, calls = 2000;
  double best = 1e9;
  for (int round = 0; round < rounds; ++round) {
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < calls; ++turn) call();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count() / calls);
  }
  printf("%-28s %6.2f us\n", name, best);
}

int main() {
  int *device, host = 0;
  cudaEvent_t event;
  cudaMalloc(&device, sizeof host);
  cudaEventCreate(&event);
  measure("launch", [&] { nothing<<<1, 1>>>(device); });
  measure("cudaMemcpyAsync, 4 bytes", [&] { cudaMemcpyAsync(device, &host, sizeof host, cudaMemcpyHostToDevice); });
  measure("cudaEventRecord", [&] { cudaEventRecord(event); });
  measure("cudaDeviceSynchronize, idle", [&] { cudaDeviceSynchronize(); });
  measure("cudaMemcpy, 4 bytes", [&] { cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost); });
  return cudaGetLastError() != cudaSuccess;
}
