// Workloads on which the sample plug-ins should show their papers' effects:  locality rows|scan|streams|rounds
#include <string>

/// Each thread walks along a row of its own, as in k-means: a warp uses 32 lines, each 32 times.
__global__ void rows(const float* data, float* sums, int length) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < length; ++i) sum += data[thread * length + i];
  sums[thread] = sum;
}

/// One load goes round a small table. Between its rounds, another reads four times as much data that is never used again.
__global__ void scan(const float* table, const float* stream, float* sums, int table_floats, int rounds) {
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll 1
    for (int i = threadIdx.x; i < table_floats; i += blockDim.x) sum += __ldcg(table + i);
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < 4 * table_floats; i += blockDim.x) sum += __ldcg(stream + round * 4 * table_floats + i);
    __syncthreads();
  }
  sums[threadIdx.x] = sum;
}

__global__ void pause(unsigned nanoseconds) { __nanosleep(nanoseconds); }

/// One warp reads every line of an array in turn, several times over.
__global__ void rounds(const float* data, float* sums, int lines, int count) {
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < lines * count; ++i) sum += __ldcg(data + i % lines * 32 + threadIdx.x);
  sums[threadIdx.x] = sum;
}

int main(int, char** words) {
  const std::string mode = words[1];
  float *data, *more, *sums;
  cudaMalloc(&data, 16 << 20);
  cudaMalloc(&more, 16 << 20);
  cudaMalloc(&sums, 1 << 20);
  if (mode == "rows") rows<<<2, 1024>>>(data, sums, 256);
  if (mode == "scan") scan<<<1, 256>>>(data, more, sums, 16 << 10, 16);
  if (mode == "rounds") rounds<<<1, 32>>>(data, sums, 3072, 3);
  if (mode == "streams") {
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    pause<<<400, 1024, 0, first>>>(2000);
    pause<<<16, 1024, 0, second>>>(2000);
  }
  return cudaDeviceSynchronize();
}
