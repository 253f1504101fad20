// What microbench.cu leaves out of the memory system: cold starts, instruction fetch, latency under load, stores that
// follow each other, and local memory. Prints name,value,unit; arguments choose groups, and `flushed` says that
// something else empties the caches before each launch.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_traffic.cu -o microbench_traffic
// The `cold` rows are taken under `ncu --cache-control all --clock-control none --metrics sm__cycles_active.max`.
#include <algorithm>
#include <numeric>
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;

constexpr int SMS = 132, STAMPS = 16;
constexpr size_t MiB = 1 << 20;
__device__ uint32_t stamps[SMS * STAMPS];
__device__ uint32_t sink;
static char* arena;
static bool flushed;

void report(const string& name, double value, const char* unit) { printf("%s,%.2f,%s\n", name.c_str(), value, unit); }

// The mean over the first `blocks` blocks.
double stamp(int blocks, int index = 0) {
  uint32_t all[SMS * STAMPS];
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpyFromSymbol(all, stamps, sizeof all));
  double sum = 0;
  for (int block = 0; block < blocks; block++) sum += all[block * STAMPS + index];
  return sum / blocks;
}

__device__ void keep(uint32_t value) {
  if (value == 0x5bd1e995) sink = value;
}

// The second of two rounds is timed.
template <class Body> __device__ __forceinline__ void timed(int trips, Body body) {
#pragma unroll 1
  for (int round = 0; round < 2; round++) {
    __syncthreads();
    const uint32_t begin = clock();
#pragma unroll 1
    for (int i = 0; i < trips; i++) body(round * trips + i);
    __syncthreads();
    if (threadIdx.x == 0 && blockIdx.x < SMS) stamps[blockIdx.x * STAMPS] = uint32_t(clock()) - begin;
  }
}

// ---------------------------------------------------------------- cold starts

// Two trips without a load warm the code. Then each pair of trips reads two lines of a new page.
__global__ void first_touches(const char* data, size_t page_stride, size_t block_stride) {
  __shared__ uint32_t times[STAMPS + 1];
  uint32_t value = 0;
#pragma unroll 1
  for (int i = 0; i <= STAMPS; i++) {
    times[i] = clock() + value;
    const char* at = data + i / 2 * page_stride + i % 2 * 1024 + blockIdx.x * block_stride + value;
    if (i >= 2) value = __ldcg((const uint32_t*)at);
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p trap; }" ::"r"(value) : "memory");
  }
  for (int i = 0; i < STAMPS; i++) stamps[blockIdx.x * STAMPS + i] = times[i + 1] - times[i];
}

// Dependent operations take 4 cycles each, so what a stretch takes beyond that is waiting for code.
template <int Stretch> __global__ void straight_code() {
  uint32_t times[STAMPS + 1], x = threadIdx.x;
#pragma unroll
  for (int i = 0; i < STAMPS * Stretch; i++) {
    if (i % Stretch == 0) times[i / Stretch] = clock();
    else asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+r"(x));
  }
  times[STAMPS] = clock();
  keep(x);
#pragma unroll
  for (int i = 0; i < STAMPS; i++) stamps[blockIdx.x * STAMPS + i] = times[i + 1] - times[i];
}

__constant__ uint32_t constant_zeros[4096];

__global__ void first_constants(uint32_t stride) {
  __shared__ uint32_t times[STAMPS + 1];
  uint32_t value = 0;
#pragma unroll 1
  for (int i = 0; i <= STAMPS; i++) {
    times[i] = clock() + value;
    if (i >= 2) value = constant_zeros[(i - 2) * stride + value];
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p trap; }" ::"r"(value) : "memory");
  }
  for (int i = 0; i < STAMPS; i++) stamps[blockIdx.x * STAMPS + i] = times[i + 1] - times[i];
}

void report_stamps(const string& name, int blocks) {
  for (int i = 0; i < STAMPS; i++) report(name + "." + to_string(i), stamp(blocks, i), "cycles");
}

void cold() {
  for (const int blocks : {1, SMS}) {
    const string sms = "." + to_string(blocks) + "_sms";
    for (const size_t stride : {size_t(1) << 19, 2 * MiB, 32 * MiB}) {
      first_touches<<<blocks, 1>>>(arena, stride, 2048);
      report_stamps("cold.load.every_" + to_string(stride >> 10) + "KiB" + sms, blocks);
    }
    straight_code<32><<<blocks, 1>>>();
    report_stamps("cold.code.512B" + sms, blocks);
    straight_code<256><<<blocks, 1>>>();
    report_stamps("cold.code.4KiB" + sms, blocks);
    first_constants<<<blocks, 1>>>(16);
    report_stamps("cold.constant.every_64B" + sms, blocks);
  }
}

// ---------------------------------------------------------------- instruction fetch

template <int KiB> __global__ void long_loop(int trips) {
  uint32_t x[8];
  for (int k = 0; k < 8; k++) x[k] = threadIdx.x + k;
  timed(trips, [&](int) {
#pragma unroll
    for (int k = 0; k < KiB * 64; k++) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+r"(x[k % 8]));
  });
  for (int k = 0; k < 8; k++) keep(x[k]);
}

template <int KiB> void fetch_of() {
  for (const int threads : {32, 512}) {
    long_loop<KiB><<<1, threads>>>(2);
    report("fetch." + to_string(KiB) + "KiB." + to_string(threads) + "_threads", stamp(1) / (2 * KiB * 64), "cycles/instruction");
  }
}

void fetch() { fetch_of<8>(), fetch_of<24>(), fetch_of<48>(), fetch_of<96>(), fetch_of<160>(); }

// ---------------------------------------------------------------- latency under load

__device__ uint32_t any_of(uint32_t value) { return value; }
__device__ uint32_t any_of(uint4 value) { return value.x | value.y | value.z | value.w; }

// Each warp waits for one load before the next, so a trip takes the mean latency; with `Together`, the block's worst.
template <class T, bool Writes, bool Together> __global__ void closed_loop(const T* from, T* to, int trips) {
  uint32_t zero = 0;
  timed(trips, [&](int trip) {
    const size_t at = (size_t(trip) * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x + zero;
    const T value = __ldcg(from + at);
    if (Writes) to[at] = value;
    zero = any_of(value);
    if (Together) zero = __syncthreads_or(zero);
  });
  keep(zero);
}

__global__ void sweep(const uint4* data) { keep(data[blockIdx.x * 256 + threadIdx.x].x); }

void loaded() {
  const auto run = [](const string& name, auto kernel, auto* data, int warps) {
    if (!flushed) sweep<<<56 * MiB / 4096, 256>>>((uint4*)(arena + 512 * MiB));  // Leaves nothing else in L2.
    const int trips = warps * sizeof *data > 128 ? 12 : 24;
    kernel<<<SMS * std::max(warps / 8, 1), 32 * std::min(warps, 8)>>>(data, data + 256 * MiB / sizeof *data, trips);
    report("loaded." + name + "." + to_string(warps * 32 * sizeof *data) + "B_per_sm", stamp(SMS) / trips, "cycles");
  };
  for (const int warps : {1, 8, 32, 64}) run("read_128B", closed_loop<uint32_t, false, false>, (uint32_t*)arena, warps);
  for (const int warps : {8, 32, 64}) run("read_128B_together", closed_loop<uint32_t, false, true>, (uint32_t*)arena, warps);
  for (const int warps : {8, 32, 64}) run("copy_128B", closed_loop<uint32_t, true, false>, (uint32_t*)arena, warps);
  for (const int warps : {8, 16, 32, 64}) run("read_512B", closed_loop<uint4, false, false>, (uint4*)arena, warps);
  for (const int warps : {16, 32}) run("read_512B_together", closed_loop<uint4, false, true>, (uint4*)arena, warps);
  for (const int warps : {16, 32, 64}) run("copy_512B", closed_loop<uint4, true, false>, (uint4*)arena, warps);
}

// ---------------------------------------------------------------- stores that follow each other

// Eight stores in a row. Lanes lie `lane` bytes apart, a warp's stores `step` bytes, and its trips `trip` bytes.
__global__ void store_run(char* data, int trips, uint32_t lane, uint32_t step, uint32_t trip) {
  char* const mine = data + (blockIdx.x * blockDim.x + threadIdx.x) / 32 * size_t(32768 + 512) + threadIdx.x % 32 * lane;
  timed(trips, [&](int i) {
#pragma unroll
    for (int k = 0; k < 8; k++) asm volatile("st.global.u32 [%0], %1;" ::"l"(mine + i % 4 * trip + k * step), "r"(i) : "memory");
  });
}

// A store, then a load of the same or the next word, on which the next trip depends.
__global__ void store_then_load(uint32_t* data, int trips, uint32_t lane, uint32_t apart, uint32_t trip) {
  uint32_t zero = 0;
  timed(trips, [&](int i) {
    uint32_t* const at = data + threadIdx.x * lane + i * trip + zero;
    asm volatile("st.global.u32 [%0], %1;" ::"l"(at), "r"(zero) : "memory");
    asm volatile("ld.global.u32 %0, [%1];" : "=r"(zero) : "l"(at + apart) : "memory");
  });
  keep(zero);
}

void stores() {
  struct Pattern {
    const char* name;
    uint32_t lane, step, trip;
  };
  for (const Pattern& p : {Pattern{"distinct_lines", 4, 128, 1024}, {"same_line", 4, 0, 0}, {"same_word", 0, 0, 0},
                           {"fields_of_8B", 8, 4, 1024}, {"fields_of_32B", 32, 4, 1024}, {"fields_of_64B", 64, 4, 2048},
                           {"fields_of_128B", 128, 4, 4096}, {"same_scattered", 128, 0, 0}, {"distinct_scattered", 1024, 128, 32}})
    for (const int threads : {32, 512}) {
      store_run<<<1, threads>>>(arena + 768 * MiB, 64, p.lane, p.step, p.trip);
      report(string("stores.") + p.name + "." + to_string(threads) + "_threads", stamp(1) / (64 * 8 * threads / 32), "cycles/instruction");
    }
  for (const Pattern& p : {Pattern{"whole_held", 1, 0, 0}, {"whole_new", 1, 0, 1024}, {"part_held", 8, 0, 0},
                           {"part_new", 8, 0, 1024}, {"beside_part_new", 8, 1, 1024}}) {
    sweep<<<256, 256>>>((uint4*)arena);
    store_then_load<<<1, 32>>>((uint32_t*)arena, 64, p.lane, p.step, p.trip);
    report(string("stores.load_after.") + p.name, stamp(1) / 64, "cycles");
  }
}

// Each warp writes 16 by 256 sums of a product as halves, from the lanes in which a tensor core leaves them.
template <bool ByColumn> __global__ void tile_stores(uint16_t* matrix) {
  constexpr int SIDE = 2048;
  const int row = blockIdx.x % 16 * 128 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const int column = blockIdx.x / 16 * 256 + threadIdx.x % 4 * 2;
  timed(32, [&](int i) {
    uint16_t* const at = matrix + i / 32 * SIDE * SIDE;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      const int y = row + k / 2 * 8, x = column + i % 32 * 8 + k % 2;
      asm volatile("st.global.u16 [%0], %1;" ::"l"(at + (ByColumn ? x * SIDE + y : y * SIDE + x)), "h"(uint16_t(i)) : "memory");
    }
  });
}

void joined() {
  for (const bool by_column : {true, false})
    for (const auto& [blocks, warps] : {std::pair{1, 2}, {1, 4}, {1, 8}, {128, 4}, {128, 8}}) {
      (by_column ? tile_stores<true> : tile_stores<false>)<<<blocks, 32 * warps>>>((uint16_t*)arena);
      report(string("joined.tile_by_") + (by_column ? "column." : "row.") + to_string(blocks) + "_blocks_of_" + to_string(warps) + "_warps",
             stamp(blocks) / (128 * warps), "cycles/instruction");
    }
}

// ---------------------------------------------------------------- local memory

// Lanes use `spread` different elements of their arrays.
__global__ void local_stores(int trips, uint32_t spread, uint32_t zero) {
  uint32_t array[40];
  for (int k = 0; k < 40; k++) array[k + zero] = zero;
  volatile uint32_t* const mine = array + threadIdx.x % spread;
  timed(trips, [&](int) {
#pragma unroll
    for (int k = 0; k < 8; k++) mine[k] = zero;
  });
  keep(array[zero]);
}

void local() {
  for (const uint32_t spread : {1, 4, 32})
    for (const int threads : {32, 512}) {
      local_stores<<<1, threads>>>(32, spread, 0);
      report("local.store." + to_string(spread) + "_lines." + to_string(threads) + "_threads", stamp(1) / (32 * 8 * threads / 32), "cycles/access");
    }
}

// ---------------------------------------------------------------- what a block's start costs

// Lanes agree on the index, but the assembler cannot know, so these are indexed loads of constants.
template <class T> __global__ void constant_run(int trips, uint32_t zero) {
  T sum = 0;
  timed(trips, [&](int i) {
    const T* const at = (const T*)constant_zeros + (threadIdx.x + i) * zero;
#pragma unroll
    for (int k = 0; k < 16; k++) sum ^= at[4 * k];
  });
  keep(uint32_t(sum) ^ uint32_t(uint64_t(sum) >> 32));
}

// A block waits for `cycles`. With one to an SM, what a round of blocks takes beyond that is their turnaround.
__global__ void wait_in_block(uint32_t cycles) {
  const uint32_t begin = clock();
  if (blockIdx.x == 0 && threadIdx.x == 0) sink = begin;
  while (uint32_t(clock()) - begin < cycles) {}
}

// The usual start of a kernel, and no more.
__global__ void only_indices(const uint32_t* a, const uint32_t* b, uint32_t n) {
  const uint32_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (a + x + y * n == b) sink = x;
}

template <class Launch> double device_cycles(Launch launch) {
  cudaEvent_t begin, end;
  CHECK(cudaEventCreate(&begin));
  CHECK(cudaEventCreate(&end));
  wait_in_block<<<1, 32>>>(60000);  // What follows queues up behind it.
  CHECK(cudaEventRecord(begin));
  launch();
  CHECK(cudaEventRecord(end));
  CHECK(cudaEventSynchronize(end));
  float ms;
  int khz;
  CHECK(cudaEventElapsedTime(&ms, begin, end));
  CHECK(cudaDeviceGetAttribute(&khz, cudaDevAttrClockRate, 0));
  return double(ms) * khz;
}

// Cycles for each of `count` more of something.
template <class Launch> double slope(int count, Launch launch) {
  launch(1);
  return (device_cycles([&] { launch(2 * count); }) - device_cycles([&] { launch(count); })) / count;
}

void block_start() {
  for (const int threads : {32, 1024}) {
    const auto run = [=](const string& name, auto kernel) {
      kernel<<<1, threads>>>(16, 0);
      report("start." + name + "." + to_string(threads) + "_threads", stamp(1) / (16 * 16 * threads / 32), "cycles/instruction");
    };
    run("constant_32_bit", constant_run<uint32_t>), run("constant_64_bit", constant_run<uint64_t>);
  }
  CHECK(cudaFuncSetAttribute(wait_in_block, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
  for (const int threads : {32, 256, 1024})
    report("start.turnaround." + to_string(threads) + "_threads",
           slope(16, [=](int rounds) { wait_in_block<<<SMS * rounds, threads, 200 << 10>>>(threads > 256 ? 200 : 500); }) - (threads > 256 ? 200 : 500), "cycles");
  for (const int threads : {256, 1024})
    report("start.only_indices." + to_string(threads) + "_threads",
           slope(32, [=](int rounds) { only_indices<<<dim3(SMS, rounds), threads>>>((uint32_t*)arena, nullptr, 0); }), "cycles/block/SM");
}

// ---------------------------------------------------------------- one counter for the whole chip

// One lane of each warp adds to one word, or to its own word of one sector.
template <class T> __global__ void count_up(T* counter, int trips, uint32_t words, T amount) {
  if (threadIdx.x % 32 != 0) return;
#pragma unroll 1
  for (int i = 0; i < trips; i++) atomicAdd(counter + threadIdx.x / 32 % words, amount * threadIdx.x);
}

__global__ void set_flag(volatile uint32_t* flag, int trips) {
#pragma unroll 1
  for (int i = 0; i < trips; i++) *flag = i, __syncthreads();
}

void counter() {
  constexpr int warps = SMS * 8;
  for (const uint32_t words : {1, 8}) {
    const string on = "." + to_string(words) + "_words";
    report("counter.add_u32" + on, slope(32, [=](int n) { count_up<<<SMS, 256>>>((uint32_t*)arena, n, words, 1u); }) / warps, "cycles");
    report("counter.add_f32" + on, slope(32, [=](int n) { count_up<<<SMS, 256>>>((float*)arena, n, words, 1.0f); }) / warps, "cycles");
  }
  report("counter.store", slope(256, [=](int n) { set_flag<<<SMS, 32>>>((uint32_t*)arena, n); }) / SMS, "cycles");
}

// ---------------------------------------------------------------- updates all over a table

enum Update { Load, Store, AddInteger, AddReal };

// Each group of `lanes` lanes takes neighbouring words at a random place in a table of `words`, a power of two.
template <Update Kind> __global__ void update_anywhere(uint32_t* table, uint32_t words, uint32_t lanes, uint32_t seed) {
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t state = (thread / lanes + seed) * 0x9e3779b1u, sum = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    state = (state ^ state >> 15) * 0x85ebca6bu + 1;
    uint32_t* const word = table + ((state >> 5) * lanes + thread % lanes) % words;
    if (Kind == Load) sum += __ldcg(word);
    if (Kind == Store) *word = 0;
    if (Kind == AddInteger) atomicAdd(word, thread);
    if (Kind == AddReal) atomicAdd((float*)word, 1.0f);
  }
  keep(sum);
}

// The same over a whole array in order, which DRAM serves at its best.
template <bool Atomic> __global__ void update_in_order(uint32_t* table, uint32_t first) {
  for (int i = 0; i < 4; i++) {
    uint32_t* const word = table + first + (blockIdx.x * 4 + i) * blockDim.x + threadIdx.x;
    if (Atomic) atomicAdd(word, 1);
    else *word = 0;
  }
}

// Each warp adds to whole lines anywhere. So many of its four lie in the first 2 MiB, which stay in L2.
__global__ void add_to_lines(uint32_t* table, int hits, uint32_t seed) {
  uint32_t state = ((blockIdx.x * blockDim.x + threadIdx.x) / 32 + seed) * 0x9e3779b1u;
  for (int i = 0; i < 4; i++) {
    state = (state ^ state >> 15) * 0x85ebca6bu + 1;
    atomicAdd(table + (state >> 5) % ((i < hits ? 2 : 512) * MiB / 128) * 32 + threadIdx.x % 32, 1);
  }
}

void mixed() {
  uint32_t seed = 0;
  for (const int hits : {2, 3}) {
    const auto launch = [&](int blocks) { add_to_lines<<<blocks, 256>>>((uint32_t*)arena, hits, seed += 1 << 24); };
    launch(32768);
    report("mixed.add_u32." + to_string(hits) + "_of_4_hit", 4 * 32 / slope(8192, launch), "sectors/cycle");
  }
}

void in_order() {
  uint32_t first = 0;
  const auto run = [&](const string& name, auto kernel) {
    const auto launch = [&](int blocks) {
      kernel<<<blocks, 256>>>((uint32_t*)arena, first);
      first = (first + blocks * 1024) % (512 * MiB / 4);
    };
    launch(16384);
    report("in_order." + name, 4 * 32 / slope(8192, launch), "sectors/cycle");
  };
  run("store", update_in_order<false>), run("add_u32", update_in_order<true>);
}

void anywhere() {
  uint32_t seed = 0;
  const auto run = [&](const string& name, auto kernel) {
    for (const size_t bytes : {4 * MiB, 512 * MiB})
      for (const uint32_t lanes : {1, 8, 32}) {
        const auto launch = [&](int blocks) { kernel<<<blocks, 256>>>((uint32_t*)arena, bytes / 4, lanes, seed += 1 << 24); };
        const int blocks = 1024 * (lanes == 1 ? 1 : 8), sectors_in_block = 4 * (lanes == 1 ? 256 : 32);
        launch(2 * blocks);
        report("anywhere." + name + "." + to_string(4 * lanes) + "B_in_" + to_string(bytes / MiB) + "MiB",
               sectors_in_block / slope(blocks, launch), "sectors/cycle");
      }
  };
  run("load", update_anywhere<Load>), run("store", update_anywhere<Store>);
  run("add_u32", update_anywhere<AddInteger>), run("add_f32", update_anywhere<AddReal>);
}

int main(int argc, char** argv) {
  puts("name,value,unit");
  const auto named = [&](const string& word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
  flushed = named("flushed");
  arena = device_zeros<char>(1024 * MiB);
  const std::pair<string, void (*)()> groups[] = {{"cold", cold},     {"fetch", fetch}, {"loaded", loaded},    {"stores", stores},
                                                  {"local", local}, {"start", block_start}, {"counter", counter},
                                                  {"anywhere", anywhere}, {"in_order", in_order}, {"mixed", mixed}, {"joined", joined}};
  for (const auto& [name, run] : groups)
    if (argc == 1 + flushed || named(name)) run();
}
