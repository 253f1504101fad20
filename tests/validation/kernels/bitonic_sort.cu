// Each block sorts 1,024 keys in shared memory: many barriers, and branches that depend on the data.
#include "../workloads/common.h"

#include <algorithm>

constexpr int KEYS = 1024;

__global__ void sort_blocks(uint32_t* keys) {
  __shared__ uint32_t s[KEYS];
  keys += blockIdx.x * KEYS;
  for (int i = threadIdx.x; i < KEYS; i += blockDim.x) s[i] = keys[i];
  for (int size = 2; size <= KEYS; size *= 2)
    for (int stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      const int i = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
      const uint32_t a = s[i], b = s[i + stride];
      if ((a > b) == ((i & size) == 0)) {
        s[i] = b;
        s[i + stride] = a;
      }
    }
  __syncthreads();
  for (int i = threadIdx.x; i < KEYS; i += blockDim.x) keys[i] = s[i];
}

int main(int argc, char** argv) {
  const int blocks = start("bitonic_sort", argc, argv) ? 400 : 24;
  auto keys = Rng().words(blocks * KEYS);
  uint32_t* d_keys = upload(keys);
  sort_blocks<<<blocks, KEYS / 2>>>(d_keys);
  for (int b = 0; b < blocks; b++) std::sort(&keys[b * KEYS], &keys[b * KEYS] + KEYS);
  return finish(download(d_keys, keys.size()) != keys);
}
