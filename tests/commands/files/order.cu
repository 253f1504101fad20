// nvcc: -rdc=true -lcudadevrt
// Kernels whose results depend on the order in which blocks run. It prints a digest of each one's memory.
#include <cooperative_groups.h>

#include <cstdio>
#include <string>
#include <vector>

constexpr int blocks = 300, threads = 64, count = blocks * threads;

__device__ int me() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Enough work that a launch is worth several threads.
__device__ unsigned churn(unsigned value) {
  for (int round = 0; round < 40; ++round) value = (value ^ value >> 7) * 2654435761u + round;
  return value;
}

__global__ void float_sums(unsigned* words) {
  const unsigned value = churn(me());
  atomicAdd(reinterpret_cast<float*>(words) + value % 5, 1.0f / (1 + value % 1000));
  atomicAdd(reinterpret_cast<double*>(words + 64) + value % 3, 1.0 / (1 + value % 1000));
  atomicAdd(words + 128 + value % 4099, value);
}

__global__ void tickets(unsigned* words) { words[1 + atomicAdd(words, 1)] = churn(me()); }

__global__ void last_writer(unsigned* words) {
  const unsigned value = churn(me());
  words[value % 1000] = me();
  reinterpret_cast<char*>(words + 1000)[value % 999] = me();
}

__global__ void in_place(unsigned* words) {
  for (int index = me(); index < 2 * count; index += count) words[index] = churn(words[index] + index);
  __syncthreads();
  words[2 * count + me()] = words[me() ^ 33];
}

__global__ void neighbours(unsigned* words) {
  words[me() + threads] = churn(blockIdx.x % 37 == 0 ? words[me()] : me());
}

__global__ void locked(unsigned* words) {
  const unsigned value = churn(me());
  if (threadIdx.x != 0) return;
  while (atomicCAS(words, 0, 1) != 0) {
  }
  volatile unsigned* guarded = words + 1;
  *guarded = *guarded * 31 + value;
  __threadfence();
  atomicExch(words, 0);
}

__global__ void look_back(unsigned* words) {
  volatile unsigned* sums = words;
  const unsigned own = churn(me()) | 1;
  if (threadIdx.x != 0) return;
  unsigned before = 1;
  while (blockIdx.x > 0 && (before = sums[blockIdx.x - 1]) == 0) {
  }
  sums[blockIdx.x] = before * own;
}

__global__ void whole_grid(unsigned* words) {
  words[me()] = churn(me());
  cooperative_groups::this_grid().sync();
  words[count + me()] = words[count - 1 - me()];
}

__global__ void left_over(unsigned* words) {
  __shared__ volatile unsigned unwritten[threads];
  words[me()] = unwritten[threadIdx.x];
  unwritten[threadIdx.x] = churn(me());
}

__global__ void prints(unsigned* words) {
  words[me()] = churn(me());
  if (me() % 4001 == 0) printf("thread %d\n", me());
}

__global__ void child(unsigned* words, unsigned value) { words[me()] = churn(words[me()] + value); }

__global__ void parent(unsigned* words) {
  words[count + me()] = churn(me());
  if (me() % 5003 == 0) child<<<50, threads>>>(words, me());
}

// Two blocks fault, and the earlier one is the one to report.
__global__ void faults(unsigned* words) {
  words[me()] = churn(me());
  if (blockIdx.x == 170 || blockIdx.x == 171) words[-(1ll << 36) - me()] = 1;
}

int main(int arguments, char** words_given) {
  unsigned* words;
  cudaMallocManaged(&words, 3 * count * sizeof *words);
  const auto run = [&](const char* name, void (*kernel)(unsigned*)) {
    void* parameters[] = {&words};
    for (int time = 0; time < 3; ++time) {  // The later ones use what the first has taught of the kernel.
      std::fill_n(words, 3 * count, 0);
      if (kernel == whole_grid) {
        cudaLaunchCooperativeKernel((void*)kernel, blocks, threads, parameters);
      } else {
        cudaLaunchKernel((void*)kernel, blocks, threads, parameters);
      }
      const cudaError_t error = cudaDeviceSynchronize();
      unsigned long long digest = 0;
      for (int index = 0; index < 3 * count; ++index) digest = digest * 1099511628211ull + words[index];
      printf("%s %d %016llx\n", name, error, digest);
    }
  };
#define RUN(kernel) run(#kernel, kernel)
  if (arguments > 1 && words_given[1] == std::string{"faults"}) return RUN(faults), 0;
  RUN(float_sums), RUN(tickets), RUN(last_writer), RUN(in_place), RUN(neighbours), RUN(locked), RUN(look_back);
  RUN(whole_grid), RUN(left_over), RUN(prints), RUN(parent);
}
