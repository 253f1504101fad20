// Merges two sorted runs: each thread finds its place on the merge path by bisection, and then takes its keys in turn.
#include <algorithm>

#include "../workloads/common.h"

constexpr int EACH = 8;

__global__ void merge(const uint32_t* a, const uint32_t* b, uint32_t* out, int n) {
  const int first = (blockIdx.x * blockDim.x + threadIdx.x) * EACH;
  int i = max(first - n, 0), end = min(first, n);
  while (i < end) {
    const int middle = (i + end) / 2;
    if (a[middle] <= b[first - 1 - middle]) i = middle + 1;
    else end = middle;
  }
  for (int k = 0, j = first - i; k < EACH; k++) out[first + k] = j == n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

int main(int argc, char** argv) {
  const int n = start("merge_runs", argc, argv) ? 1 << 21 : 1 << 16;
  std::vector<uint32_t> a(n), b(n), merged(2 * n);
  Rng rng;
  for (int i = 1; i < n; i++) a[i] = a[i - 1] + rng.below(1000), b[i] = b[i - 1] + rng.below(1000);
  uint32_t* d_out = device_zeros<uint32_t>(2 * n);
  merge<<<2 * n / EACH / 256, 256>>>(upload(a), upload(b), d_out, n);
  std::merge(a.begin(), a.end(), b.begin(), b.end(), merged.begin());
  return finish(download(d_out, 2 * n) != merged);
}
