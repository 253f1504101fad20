// Random keys in a sorted array: the first steps hit in L1, the last go to L2 and DRAM.
#include "../workloads/common.h"

#include <algorithm>

__global__ void search(const uint32_t* sorted, int n, const uint32_t* keys, int* found) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t key = keys[i];
  int low = 0, high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  found[i] = low;
}

int main(int argc, char** argv) {
  const bool full = start("binary_search", argc, argv);
  const int n = full ? 3000000 : 200000, queries = full ? 512 << 10 : 32 << 10;
  Rng rng;
  std::vector<uint32_t> sorted(n), keys = rng.words(queries);
  for (int i = 0; i < n; i++) sorted[i] = i * (~0u / n) + rng.below(~0u / n);
  int* d_found = device_zeros<int>(queries);
  search<<<queries / 256, 256>>>(upload(sorted), n, upload(keys), d_found);
  auto found = download(d_found, queries);
  long errors = 0;
  for (int i = 0; i < queries; i += 3) errors += found[i] != std::lower_bound(sorted.begin(), sorted.end(), keys[i]) - sorted.begin();
  return finish(errors);
}
