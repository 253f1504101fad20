// What operands cost: reads of the register file, and wide accesses to shared memory and L1. Prints name,value,unit.
// The arithmetic is plain C++, so that the assembler allocates and reuses registers as it does for users.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_operands.cu -o microbench_operands
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;

__device__ uint32_t elapsed;
__device__ float sink;

// The second of two rounds is timed.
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

// Values of which the compiler knows nothing.
template <class T, int N> struct Values {
  T at[N];
  __device__ explicit Values(const float* zeros) {
    for (int k = 0; k < N; k++) at[k] = *(const volatile T*)((const T*)zeros + threadIdx.x % 32 + k);
  }
  __device__ void keep() const {
    T sum = 0;
    for (int k = 0; k < N; k++) sum += at[k];
    if (sum == T(12345)) sink = sum;
  }
};

template <class Launch> double cycles_per_trip(Launch launch) {
  const auto cycles = [&](int trips) {
    launch(trips);
    uint32_t value;
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyFromSymbol(&value, elapsed, sizeof value));
    return double(value);
  };
  return (cycles(64) - cycles(32)) / 32;
}

void report(const string& name, double value, const char* unit) { printf("%s,%.3f,%s\n", name.c_str(), value, unit); }

// ---------------------------------------------------------------- the register file

constexpr int OPERATIONS = 256;
enum Pattern { TwoOperands, ThreeOperands, OneShared, Tile, BesideLogic };

template <Pattern P, class T, int Side = 4> __global__ void __launch_bounds__(512) arithmetic(int trips, const float* zeros) {
  constexpr int N = P == Tile ? Side * Side : 16;
  Values<T, N> sums(zeros);
  const Values<T, P == Tile ? Side : N> a(zeros), b(zeros);
  Values<uint32_t, 24> words(zeros);
  timed(trips, [&](int) {
#pragma unroll
    for (int i = 0; i < OPERATIONS; i++) {
      const int k = i % N;
      T& sum = sums.at[k];
      if constexpr (P == TwoOperands) sum += a.at[k];
      if constexpr (P == ThreeOperands) sum = fma(a.at[k], b.at[k], sum);
      if constexpr (P == OneShared) sum = fma(a.at[0], b.at[k], sum);
      if constexpr (P == Tile) sum = fma(a.at[k / Side], b.at[k % Side], sum);
      if constexpr (P == BesideLogic) {
        uint32_t* const w = words.at + i / 2 % 8;
        if (i % 2 == 0) sum = fma(a.at[k], b.at[k], sum);
        else w[0] = __funnelshift_l(w[0], w[8], w[16]);
      }
    }
  });
  sums.keep();
  if (P == BesideLogic) words.keep();
}

// The inner loop of a matrix product: each step loads a row and a column of the tile, 128 bits at a time.
template <int Side> __global__ void __launch_bounds__(512) tile_from_shared(int trips, const float* zeros) {
  constexpr int STEPS = 4 * OPERATIONS / (Side * Side);
  __shared__ __align__(16) float tiles[2][STEPS][16 * Side];
  for (int i = threadIdx.x; i < 2 * STEPS * 16 * Side; i += blockDim.x) (&tiles[0][0][0])[i] = zeros[0];
  Values<float, Side * Side> sums(zeros);
  const int x = threadIdx.x % 16, y = threadIdx.x / 16 % 16;
  timed(trips, [&](int) {
    asm volatile("" ::: "memory");
#pragma unroll
    for (int k = 0; k < STEPS; k++)
#pragma unroll
      for (int i = 0; i < Side * Side; i++) {
        const int row = i / Side, column = i % Side;
        sums.at[i] += tiles[0][k][row / 4 * 64 + 4 * y + row % 4] * tiles[1][k][column / 4 * 64 + 4 * x + column % 4];
      }
    __syncwarp();
    if (sums.at[0] == 12345) tiles[0][0][x] = 1;
  });
  sums.keep();
}

void registers(const float* zeros) {
  const auto run = [&](const string& name, auto kernel, int operations = OPERATIONS) {
    for (const int warps : {1, 2, 4})
      report("operands." + name + "." + to_string(warps) + "_warps",
             cycles_per_trip([&](int trips) { kernel<<<1, 128 * warps>>>(trips, zeros); }) / (operations * warps), "cycles");
  };
  run("add", arithmetic<TwoOperands, float>);
  run("fma", arithmetic<ThreeOperands, float>);
  run("fma_one_shared", arithmetic<OneShared, float>);
  run("fma_tile_4", arithmetic<Tile, float, 4>);
  run("fma_tile_8", arithmetic<Tile, float, 8>);
  run("fma_beside_logic", arithmetic<BesideLogic, float>);
  run("double_add", arithmetic<TwoOperands, double>);
  run("double_fma", arithmetic<ThreeOperands, double>);
  run("double_fma_tile_4", arithmetic<Tile, double, 4>);
  run("loaded_tile_4", tile_from_shared<4>, 4 * OPERATIONS);
  run("loaded_tile_8", tile_from_shared<8>, 4 * OPERATIONS);
}

// ---------------------------------------------------------------- wide accesses

template <int Bytes> __device__ uint32_t last_word_at(uint32_t address) {
  uint32_t word;
  if (Bytes == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(word) : "r"(address));
  if (Bytes == 8) asm volatile("{ .reg .b32 a; ld.volatile.shared.v2.u32 {a, %0}, [%1]; }" : "=r"(word) : "r"(address));
  if (Bytes == 16) asm volatile("{ .reg .b32 a, b, c; ld.volatile.shared.v4.u32 {a, b, c, %0}, [%1]; }" : "=r"(word) : "r"(address));
  return word;
}

// Lane l reads item l / together % items, which holds its own address.
template <int Bytes, int Chains> __global__ void chase(int trips, uint32_t together, uint32_t items) {
  __shared__ __align__(16) uint32_t words[32 * Bytes / 4];
  const uint32_t base = __cvta_generic_to_shared(words);
  for (int i = threadIdx.x; i < 32 * Bytes / 4; i += blockDim.x) words[i] = base + i * 4 / Bytes * Bytes;
  uint32_t at[Chains];
  for (uint32_t& address : at) address = base + threadIdx.x % 32 / together % items * Bytes;
  timed(trips, [&](int) {
#pragma unroll
    for (int i = 0; i < 32; i++) at[i % Chains] = last_word_at<Bytes>(at[i % Chains]);
  });
  for (const uint32_t address : at)
    if (address == 12345) sink = 1;
}

// The same through L1, where every item is zero. The assembler would narrow a load with unused words.
template <class T, int Chains> __global__ void chase_global(int trips, uint32_t together, uint32_t items, const float* zeros) {
  const char* const item = (const char*)zeros + threadIdx.x % 32 / together % items * sizeof(T);
  uint32_t offsets[Chains] = {};
  timed(trips, [&](int) {
#pragma unroll
    for (int i = 0; i < 32; i++) {
      uint32_t& word = offsets[i % Chains];
      if (sizeof(T) == 4) asm volatile("ld.relaxed.cta.global.u32 %0, [%1];" : "=r"(word) : "l"(item + word));
      if (sizeof(T) == 8) asm volatile("{ .reg .b32 a; ld.relaxed.cta.global.v2.u32 {a, %0}, [%1]; or.b32 %0, %0, a; }" : "=r"(word) : "l"(item + word));
      if (sizeof(T) == 16)
        asm volatile("{ .reg .b32 a, b, c; ld.relaxed.cta.global.v4.u32 {a, b, c, %0}, [%1]; lop3.b32 a, a, b, c, 254; or.b32 %0, %0, a; }"
                     : "=r"(word) : "l"(item + word));
    }
  });
  for (const uint32_t offset : offsets)
    if (offset == 12345) sink = 1;
}

template <int Bytes> __global__ void store_run(int trips, uint32_t together, uint32_t items) {
  __shared__ __align__(16) uint32_t words[32 * Bytes / 4];
  const uint32_t at = __cvta_generic_to_shared(words) + threadIdx.x % 32 / together % items * Bytes;
  timed(trips, [&](int trip) {
#pragma unroll
    for (int i = 0; i < 32; i++) {
      if (Bytes == 4) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(at), "r"(trip + at));
      if (Bytes == 8) asm volatile("st.volatile.shared.v2.u32 [%0], {%1, %0};" ::"r"(at), "r"(trip + at));
      if (Bytes == 16) asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %0, %1, %0};" ::"r"(at), "r"(trip + at));
    }
  });
}

template <class T> void wide_accesses(const float* zeros) {
  constexpr int Bytes = sizeof(T);
  struct Lanes {
    const char* name;
    uint32_t together, items;
  };
  for (const Lanes& lanes : {Lanes{"one_item", 32, 1}, {"item_by_half", 16, 2}, {"8_items", 1, 8}, {"16_items", 1, 16}, {"32_items", 1, 32}}) {
    const string name = "wide." + to_string(8 * Bytes) + "_bit." + lanes.name;
    const auto run = [&](auto kernel, int warps, auto... more) {
      return cycles_per_trip([&](int trips) { kernel<<<1, 32 * warps>>>(trips, lanes.together, lanes.items, more...); }) / (32 * warps);
    };
    report(name + ".latency", run(chase<Bytes, 1>, 1), "cycles");
    report(name + ".one_warp_interval", run(chase<Bytes, 16>, 1), "cycles");
    report(name + ".interval", run(chase<Bytes, 8>, 16), "cycles");
    report(name + ".global_latency", run(chase_global<T, 1>, 1, zeros), "cycles");
    report(name + ".global_interval", run(chase_global<T, 8>, 16, zeros), "cycles");
    if (lanes.items != 32) continue;
    report(name + ".one_warp_store_interval", run(store_run<Bytes>, 1), "cycles");
    report(name + ".store_interval", run(store_run<Bytes>, 16), "cycles");
  }
}

int main() {
  puts("name,value,unit");
  const float* const zeros = device_zeros<float>(512);
  registers(zeros);
  wide_accesses<uint32_t>(zeros), wide_accesses<uint2>(zeros), wide_accesses<uint4>(zeros);
}
