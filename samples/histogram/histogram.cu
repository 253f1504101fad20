// Counts bytes into 256 bins.

// Before: every byte is an atomic in L2, and the bins' few lines are served one request at a time.
__global__ void count_globally(const unsigned char* data, int size, unsigned* bins) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    atomicAdd(&bins[data[i]], 1);
  }
}

// After: each block of 256 threads counts in shared memory, and adds its totals once.
__global__ void count_by_block(const unsigned char* data, int size, unsigned* bins) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    atomicAdd(&own[data[i]], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
