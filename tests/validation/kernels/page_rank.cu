// One round of PageRank by pushing along the edges, then a sum of the changes with a tree in shared memory.
#include "../workloads/common.h"

__global__ void push(const int* first, const int* targets, const float* rank, float* next, int n) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= n) return;
  const float share = rank[node] / (first[node + 1] - first[node]);
  for (int edge = first[node]; edge < first[node + 1]; edge++) atomicAdd(&next[targets[edge]], share);
}

__global__ void change(const float* rank, const float* next, float* sums) {
  __shared__ float part[256];
  const int node = blockIdx.x * 256 + threadIdx.x;
  part[threadIdx.x] = fabsf(next[node] - rank[node]);
  for (int step = 1; step < 256; step *= 2) {
    __syncthreads();
    if (threadIdx.x % (2 * step) == 0) part[threadIdx.x] += part[threadIdx.x + step];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
}

int main(int argc, char** argv) {
  const int n = start("page_rank", argc, argv) ? 1 << 17 : 1 << 13;
  Rng rng;
  std::vector<int> first{0}, targets;
  const auto rank = rng.floats(n, 0, 1);
  std::vector<double> next(n);
  for (int node = 0; node < n; node++) {
    for (int edges = 1 + rng.below(12), i = 0; i < edges; i++) {
      targets.push_back(rng.below(n));
      next[targets.back()] += rank[node] / edges;
    }
    first.push_back(targets.size());
  }
  float *d_rank = upload(rank), *d_next = device_zeros<float>(n), *d_sums = device_zeros<float>(n / 256);
  push<<<n / 256, 256>>>(upload(first), upload(targets), d_rank, d_next, n);
  change<<<n / 256, 256>>>(d_rank, d_next, d_sums);
  const auto out = download(d_sums, n / 256);
  long errors = 0;
  for (int block = 0; block < n / 256; block++) {
    double sum = 0;
    for (int node = block * 256; node < block * 256 + 256; node++) sum += fabs(next[node] - rank[node]);
    errors += differs(out[block], sum, 1e-4);
  }
  return finish(errors);
}
