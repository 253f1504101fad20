// What accesses cost each other: in the banks that L1 and shared memory share, and in one busy slice of L2. Prints
// name,value,unit; arguments choose groups, and `quick` shortens the runs.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_contention.cu -o microbench_contention
#include <algorithm>
#include <numeric>
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;

constexpr int SMS = 132;
constexpr size_t MiB = 1 << 20;
__device__ uint32_t sink;
static char* arena;
static uint32_t* notes;
static bool quick;

void report(const string& name, double value, const char* unit) {
  printf("%s,%.2f,%s\n", name.c_str(), value, unit);
  fflush(stdout);
}

__device__ void keep(uint32_t value) {
  if (value == 0x5bd1e995) sink = value;
}

__device__ uint32_t mix(uint32_t x) {
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}

// ---------------------------------------------------------------- the banks of L1 and shared memory

enum Kind { Nothing, Load, Bypass, Store, Copy, SharedLoad, SharedStore };

template <Kind How, int Bytes> __device__ uint32_t access(char* at, uint32_t in_shared) {
  uint32_t x = 0, y, z, w;
  if (How == Load && Bytes == 4) asm volatile("ld.global.u32 %0, [%1];" : "=r"(x) : "l"(at));
  if (How == Bypass && Bytes == 4) asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(x) : "l"(at));
  if (How == Store && Bytes == 4) asm volatile("st.global.u32 [%0], %1;" ::"l"(at), "r"(0));
  if (How == SharedLoad && Bytes == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(x) : "r"(in_shared));
  if (How == SharedStore && Bytes == 4) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(in_shared), "r"(0));
  if (Bytes == 4) return x;
  y = z = w = 0;
  if (How == Load) asm volatile("ld.global.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(at));
  if (How == Bypass) asm volatile("ld.global.cg.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(at));
  if (How == Store) asm volatile("st.global.v4.u32 [%0], {%1,%1,%1,%1};" ::"l"(at), "r"(0));
  if (How == Copy) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(8192 + threadIdx.x * 16), "l"(at));
  if (How == SharedLoad) asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(in_shared));
  if (How == SharedStore) asm volatile("st.volatile.shared.v4.u32 [%0], {%1,%1,%1,%1};" ::"r"(in_shared), "r"(0));
  return x ^ y ^ z ^ w;
}

constexpr int BESIDE = 48;

// Each trip makes one access among BESIDE loads from shared memory, which take a cycle each. The access touches `lines`
// lines, at the same place in each unless `skewed`; with `lines` below 0, its lanes name only so many items.
template <Kind How, int Bytes>
__global__ void __launch_bounds__(1024) beside_shared(char* data, uint32_t span, int lines, bool skewed, int trips, uint32_t* times) {
  __shared__ uint32_t room[8192];
  const uint32_t lane = threadIdx.x % 32, each = 32 / abs(lines), line = lane / each;
  const uint32_t offset = lines < 0 ? line * 64 : line * 128 + (lane % each + skewed * line * each) * Bytes % 128;
  const uint32_t base = __cvta_generic_to_shared(room), step = abs(lines) * 128;
  uint32_t sum = 0, position = threadIdx.x / 32 * step;
  room[threadIdx.x] = 0;
  __syncthreads();
  const uint32_t begin = clock();
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++, position += 32 * step) {
    const uint32_t value = access<How, Bytes>(data + (position & (span - 1)) + offset, base + offset);
#pragma unroll
    for (int i = 0; i < BESIDE; i++) sum ^= access<SharedLoad, 4>(nullptr, base + lane * 4 + i * 128);
    sum ^= value;
  }
  if (How == Copy) asm volatile("cp.async.wait_all;");
  keep(sum);
  __syncthreads();
  if (threadIdx.x == 0) *times = uint32_t(clock()) - begin;
}

void banks() {
  const auto run = [](const string& name, auto kernel, uint32_t span, int lines, bool skewed) {
    uint32_t cycles[2];
    const int trips = quick ? 16 : 32;
    for (const int round : {1, 0, 1}) {
      kernel<<<1, 1024>>>(arena, span, lines, skewed, trips << round, notes);
      cycles[round] = download(notes, 1)[0];
    }
    report("banks." + name + "." + to_string(abs(lines)) + (lines < 0 ? "_items" : skewed ? "_skewed_lines" : "_lines"),
           double(cycles[1] - cycles[0]) / (32 * trips), "cycles");
  };
  const auto all = [&](const string& name, auto kernel, uint32_t span, int fewest) {
    for (const int lines : {1, 2, 4, 8, 16, 32})
      for (const bool skewed : {false, true})
        if (lines > fewest || (lines == fewest && !skewed)) run(name, kernel, span, lines, skewed);
  };
  run("nothing", beside_shared<Nothing, 4>, 4096, 1, false);
  all("hit_4B", beside_shared<Load, 4>, 16384, 1), all("hit_16B", beside_shared<Load, 16>, 16384, 4);
  all("miss_4B", beside_shared<Load, 4>, 8 * MiB, 1), all("miss_16B", beside_shared<Load, 16>, 8 * MiB, 4);
  all("bypass_4B", beside_shared<Bypass, 4>, 8 * MiB, 1), all("bypass_16B", beside_shared<Bypass, 16>, 8 * MiB, 4);
  all("store_4B", beside_shared<Store, 4>, 8 * MiB, 1), all("store_16B", beside_shared<Store, 16>, 8 * MiB, 4);
  all("copy_16B", beside_shared<Copy, 16>, 8 * MiB, 4);
  for (const int items : {1, 2, 4}) run("shared_load_16B", beside_shared<SharedLoad, 16>, 4096, -items, false);
  run("shared_load_16B", beside_shared<SharedLoad, 16>, 4096, 4, false);
  run("shared_store_4B", beside_shared<SharedStore, 4>, 4096, 1, false);
  run("shared_store_16B", beside_shared<SharedStore, 16>, 4096, 4, false);
}

// ---------------------------------------------------------------- blocks that work on tiles

// The loop of a tiled product, with more and more of its parts: the sums alone, barriers, stores of a tile, its loads.
template <int Parts> __global__ void __launch_bounds__(256, 8) tile_loop(const float* data, int trips, uint32_t* times) {
  __shared__ float rows[16][16], columns[16][16];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const float* from = data + (blockIdx.x % 64 * 32 + y) * 512 + x;
  float sum = 0;
  rows[y][x] = columns[y][x] = 0;
  __syncthreads();
  const uint32_t begin = clock();
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++, from += 16) {
    if (Parts >= 3) rows[y][x] = Parts >= 4 ? __ldcg(from) : trip, columns[y][x] = Parts >= 4 ? __ldcg(from + 16 * 512) : trip;
    if (Parts >= 2) __syncthreads();
    for (int j = 0; j < 16; j++) sum += rows[y][j] * columns[j][x];
    if (Parts >= 2) __syncthreads();
    asm volatile("" ::: "memory");
    if (Parts < 2) __syncwarp();
  }
  keep(__float_as_uint(sum));
  __syncthreads();
  if (threadIdx.x == 0) times[blockIdx.x] = uint32_t(clock()) - begin;
}

void tiles() {
  constexpr int trips = 32;
  const auto run = [](const string& name, auto kernel) {
    for (const int blocks : {1, 2, 4, 8}) {
      if (quick && blocks > 2) break;
      const int grid = blocks * SMS;
      for (int round = 0; round < 2; round++) kernel<<<grid, 256>>>((const float*)arena, trips, notes);
      const auto times = download(notes, grid);
      const string row = "tiles." + name + "." + to_string(blocks) + "_blocks.";
      report(row + "slowest", double(*std::max_element(times.begin(), times.end())) / trips, "cycles");
      report(row + "mean", std::accumulate(times.begin(), times.end(), 0.0) / grid / trips, "cycles");
      report(row + "fastest", double(*std::min_element(times.begin(), times.end())) / trips, "cycles");
    }
  };
  run("sums", tile_loop<1>), run("barriers", tile_loop<2>), run("stores", tile_loop<3>), run("loads", tile_loop<4>);
}

// ---------------------------------------------------------------- one busy slice

// Each trip of a warp reads `reads` words for each lane, and stores `stores` words in all, at random places. Then it
// may set a flag that all warps share, with some of its lanes.
__global__ void flag_and_gather(uint32_t* table, uint32_t* flag, int reads, int stores, int trips, uint32_t* times) {
  constexpr uint32_t words = 4 * MiB / 4;
  uint32_t state = blockIdx.x * blockDim.x + threadIdx.x + 1, sum = 0;
  const uint32_t begin = clock();
  for (int trip = 0; trip < trips; trip++) {
    for (int i = 0; i < reads; i++) sum += __ldcg(table + (state = mix(state + sum)) % words);
    if (threadIdx.x % 32 < stores) table[(state = mix(state + sum)) % words] = 0;
    if (flag != nullptr) asm volatile("st.global.u32 [%0], %1;" ::"l"(flag), "r"(sum));
    for (const uint32_t wait = clock(); uint32_t(clock()) - wait < 100;) {}
  }
  keep(sum);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) times[blockIdx.x] = uint32_t(clock()) - begin;
}

// Values with few set bits are common, so a few lines get most of the additions.
__global__ void skewed_adds(uint32_t* bins, uint32_t bits, int trips, uint32_t* times) {
  uint32_t state = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const uint32_t begin = clock();
  for (int trip = 0; trip < trips; trip++) {
    const uint32_t first = mix(state), bin = first & (state = mix(first + 1)) & ((1U << bits) - 1);
    asm volatile("red.global.add.u32 [%0], 0;" ::"l"(bins + bin));
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) times[blockIdx.x] = uint32_t(clock()) - begin;
}

double slowest_block() {
  const auto times = download(notes, SMS);
  return *std::max_element(times.begin(), times.end());
}

void flags() {
  constexpr int trips = 4;
  uint32_t* const table = (uint32_t*)arena;
  flag_and_gather<<<SMS, 1024>>>(table, nullptr, quick ? 2 : 16, 0, trips, notes);
  for (const auto [reads, stores] : {std::pair{0, 0}, {1, 0}, {4, 0}, {0, 16}, {1, 16}, {4, 16}})
    for (const int place : {-1, 0, 1, 2, 3}) {
      if (quick && place > 0) continue;
      flag_and_gather<<<SMS, 1024>>>(table, place < 0 ? nullptr : table + 2 * MiB + place * 17 * 1024, reads, stores, trips, notes);
      report("flag." + to_string(reads) + "_reads." + to_string(stores) + "_stores." + (place < 0 ? "none" : "at_" + to_string(place)),
             slowest_block() / (SMS * 32 * trips), "cycles");
    }
}

void skews() {
  constexpr int trips = 4;
  for (const uint32_t bits : {3, 5, 7, 10, 13, 16})
    for (const int place : {0, 1, 2, 3, 4, 5}) {
      if (quick && place > 0) continue;
      uint32_t* const bins = (uint32_t*)(arena + place * (2 * MiB + 256 * 1024) + place % 2 * 1024);
      for (const int count : {1, trips}) skewed_adds<<<SMS, 1024>>>(bins, bits, count, notes);
      report("skew." + to_string(bits) + "_bits.at_" + to_string(place), slowest_block() / (SMS * 32 * trips), "cycles");
    }
}

int main(int argc, char** argv) {
  puts("name,value,unit");
  const auto named = [&](const string& word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
  quick = named("quick");
  arena = device_zeros<char>(16 * MiB);
  notes = device_zeros<uint32_t>(8 * SMS);
  const std::pair<string, void (*)()> groups[] = {{"banks", banks}, {"tiles", tiles}, {"flags", flags}, {"skews", skews}};
  for (const auto& [name, run] : groups)
    if (named(name)) run();
}
