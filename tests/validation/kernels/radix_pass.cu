// One pass of a radix sort: digits counted in shared memory, then keys ranked by ballots and scattered.
#include <algorithm>
#include <numeric>

#include "../workloads/common.h"

constexpr int DIGITS = 16, BLOCK = 256;

__global__ void count(const uint32_t* keys, uint32_t* counts) {
  __shared__ uint32_t mine[DIGITS];
  if (threadIdx.x < DIGITS) mine[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&mine[keys[blockIdx.x * BLOCK + threadIdx.x] % DIGITS], 1);
  __syncthreads();
  if (threadIdx.x < DIGITS) counts[threadIdx.x * gridDim.x + blockIdx.x] = mine[threadIdx.x];
}

__global__ void scatter(const uint32_t* keys, const uint32_t* starts, uint32_t* sorted) {
  __shared__ uint32_t in_warp[BLOCK / 32][DIGITS];
  const uint32_t key = keys[blockIdx.x * BLOCK + threadIdx.x], digit = key % DIGITS, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (lane < DIGITS) in_warp[warp][lane] = 0;
  uint32_t peers = ~0u;
  for (int bit = 1; bit < DIGITS; bit *= 2) {
    const uint32_t set = __ballot_sync(~0u, digit & bit);
    peers &= digit & bit ? set : ~set;
  }
  uint32_t rank = __popc(peers & ((1u << lane) - 1));
  if (rank == 0) in_warp[warp][digit] = __popc(peers);
  __syncthreads();
  for (int earlier = 0; earlier < warp; earlier++) rank += in_warp[earlier][digit];
  sorted[starts[digit * gridDim.x + blockIdx.x] + rank] = key;
}

int main(int argc, char** argv) {
  const int n = start("radix_pass", argc, argv) ? 1 << 20 : 1 << 16, blocks = n / BLOCK;
  auto keys = Rng().words(n);
  uint32_t *d_keys = upload(keys), *d_counts = device_zeros<uint32_t>(DIGITS * blocks), *d_sorted = device_zeros<uint32_t>(n);
  count<<<blocks, BLOCK>>>(d_keys, d_counts);
  auto starts = download(d_counts, DIGITS * blocks);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0u);
  scatter<<<blocks, BLOCK>>>(d_keys, upload(starts), d_sorted);
  std::stable_sort(keys.begin(), keys.end(), [](uint32_t a, uint32_t b) { return a % DIGITS < b % DIGITS; });
  return finish(download(d_sorted, n) != keys);
}
