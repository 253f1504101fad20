// What L2 keeps, fetches and writes back, and how long DRAM's slowest reads take. Prints name,value,unit; arguments
// choose groups, and `quick` shortens the runs.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_l2.cu -o microbench_l2
// Each row of `sizes` and `fills` is one launch of a kernel named counted_*, for a profiler that empties the caches.
#include <algorithm>
#include <numeric>
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;

constexpr int SMS = 132;
constexpr size_t MiB = 1 << 20;
constexpr uint32_t FROM_DRAM = 530;  // No hit takes so many cycles, and no miss fewer.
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

__device__ size_t thread_index() { return blockIdx.x * size_t(blockDim.x) + threadIdx.x; }

__device__ uint32_t time_load(const char* at) {
  uint32_t zero;
  const uint32_t begin = clock();
  asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(zero) : "l"(at) : "memory");
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p trap; }" ::"r"(zero) : "memory");
  return uint32_t(clock()) - begin;
}

// ---------------------------------------------------------------- eviction priorities

enum Use { Normal, First, Last, HalfLast, Unchanged, Streaming, LastUse, NoL1, Written, WrittenFirst, WrittenLast, Demote, Discard };

// Each thread takes one sector.
__global__ void touch(char* data, Use use) {
  char* const at = data + thread_index() * 32;
  uint64_t policy;
  uint32_t value = 0;
  if (use == First || use == WrittenFirst) asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  else if (use == Last || use == WrittenLast) asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  else if (use == HalfLast) asm("createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %0, 0.5;" : "=l"(policy));
  else asm("createpolicy.fractional.L2::evict_unchanged.b64 %0, 1.0;" : "=l"(policy));
  if (use == Normal) asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(at));
  else if (use <= Unchanged) asm volatile("ld.global.L2::cache_hint.u32 %0, [%1], %2;" : "=r"(value) : "l"(at), "l"(policy));
  else if (use == Streaming) asm volatile("ld.global.cs.u32 %0, [%1];" : "=r"(value) : "l"(at));
  else if (use == LastUse) asm volatile("ld.global.L1::evict_first.u32 %0, [%1];" : "=r"(value) : "l"(at));
  else if (use == NoL1) asm volatile("ld.global.L1::no_allocate.u32 %0, [%1];" : "=r"(value) : "l"(at));
  else if (use == Written) ((uint4*)at)[0] = ((uint4*)at)[1] = {};
  else if (use <= WrittenLast)
    for (int half = 0; half < 32; half += 16)
      asm volatile("st.global.L2::cache_hint.v4.u32 [%0], {%1,%1,%1,%1}, %2;" ::"l"(at + half), "r"(0), "l"(policy) : "memory");
  else if (threadIdx.x % 4 == 0 && use == Demote) asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(at) : "memory");
  else if (threadIdx.x % 4 == 0) asm volatile("discard.global.L2 [%0], 128;" ::"l"(at) : "memory");
  keep(value);
}

void touch_all(char* data, size_t bytes, Use use, cudaStream_t stream = 0) {
  if (bytes) touch<<<bytes / 32 / 256, 256, 0, stream>>>(data, use);
}

__global__ void sample(const char* data, size_t step, uint32_t* times) {
#pragma unroll 1
  for (int i = 0; i < 16; i++) times[i * SMS + blockIdx.x] = time_load(data + (i * SMS + blockIdx.x) * step);
}

double share_held(const char* data, size_t bytes) {
  sample<<<SMS, 1>>>(data, (bytes / (16 * SMS) / 128 - 1 | 1) * 128, notes);
  const auto times = download(notes, 16 * SMS);
  return 100.0 * std::count_if(times.begin(), times.end(), [](uint32_t time) { return time < FROM_DRAM; }) / times.size();
}

// How much of a first array L2 still holds when a second has passed through.
void priorities() {
  size_t limit = 0;
  int most = 0;
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize));
  CHECK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxPersistingL2CacheSize, 0));
  report("device.persisting.default", limit, "bytes"), report("device.persisting.most", most, "bytes");
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  char *const kept = arena, *const passing = arena + 128 * MiB;
  const auto run = [&](const string& name, size_t first_mib, size_t second_mib, Use second, auto touch_first) {
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaCtxResetPersistingL2Cache());
    if (!quick) touch_all(kept, 64 * MiB, Demote), touch_all(kept, 64 * MiB, First);
    touch_all(arena + 512 * MiB, (quick ? 64 : 256) * MiB, Normal);
    touch_first(first_mib * MiB);
    touch_all(passing, second_mib * MiB, second);
    report("held." + name + "." + to_string(first_mib) + "MiB_then_" + to_string(second_mib), share_held(kept, first_mib * MiB), "percent");
  };
  const auto by = [&](Use use) { return [=](size_t bytes) { touch_all(kept, bytes, use); }; };
  const auto in_window = [&](float ratio) {
    return [=](size_t bytes) {
      cudaStreamAttrValue value{};
      value.accessPolicyWindow = {kept, bytes, ratio, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
      CHECK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
      touch_all(kept, bytes, Normal, stream);
    };
  };
  const std::pair<string, Use> uses[] = {{"normal", Normal}, {"first", First}, {"last", Last}, {"half_last", HalfLast}, {"unchanged", Unchanged},
      {"streaming", Streaming}, {"l1_first", LastUse}, {"l1_none", NoL1}, {"written", Written}, {"written_first", WrittenFirst}, {"written_last", WrittenLast}};
  for (const auto& [name, use] : uses) {
    for (const int second : {0, 8, 16, 24, 32, 48, 96})
      if (!quick || second == 96) run(name, 8, second, Normal, by(use));
    if (!quick) run("normal_under_" + name, 8, 96, use, by(Normal));
  }
  for (const int first : {16, 24, 32, 40, 48, 64})
    for (const auto& [name, use] : {uses[0], uses[1], uses[2], uses[8]})
      if (!quick) run(name, first, 0, Normal, by(use));
  for (const int second : {16, 24, 32, 48})
    if (!quick) run("twice", 8, second, Normal, [&](size_t bytes) { by(Normal)(bytes), by(Normal)(bytes); });
  for (const size_t aside : {limit, size_t(0), 8 * MiB, 16 * MiB, size_t(most)}) {
    if (quick && aside != 16 * MiB) continue;
    CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, aside));
    size_t granted;
    CHECK(cudaDeviceGetLimit(&granted, cudaLimitPersistingL2CacheSize));
    const string with = ".aside_" + to_string(aside / MiB);
    report("device.persisting" + with, granted, "bytes");
    for (const int first : {4, 8, 16, 32}) {
      if (quick && first != 4) continue;
      run("last" + with, first, 96, Normal, by(Last));
      run("window" + with, first, 96, Normal, in_window(1));
      run("half_window" + with, first, 96, Normal, in_window(0.5));
    }
    if (!quick) run("normal" + with, 24, 0, Normal, by(Normal));
    for (const auto& [name, use] : {uses[0], uses[1], uses[4], {"demoted", Demote}}) {
      const Use then = use;
      run("last_then_" + name + with, 4, 96, Normal, [&](size_t bytes) { by(Last)(bytes), by(then)(bytes); });
    }
    run("window_then_reset" + with, 4, 96, Normal, [&](size_t bytes) {
      in_window(1)(bytes);
      CHECK(cudaDeviceSynchronize());
      CHECK(cudaCtxResetPersistingL2Cache());
    });
  }
  CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, limit));
  run("read_then_discarded", 4, 0, Normal, [&](size_t bytes) { by(Normal)(bytes), by(Discard)(bytes); });
  run("written_then_discarded", 4, 0, Normal, [&](size_t bytes) { by(Written)(bytes), by(Discard)(bytes); });
}

// ---------------------------------------------------------------- prefetch sizes

template <int Bytes> __device__ uint32_t load_with_prefetch(const char* at) {
  uint32_t value;
  if (Bytes == 0) asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(at));
  else asm volatile("ld.global.L2::%2B.u32 %0, [%1];" : "=r"(value) : "l"(at), "n"(Bytes));
  return value;
}

// Reads a word at `first` of each KiB, and a while later times the one at `second`.
template <int Bytes> __global__ void neighbours(const char* data, int first, int second, uint32_t* times) {
  const char* const mine = data + blockIdx.x * 16 * 1024;
  for (int i = 0; i < 16; i++) keep(load_with_prefetch<Bytes>(mine + i * 1024 + first));
  for (const uint32_t begin = clock(); uint32_t(clock()) - begin < 2000;) {}
#pragma unroll 1
  for (int i = 0; i < 16; i++) times[i * SMS + blockIdx.x] = time_load(mine + i * 1024 + second);
}

void prefetches() {
  if (!quick) touch_all(arena + 512 * MiB, 256 * MiB, Normal);
  size_t used = 0;
  const auto run = [&](int bytes, auto kernel) {
    for (const auto& [first, second] : {std::pair{0, 0}, {0, 32}, {0, 64}, {0, 128}, {0, 224}, {0, 256}, {160, 0}, {160, 256}}) {
      kernel<<<SMS, 1>>>(arena + (used += 3 * MiB), first, second, notes);
      const auto times = download(notes, 16 * SMS);
      report("prefetch." + to_string(bytes) + "B.byte_" + to_string(second) + "_after_" + to_string(first),
             std::accumulate(times.begin(), times.end(), 0.0) / times.size(), "cycles");
    }
  };
  run(0, neighbours<0>), run(64, neighbours<64>), run(128, neighbours<128>), run(256, neighbours<256>);
}

// ---------------------------------------------------------------- the spread of DRAM's latency under load

constexpr int TRIPS = 48;

// Each warp waits for one load before the next. Stores change no byte.
template <class T> __global__ void loaded_times(const T* from, T* to, int trips, uint32_t* times) {
  __shared__ uint16_t mine[8][TRIPS];
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
    const size_t at = size_t(trip) * gridDim.x * blockDim.x + thread_index();
    const uint32_t begin = clock();
    const T value = __ldcg(from + at);
    uint32_t any = 0;
    for (int word = 0; word < sizeof value / 4; word++) any |= ((const uint32_t*)&value)[word];
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p trap; }" ::"r"(any) : "memory");
    mine[threadIdx.x / 32][trip % TRIPS] = uint32_t(clock()) - begin;
    if (to) to[at] = value;
  }
  __syncwarp();
  times[thread_index()] = mine[threadIdx.x / 32][(trips - 40 + threadIdx.x % 32) % TRIPS];
}

void tails() {
  const auto run = [](const string& name, auto* data, bool copies, int warps) {
    if (quick && warps * sizeof *data != 32 * 4 && warps * sizeof *data != 64 * 4) return;
    if (!quick) touch_all(arena + 512 * MiB, 256 * MiB, Normal);
    const int blocks = SMS * std::max(warps / 8, 1), threads = 32 * std::min(warps, 8);
    const int trips = std::clamp<int>((!quick ? 96 : copies ? 56 : 1) * MiB / (blocks * threads * sizeof *data), 48, 200);
    loaded_times<<<blocks, threads>>>(data, copies ? data + 256 * MiB / sizeof *data : nullptr, trips, notes);
    auto times = download(notes, blocks * threads);
    std::sort(times.begin(), times.end());
    const string row = "tail." + name + "." + to_string(warps * 32 * sizeof *data) + "B_per_sm.";
    report(row + "mean", std::accumulate(times.begin(), times.end(), 0.0) / times.size(), "cycles");
    for (const int share : {10, 25, 50, 75, 90, 95, 99}) report(row + "p" + to_string(share), times[times.size() * share / 100], "cycles");
  };
  for (const bool copies : {false, true}) {
    for (const int warps : {1, 8, 32, 64}) run(copies ? "copy_128B" : "read_128B", (uint32_t*)arena, copies, warps);
    for (const int warps : {16, 32, 64}) run(copies ? "copy_512B" : "read_512B", (uint4*)arena, copies, warps);
  }
}

// ---------------------------------------------------------------- streams of each size, from cold

// Each thread sums a word of `Reads` arrays and stores it in `Writes`, which may be the same ones.
template <class T, int Reads, int Writes> __global__ void counted_pass(const T* from, T* to, size_t apart) {
  uint32_t any = 0;
  T values[Reads + 1] = {};
  for (int i = 0; i < Reads; i++) values[i] = from[i * apart + thread_index()];
  for (int i = 0; i < Reads * sizeof(T) / 4; i++) any |= ((const uint32_t*)values)[i];
  *(uint32_t*)values = any;
  for (int i = 0; i < Writes; i++) to[i * apart + thread_index()] = values[0];
  keep(any);
}

void sizes() {
  const auto run = [](const string& name, auto kernel, auto* data, size_t to_mib) {
    for (const size_t kib : {4, 256, 1024, 4096, 8192, 16384, 32768, 65536}) {
      if (quick && kib > 256) break;
      kernel<<<kib * 1024 / sizeof *data / 256, 256>>>(data, data + to_mib * MiB / sizeof *data, 64 * MiB / sizeof *data);
      report("sizes." + name + "." + to_string(kib) + "KiB", 0, "launch");
    }
  };
  run("read_16B", counted_pass<uint4, 1, 0>, (uint4*)arena, 0);
  run("write_16B", counted_pass<uint4, 0, 1>, (uint4*)arena, 0);
  run("copy_16B", counted_pass<uint4, 1, 1>, (uint4*)arena, 64);
  run("update_16B", counted_pass<uint4, 1, 1>, (uint4*)arena, 0);
  run("read_4_arrays", counted_pass<uint32_t, 4, 0>, (uint32_t*)arena, 0);
  run("update_3_of_4_arrays", counted_pass<uint32_t, 4, 3>, (uint32_t*)arena, 0);
}

// ---------------------------------------------------------------- what makes L2 read DRAM

// Every `every`th lane stores a word, of local or global memory, and may read it back.
__global__ void counted_local(uint32_t every, bool reads, uint32_t zero) {
  uint32_t array[16];
  volatile uint32_t* const mine = array + zero;
  if (threadIdx.x % every != 0) return;
  for (int i = 0; i < 16; i++) mine[i] = zero;
  for (const uint32_t begin = clock(); uint32_t(clock()) - begin < 3000;) {}
  for (int i = 0; reads && i < 16; i++) keep(mine[i]);
}

__global__ void counted_global(uint32_t* data, uint32_t every, int reads) {
  uint32_t* const mine = data + thread_index();
  uint32_t value = 0;
  if (threadIdx.x % every != 0) return;
  asm volatile("st.global.u32 [%0], 0;" ::"l"(mine) : "memory");
  for (const uint32_t begin = clock(); reads && uint32_t(clock()) - begin < 1000;) {}
  if (reads == 1) asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(mine) : "memory");
  if (reads == 2) asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(value) : "l"(mine) : "memory");
  keep(value);
}

template <int Bytes> __global__ void counted_prefetch(const char* data) { keep(load_with_prefetch<Bytes>(data + thread_index() * 512)); }

enum Update { Load, Store, Add, LoadAndStore };

// Each group of `lanes` lanes takes neighbouring words at a random place in a table of `words`, a power of two.
__global__ void counted_anywhere(uint32_t* table, uint32_t words, uint32_t lanes, Update kind) {
  uint32_t state = (thread_index() / lanes + 1) * 0x9e3779b1u, values[4] = {}, *places[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    state = (state ^ state >> 15) * 0x85ebca6bu + 1;
    places[i] = table + (((state >> 5) * lanes + threadIdx.x % lanes) & (words - 1));
    if (kind == Load || kind == LoadAndStore) values[i] = __ldcg(places[i]);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (kind == Store || kind == LoadAndStore) *places[i] = values[i];
    if (kind == Add) asm volatile("red.global.add.u32 [%0], 0;" ::"l"(places[i]));
    keep(values[i]);
  }
}

void fills() {
  for (const uint32_t every : {1, 8, 32}) {
    for (const int reads : {0, 1}) {
      counted_local<<<SMS, 256>>>(every, reads, 0);
      report("fills.local.every_" + to_string(every) + ".reads_" + to_string(reads), 0, "launch");
    }
    for (const int reads : {0, 1, 2}) {
      counted_global<<<quick ? 64 : 4096, 256>>>((uint32_t*)arena, every, reads);
      report("fills.global.every_" + to_string(every) + ".reads_" + to_string(reads), 0, "launch");
    }
  }
  const auto ahead = [](int bytes, auto kernel) {
    kernel<<<quick ? 16 : 256, 256>>>(arena);
    report("fills.prefetch." + to_string(bytes) + "B", 0, "launch");
  };
  ahead(0, counted_prefetch<0>), ahead(128, counted_prefetch<128>), ahead(256, counted_prefetch<256>);
  for (const auto& [name, kind] : {std::pair{"load", Load}, {"store", Store}, {"add", Add}, {"load_and_store", LoadAndStore}})
    for (const uint32_t lanes : {1, 8, 16, 32}) {
      counted_anywhere<<<(quick ? 8 : 1024) * (lanes == 1 ? 2 : lanes), 256>>>((uint32_t*)arena, 256 * MiB / 4, lanes, kind);
      report(string("fills.anywhere.") + name + "." + to_string(4 * lanes) + "B", 0, "launch");
    }
}

// ---------------------------------------------------------------- coalesced atomics

// Each warp adds to a line, and moves on by `step` words a trip.
__global__ void add_lines(uint32_t* table, uint32_t words, uint32_t step, int trips, uint32_t* times) {
  const uint32_t begin = clock();
#pragma unroll 4
  for (int i = 0; i < trips; i++) asm volatile("red.global.add.u32 [%0], 0;" ::"l"(table + ((thread_index() + i * step) & (words - 1))));
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) times[blockIdx.x] = uint32_t(clock()) - begin;
}

void atomics() {
  const int trips = quick ? 32 : 256;
  for (const uint32_t kib : {1, 4, 16, 64, 256, 1024, 4096})
    for (const uint32_t step : {0, 32, SMS * 1024}) {
      if (quick && (kib != 1024 || step == 32)) continue;
      for (int round = 0; round < 2; round++) add_lines<<<SMS, 1024>>>((uint32_t*)arena, kib * 256, step, trips, notes);
      const auto times = download(notes, SMS);
      report("adds." + to_string(kib) + "KiB.step_" + to_string(step), 128.0 * SMS * trips / *std::max_element(times.begin(), times.end()), "sectors/cycle");
    }
}

int main(int argc, char** argv) {
  puts("name,value,unit");
  const auto named = [&](const string& word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
  quick = named("quick");
  arena = device_zeros<char>((named("sizes") || named("fills") ? 256 : 768) * MiB);
  notes = device_zeros<uint32_t>(SMS * 2048);
  const std::pair<string, void (*)()> groups[] = {{"tails", tails}, {"prefetches", prefetches}, {"atomics", atomics},
                                                  {"priorities", priorities}, {"sizes", sizes}, {"fills", fills}};
  for (const auto& [name, run] : groups)
    if (named(name)) run();
}
