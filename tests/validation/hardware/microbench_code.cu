// Ordinary code on one SM, as users write it: 64-bit integers, short loops round a barrier, tables in constant memory,
// local arrays, and long stretches with no branch. Prints name,value,unit. Takes `quick`, and the sections to run.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_code.cu -o microbench_code
#include <algorithm>
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;

__device__ uint32_t elapsed, inputs[4096];
__device__ uint64_t sink;
static int short_run = 64;

// The first round warms the caches, and the second is timed.
template <class Body> __device__ __forceinline__ void timed(int trips, Body body) {
#pragma unroll 1
  for (int round = 0; round < 2; round++) {
    __syncthreads();
    const uint32_t begin = clock();
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) body(trip);
    __syncthreads();
    if (threadIdx.x == 0) elapsed = uint32_t(clock()) - begin;
  }
}

__device__ __forceinline__ void keep(uint64_t value) {
  if (value == 0x5bd1e995) sink = value;
}

using Kernel = void (*)(int trips, uint32_t a, uint32_t b);

void report(const string& name, Kernel kernel, std::initializer_list<int> warps, int steps, uint32_t a = 0, uint32_t b = 0) {
  for (const int count : warps) {
    const auto cycles = [&](int trips) {
      kernel<<<1, 32 * count>>>(trips, a, b);
      uint32_t value;
      CHECK(cudaGetLastError());
      CHECK(cudaMemcpyFromSymbol(&value, elapsed, sizeof value));
      return double(value);
    };
    const double slope = (cycles(2 * short_run) - cycles(short_run)) / short_run;
    printf("%s.%d_warps,%.2f,cycles\n", name.c_str(), count, slope / steps);
    fflush(stdout);
  }
}

// ---------------------------------------------------------------- 64-bit integers

enum Wide { Add, Xorshift, Splitmix, Congruential, HighProduct, Extremes, Rotate, ShiftByLane, Remainder, Fnv, Count, Collatz, Morton, Xoshiro };

template <Wide W> __global__ void __launch_bounds__(1024) wide(int trips, uint32_t, uint32_t) {
  const uint64_t* seeds = (const uint64_t*)inputs + threadIdx.x;
  uint64_t x = seeds[0], y = seeds[1], z = seeds[2], w = seeds[3];
  timed(trips, [&](int) {
#pragma unroll
    for (int step = 0; step < 8; step++) {
      if (W == Add) x += y, y += x;
      if (W == Xorshift) x ^= x << 13, x ^= x >> 7, x ^= x << 17;
      if (W == Splitmix) {
        x += 0x9e3779b97f4a7c15;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
        x = (x ^ x >> 27) * 0x94d049bb133111eb;
        x ^= x >> 31;
      }
      if (W == Congruential) x = x * y + z;
      if (W == HighProduct) x = __umul64hi(x, y) ^ x * y;
      if (W == Extremes) x += y, z = x < z ? x : z, w = int64_t(x) > int64_t(w) ? x : w, y ^= z + w;
      if (W == Rotate) x += y, y = (y << 13 | y >> 51) ^ x, x = x << 32 | x >> 32;
      if (W == ShiftByLane) x = (x << (y & 63)) + (z >> (x & 63)), y += x;
      if (W == Remainder) x = (x * y + z) % 1000000007;
      if (W == Fnv) x = (x ^ (y >> 8 * step & 255)) * 0x100000001b3;
      if (W == Count) x = (x ^ y) + __popcll(x) + __clzll(x);
      if (W == Collatz) x = x & 1 ? 3 * x + 1 : x >> 1, z += x > y;
      if (W == Morton) x = (x | x << 16) & 0x0000ffff0000ffff, x = (x | x << 8) & 0x00ff00ff00ff00ff, x = (x | x << 4) + y;
      if (W == Xoshiro) {
        const uint64_t t = y << 17, five = y * 5;
        z ^= x, w ^= y, y ^= z, x ^= w, z ^= t, w = (w << 45 | w >> 19) + (five << 7 | five >> 57) * 9;
      }
    }
  });
  keep(x ^ y ^ z ^ w);
}

template <Wide... Kinds> void report_wide(std::initializer_list<const char*> names) {
  auto name = names.begin();
  (report(string("wide_integers.") + *name++, wide<Kinds>, {1, 16}, 8), ...);
}

// ---------------------------------------------------------------- short loops round a barrier

enum Loop { Path, Tree, Exchange, Scan, Wavefront, Relax, Clamp };

template <Loop L> __global__ void __launch_bounds__(1024) short_loop(int trips, uint32_t low, uint32_t) {
  __shared__ int now[1025], next[1025];
  const int t = threadIdx.x, n = blockDim.x, west = max(t - 1, 0), east = min(t + 1, n - 1);
  int own = now[t] = next[t] = inputs[t] >> 12;
  timed(trips, [&](int trip) {
    if (L == Path) {
      const bool inside = t >= (trip & 7) + 1 && t <= n - (trip & 7) - 2 && t >= int(low);
      if (inside) next[t] = min(min(now[west], now[t]), now[east]) + (inputs[(trip & 1) * n + t] >> 28);
      __syncthreads();
      if (inside) now[t] = next[t];
    }
    if (L == Tree) {
      const int half = n >> 1 + (trip & 3);
      if (t < half) now[t] = max(now[t], now[t + half]);
    }
    if (L == Exchange) {
      const int other = t ^ 1 << (trip & 3);
      if (other > t) {
        const int a = now[t], b = now[other];
        now[t] = min(a, b), now[other] = max(a, b);
      }
    }
    if (L == Scan) {
      const int reach = 1 << (trip & 3);
      if (t >= reach) own = max(own, now[t - reach]);
      __syncthreads();
      now[t] = own;
    }
    if (L == Wavefront) {
      int *from = trip & 1 ? now : next, *to = trip & 1 ? next : now;
      if (t <= n - (trip & 15) && t > int(low)) to[t] = own = max(max(from[t - 1] - 1, from[t] - 1), max(own + 2, 0));
    }
    if (L == Relax) {
      const float through = __int_as_float(now[trip & 31]) + __int_as_float(next[t]);
      if (t != (trip & 31)) now[t] = __float_as_int(fminf(__int_as_float(now[t]), through));
    }
    if (L == Clamp) {
      if (t + trip % 4 < n) own = min(max(own + now[min(t + trip % 4, n - 1)], int(low)), 1 << 20);
    }
    __syncthreads();
  });
  keep(own + now[t]);
}

template <Loop... Kinds> void report_loops(std::initializer_list<const char*> names) {
  auto name = names.begin();
  (report(string("barrier_loop.") + *name++, short_loop<Kinds>, {1, 8, 32}, 1), ...);
}

// ---------------------------------------------------------------- constant memory

__constant__ uint64_t constant_zeros[4096];

// The lanes read `distinct` places that lie `stride` bytes apart. With one chain, each load needs the one before.
template <class T, int Chains, bool BesideShared = false>
__global__ void __launch_bounds__(1024) constant_loads(int trips, uint32_t distinct, uint32_t stride) {
  __shared__ uint32_t words[32];
  words[threadIdx.x % 32] = 0;
  uint32_t at[Chains], other = 0;
  for (int k = 0; k < Chains; k++) at[k] = threadIdx.x % distinct * stride + inputs[k] * (stride >> 20);
  timed(trips, [&](int) {
#pragma unroll
    for (int step = 0; step < 4; step++) {
      const T value = *(const T*)((const char*)constant_zeros + at[step % Chains]);
      at[step % Chains] += uint32_t(value) + uint32_t(uint64_t(value) >> 32);
      if (BesideShared) other = words[words[other]];
    }
  });
  for (int k = 0; k < Chains; k++) keep(at[k] + other);
}

// Each lane looks up random words of a table of `bytes`.
__global__ void __launch_bounds__(1024) constant_table(int trips, uint32_t bytes, uint32_t) {
  uint32_t x = inputs[threadIdx.x], sum = 0;
  timed(trips, [&](int) {
#pragma unroll
    for (int step = 0; step < 4; step++) {
      x = x * 1664525 + 1013904223;
      sum += *(const uint32_t*)((const char*)constant_zeros + (x >> 12 & (bytes - 4)));
    }
  });
  keep(sum);
}

void report_constants() {
  for (const uint32_t distinct : {1, 2, 4, 8, 32}) {
    const string name = "constant_lanes." + to_string(distinct) + "_words";
    report(name + ".dependent", constant_loads<uint32_t, 1>, {1}, 4, distinct, 4);
    report(name, constant_loads<uint32_t, 4>, {1, 2, 4, 16}, 4, distinct, 4);
  }
  for (const uint32_t stride : {64, 256}) {
    for (const uint32_t distinct : {4, 32}) {
      const string name = "constant_lanes." + to_string(distinct) + "_words_" + to_string(stride) + "B_apart";
      report(name + ".dependent", constant_loads<uint32_t, 1>, {1}, 4, distinct, stride);
      report(name, constant_loads<uint32_t, 4>, {1, 16}, 4, distinct, stride);
    }
  }
  report("constant_lanes.32_bytes", constant_loads<uint8_t, 4>, {1, 16}, 4, 32, 1);
  report("constant_lanes.8_double_words", constant_loads<uint64_t, 4>, {1, 16}, 4, 8, 8);
  report("constant_lanes.8_words.beside_shared", constant_loads<uint32_t, 4, true>, {1, 16}, 4, 8, 4);
  for (const uint32_t bytes : {64, 1024, 4096, 16384})
    report("constant_table." + to_string(bytes) + "B", constant_table, {1, 4, 16}, 4, bytes);
}

// ---------------------------------------------------------------- local arrays

enum Use { Read, Chase, Write, Tally, WriteThenRead };

// `spread` is how many different elements the lanes of a warp pick.
template <Use U, class T, int N> __global__ void __launch_bounds__(1024) local_array(int trips, uint32_t spread, uint32_t zero) {
  T own[N];
#pragma unroll 1
  for (int k = 0; k < N; k++) own[k] = T{} + zero;
  uint32_t x = inputs[threadIdx.x % spread], sum = 0;
  timed(trips, [&](int) {
#pragma unroll
    for (int step = 0; step < 4; step++) {
      x = x * 1664525 + 1013904223;
      const uint32_t at = (x >> 16) % N;
      if (U == Read) sum += own[at] + (uint64_t(own[at]) >> 32);
      if (U == Chase) sum = own[at + sum];
      if (U == Write) own[at] = x;
      if (U == Tally) own[at]++;
      if (U == WriteThenRead) own[at] = sum, sum = own[at + zero];
    }
  });
  keep(sum + own[x % N]);
}

template <class T, int N, Use... Uses> void report_local(const string& array, std::initializer_list<const char*> names) {
  for (const uint32_t spread : {1, 4, 32}) {
    auto name = names.begin();
    (report("local_array." + array + "." + *name++ + "." + to_string(spread) + "_places", local_array<Uses, T, N>, {1, 16}, 4, spread), ...);
  }
}

// ---------------------------------------------------------------- long stretches with no branch

enum Stretch { SharedStencil, GlobalPolynomial, TableRounds, Butterflies, Tile };

template <Stretch S> __global__ void __launch_bounds__(512) stretch(int trips, uint32_t zero, uint32_t) {
  __shared__ __align__(16) float words[4096];
  for (int k = threadIdx.x; k < 4096; k += blockDim.x) words[k] = 0;
  constexpr int N = S == Tile ? 64 : 8;
  float v[N];
  for (int k = 0; k < N; k++) v[k] = __uint_as_float(inputs[threadIdx.x + k] & zero);
  timed(trips, [&](int trip) {
    const int t = threadIdx.x + (trip & zero);
#pragma unroll
    for (int step = 0; step < (S == Tile ? 4 : 16); step++) {
      if constexpr (S == SharedStencil) {
        const float* at = words + t + 96 * step;
        v[step % 8] += (at[0] + at[2]) * (at[33] - at[1]) + at[65] * at[1];
      }
      if constexpr (S == GlobalPolynomial) {
        const float x = __uint_as_float(inputs[t + 32 * step]);
        v[0] += (((x * 0.3f + 0.7f) * x + 1.1f) * x + 1.3f) * x + __expf(x);
      }
      if constexpr (S == TableRounds) {
        const uint32_t a = __float_as_uint(v[step % 4]), b = __float_as_uint(v[(step + 1) % 4]);
        const uint32_t* table = (const uint32_t*)words;
        v[step % 4] = __uint_as_float(table[a & 255] ^ table[256 + (b >> 8 & 255)] ^ table[512 + (a >> 24)] ^ b << 3);
      }
      if constexpr (S == Butterflies) {
        const float w = words[t + 64 * step], a = v[step % 8], b = v[(step + 3) % 8];
        v[step % 8] = a + w * b, v[(step + 3) % 8] = a - w * b;
        if (step % 4 == 3) words[2048 + threadIdx.x + 128 * step / 4] = a;
      }
      if constexpr (S == Tile) {
        __align__(16) float a[8], b[8];
        for (int half = 0; half < 2; half++) {
          ((float4*)a)[half] = ((const float4*)words)[64 * step + 32 * half + t / 16];
          ((float4*)b)[half] = ((const float4*)words)[512 + 64 * step + 16 * half + t % 16];
        }
        for (int k = 0; k < 64; k++) v[k] += a[k / 8] * b[k % 8];
      }
    }
  });
  float sum = 0;
  for (int k = 0; k < N; k++) sum += v[k];
  keep(__float_as_uint(sum));
}

template <Stretch... Kinds> void report_stretches(std::initializer_list<const char*> names) {
  auto name = names.begin();
  (report(string("stretch.") + *name++, stretch<Kinds>, {1, 8, 16}, 1), ...);
}

int main(int argc, char** argv) {
  std::vector<string> sections(argv + 1, argv + argc);
  if (!sections.empty() && sections.front() == "quick") short_run = 16, sections.erase(sections.begin());
  const auto wanted = [&](const char* name) { return sections.empty() || std::count(sections.begin(), sections.end(), name); };
  CHECK(cudaMemcpyToSymbol(inputs, Rng{}.words(4096).data(), sizeof inputs));
  puts("name,value,unit");
  if (wanted("integers")) {
    report_wide<Add, Xorshift, Splitmix, Congruential, HighProduct, Extremes, Rotate, ShiftByLane, Remainder, Fnv, Count, Collatz, Morton, Xoshiro>(
        {"add", "xorshift", "splitmix", "congruential", "high_product", "extremes", "rotate", "shift_by_lane", "remainder", "fnv",
         "count_bits", "collatz", "morton", "xoshiro"});
  }
  if (wanted("loops"))
    report_loops<Path, Tree, Exchange, Scan, Wavefront, Relax, Clamp>({"path", "tree", "exchange", "scan", "wavefront", "relax", "clamp"});
  if (wanted("constant")) report_constants();
  if (wanted("stretches")) {
    report_stretches<SharedStencil, GlobalPolynomial, TableRounds, Butterflies, Tile>(
        {"shared_stencil", "global_polynomial", "table_rounds", "butterflies", "tile_8x8"});
  }
  if (wanted("local")) {
    report_local<uint32_t, 32, Read, Chase, Write, Tally, WriteThenRead>("32_words", {"read", "chase", "write", "tally", "write_then_read"});
    report_local<uint32_t, 8, Read, Tally>("8_words", {"read", "tally"});
    report_local<uint32_t, 256, Read, Tally>("256_words", {"read", "tally"});
    report_local<uint8_t, 64, Read, Tally>("64_bytes", {"read", "tally"});
    report_local<uint64_t, 16, Read, Tally>("16_double_words", {"read", "tally"});
  }
}
