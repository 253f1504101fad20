// Small kernels with one fault each. The argument picks one, and a second gives the number of launches.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

__global__ void alone(float* data) {
  __shared__ float values[256], total;
  values[threadIdx.x] = data[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) {
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < 256; k++) sum += values[k];  // alone
    total = sum;
  }
  __syncthreads();  // barrier
  data[blockIdx.x * 256 + threadIdx.x] = total / 256 + threadIdx.x % 2;
}

__global__ void scatter(float* data) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  data[i * 32] = i;  // scatter
}  // brace

// It has something for each kind of what-if to change, and results that depend on the values of atomics.
__global__ void medley(float* data, int* tickets) {
  __shared__ float tile[256 * 8];
  const int i = blockIdx.x * 256 + threadIdx.x;
  float own[8];
  for (int k = 0; k < 8; k++) own[k] = data[i * 8 + k] + k;
  tile[threadIdx.x * 8] = own[i % 7];
  __syncthreads();
  float x = tile[(255 - threadIdx.x) * 8];
  for (int k = 0; k < i % 5; k++) x = exp(-0.5 * x);
  tickets[1 + atomicAdd(tickets, 1)] = 1;
  data[i * 8] = x + __shfl_xor_sync(~0u, x, 1);
}

int main(int argc, char** argv) {
  const std::string which = argv[1];
  const int blocks = 16, n = blocks * 256 * 32;
  std::vector<float> host(n, 1);
  float* data;
  int* tickets;
  cudaMalloc(&data, n * sizeof(float));
  cudaMalloc(&tickets, n * sizeof(int));
  cudaMemset(tickets, 0, n * sizeof(int));
  cudaMemcpy(data, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  for (int launch = 0; launch < (argc > 2 ? atoi(argv[2]) : 1); launch++) {
    if (which == "alone" || which == "both") alone<<<blocks, 256>>>(data);
    if (which == "scatter" || which == "both") scatter<<<blocks, 256>>>(data);
    if (which == "medley") medley<<<blocks, 256>>>(data, tickets);
    if (which != "copies") continue;
    scatter<<<1, 32>>>(data);
    cudaMemcpy(host.data(), data, n, cudaMemcpyDeviceToHost);
    cudaMemcpy(data, host.data(), n, cudaMemcpyHostToDevice);
  }
  std::vector<int> taken(n);
  cudaMemcpy(host.data(), data, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaMemcpy(taken.data(), tickets, n * sizeof(int), cudaMemcpyDeviceToHost);
  double sum = 0;
  for (int i = 0; i < n; i++) sum += (i % 13 + 1) * (host[i] + taken[i]);
  printf("%.17g\n", sum);
}
