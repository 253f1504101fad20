// Small kernels of four kinds: 64-bit hashes, short loops round a barrier, tables in constant memory, and local arrays.
#include <algorithm>

#include "../workloads/common.h"

constexpr int THREADS = 256;
__constant__ uint32_t c_table[1024];
static uint32_t h_table[1024];

#ifdef __CUDA_ARCH__
#define TABLE c_table
#else
#define TABLE h_table
#endif

struct SmallestHash {
  __host__ __device__ uint32_t operator()(uint32_t seed) const {
    uint64_t x = seed, least = ~0ull;
    for (int i = 0; i < 48; i++) {
      uint64_t z = x += 0x9e3779b97f4a7c15;
      z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
      z = (z ^ z >> 27) * 0x94d049bb133111eb;
      z ^= z >> 31;
      if (z < least) least = z;
    }
    return uint32_t(least >> 24);
  }
};

struct DrawsBelow {
  __host__ __device__ uint32_t operator()(uint32_t seed) const {
    uint64_t x = seed | 1ull << 40, limit = uint64_t(seed) << 31;
    uint32_t below = 0;
    for (int i = 0; i < 64; i++) {
      x ^= x >> 12, x ^= x << 25, x ^= x >> 27;
      below += x * 0x2545f4914f6cdd1d < limit;
    }
    return below;
  }
};

struct Checksum {
  __host__ __device__ uint32_t operator()(uint32_t sum) const {
    for (int i = 0; i < 8; i++) sum = TABLE[sum & 255] ^ sum >> 8;
    return sum;
  }
};

struct Palette {
  __host__ __device__ uint32_t operator()(uint32_t pixel) const {
    uint32_t sum = 0;
    for (int i = 0; i < 8; i++) sum += TABLE[16 * i + (pixel >> 4 * i & 7)];
    return sum;
  }
};

struct Mode {
  __host__ __device__ uint32_t operator()(uint32_t x) const {
    uint32_t counts[32] = {}, most = 0;
    for (int i = 0; i < 24; i++) {
      x = x * 1664525 + 1013904223;
      const uint32_t count = ++counts[x >> 27];
      most = count > most ? count : most;
    }
    return most;
  }
};

struct Median {
  __host__ __device__ uint32_t operator()(uint32_t x) const {
    uint32_t sorted[12];
#pragma unroll 1
    for (int i = 0; i < 12; i++) {
      x = x * 1664525 + 1013904223;
      int at = i;
      for (; at > 0 && sorted[at - 1] > x; at--) sorted[at] = sorted[at - 1];
      sorted[at] = x;
    }
    return sorted[6];
  }
};

struct Lookups {
  __host__ __device__ uint32_t operator()(uint32_t x) const {
    uint32_t own[16], sum = 0;
    for (int i = 0; i < 16; i++) own[i] = x * (2 * i + 1);
    for (int i = 0; i < 48; i++) sum += own[(x = x * 1664525 + 1013904223) >> 28];
    return sum;
  }
};

template <class Function> __global__ void apply(const uint32_t* in, uint32_t* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = Function{}(in[i]);
}

// The cheapest way down `rows` rows, for a strip that narrows by a column on each side in each row.
__global__ void descend(const uint32_t* costs, uint32_t* out, int rows) {
  __shared__ int above[THREADS], here[THREADS];
  const int t = threadIdx.x, i = blockIdx.x * THREADS + t, west = max(t - 1, 0), east = min(t + 1, THREADS - 1);
  above[t] = costs[i] & 15;
  __syncthreads();
  for (int row = 1; row <= rows; row++) {
    const bool inside = t >= row && t < THREADS - row;
    if (inside) here[t] = min(min(above[west], above[t]), above[east]) + (costs[i] >> row & 15);
    __syncthreads();
    if (row == rows) break;
    if (inside) above[t] = here[t];
    __syncthreads();
  }
  if (t == THREADS / 2) out[blockIdx.x] = here[t];
}

__global__ void transposition_sort(const uint32_t* in, uint32_t* out, int phases) {
  __shared__ uint32_t keys[THREADS];
  const int t = threadIdx.x;
  keys[t] = in[blockIdx.x * THREADS + t];
  __syncthreads();
  for (int phase = 0; phase < phases; phase++) {
    if (t % 2 == phase % 2 && t + 1 < THREADS) {
      const uint32_t a = keys[t], b = keys[t + 1];
      keys[t] = min(a, b), keys[t + 1] = max(a, b);
    }
    __syncthreads();
  }
  out[blockIdx.x * THREADS + t] = keys[t];
}

int main(int argc, char** argv) {
  const int blocks = start("ordinary_code", argc, argv) ? 528 : 8, n = blocks * THREADS, rows = 24, phases = 48;
  Rng rng;
  for (uint32_t& word : h_table) word = rng.next();
  CHECK(cudaMemcpyToSymbol(c_table, h_table, sizeof h_table));
  const std::vector<uint32_t> in = rng.words(n);
  uint32_t *d_in = upload(in), *d_out = device_zeros<uint32_t>(n);
  long errors = 0;
  const auto check = [&](auto function) {
    apply<decltype(function)><<<blocks, THREADS>>>(d_in, d_out);
    const std::vector<uint32_t> out = download(d_out, n);
    for (int i = 0; i < n; i++) errors += out[i] != function(in[i]);
  };
  check(SmallestHash{}), check(DrawsBelow{}), check(Checksum{}), check(Palette{}), check(Mode{}), check(Median{}), check(Lookups{});

  descend<<<blocks, THREADS>>>(d_in, d_out, rows);
  std::vector<uint32_t> best(THREADS), next(THREADS);
  for (int t = 0; t < THREADS; t++) best[t] = in[t] & 15;
  for (int row = 1; row <= rows; row++, best = next) {
    for (int t = row; t < THREADS - row; t++) next[t] = std::min({best[t - 1], best[t], best[t + 1]}) + (in[t] >> row & 15);
  }
  errors += download(d_out, 1)[0] != best[THREADS / 2];

  transposition_sort<<<blocks, THREADS>>>(d_in, d_out, phases);
  std::vector<uint32_t> keys(in.begin(), in.begin() + THREADS);
  for (int phase = 0; phase < phases; phase++) {
    for (int t = phase % 2; t + 1 < THREADS; t += 2) std::sort(&keys[t], &keys[t] + 2);
  }
  return finish(errors + (download(d_out, THREADS) != keys));
}
