// An exclusive scan in three launches: a tree in each block, the blocks' sums, and a pass that adds them.
#include "../workloads/common.h"

constexpr int THREADS = 512, ITEMS = 2 * THREADS;

__global__ void scan_blocks(const uint32_t* in, uint32_t* out, uint32_t* sums) {
  __shared__ uint32_t tree[ITEMS];
  const int t = threadIdx.x, base = blockIdx.x * ITEMS;
  tree[t] = in[base + t];
  tree[t + THREADS] = in[base + t + THREADS];
  int step = 1;
  for (int pairs = THREADS; pairs > 0; pairs /= 2, step *= 2) {
    __syncthreads();
    if (t < pairs) tree[step * (2 * t + 2) - 1] += tree[step * (2 * t + 1) - 1];
  }
  if (t == 0) {
    sums[blockIdx.x] = tree[ITEMS - 1];
    tree[ITEMS - 1] = 0;
  }
  for (int pairs = 1; pairs < ITEMS; pairs *= 2) {
    step /= 2;
    __syncthreads();
    if (t < pairs) {
      const int left = step * (2 * t + 1) - 1, right = left + step;
      const uint32_t carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[base + t] = tree[t];
  out[base + t + THREADS] = tree[t + THREADS];
}

__global__ void add_offsets(uint32_t* out, const uint32_t* offsets) { out[blockIdx.x * ITEMS + threadIdx.x] += offsets[blockIdx.x]; }

int main(int argc, char** argv) {
  const int blocks = start("prefix_sum", argc, argv) ? 1024 : 64, n = blocks * ITEMS;
  auto in = Rng().words(n);
  uint32_t *d_out = device_zeros<uint32_t>(n), *sums = device_zeros<uint32_t>(ITEMS), *offsets = device_zeros<uint32_t>(ITEMS + 1);
  scan_blocks<<<blocks, THREADS>>>(upload(in), d_out, sums);
  scan_blocks<<<1, THREADS>>>(sums, offsets, offsets + ITEMS);
  add_offsets<<<blocks, ITEMS>>>(d_out, offsets);
  auto out = download(d_out, n);
  long errors = 0;
  uint32_t sum = 0;
  for (int i = 0; i < n; sum += in[i++]) errors += out[i] != sum;
  return finish(errors);
}
