// What SMs share on their way to L2: the coalescer of equal reads, a GPC's links, and the queues behind a busy slice.
// Prints name,value,unit; arguments choose groups, and `quick` shortens the runs.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_sharing.cu -o microbench_sharing
// Each row of `together` and `shared` is one launch of a kernel named counted_*, so that a profiler can count its reads.
// `layout` and `jams` print lists, not rows.
#include <algorithm>
#include <numeric>
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;
using Sms = std::vector<int>;

constexpr int SMS = 132, STAMPS = 32;
constexpr int WHOLE_SM = 116 << 10;  // With this much shared memory, an SM holds one block.
constexpr size_t MiB = 1 << 20;
__device__ uint32_t stamps[SMS * STAMPS];
__device__ uint32_t sink;
static char* arena;
static bool quick;

void report(const string& name, double value, const char* unit) {
  printf("%s,%.2f,%s\n", name.c_str(), value, unit);
  fflush(stdout);
}

std::vector<uint32_t> all_stamps() {
  std::vector<uint32_t> all(SMS * STAMPS);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpyFromSymbol(all.data(), stamps, sizeof stamps));
  return all;
}

double stamp_sum(const Sms& sms, int index = 0) {
  const auto all = all_stamps();
  double sum = 0;
  for (const int sm : sms) sum += all[sm * STAMPS + index];
  return sum;
}

__device__ void keep(uint32_t value) {
  if (value == 0x5bd1e995) sink = value;
}

__device__ uint32_t this_sm() {
  uint32_t sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
}

__device__ uint64_t nanoseconds() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__device__ void wait_until(uint64_t time) {
  for (int tries = 0; tries < 100000 && nanoseconds() < time; tries++) {}
}

__device__ void wait_for(uint32_t cycles) {
  for (const uint32_t begin = clock(); uint32_t(clock()) - begin < cycles;) {}
}

// What each SM does. Those of one team read the same data.
struct Roles {
  short team[SMS], delay[SMS];
  unsigned long long* gate;
};

// Waits for every SM's block, and returns a time shortly after on which all agree. Atomics count as no reads.
__device__ uint64_t meet(const Roles& roles) {
  __shared__ uint64_t agreed;
  if (threadIdx.x == 0) {
    if (atomicAdd(roles.gate, 1) == SMS - 1) atomicMax(roles.gate + 16, (nanoseconds() + 3072) / 1024 * 1024);
    uint64_t time = 0;
    for (int tries = 0; tries < 10000 && time <= 1; tries++) time = atomicMax(roles.gate + 16, 1);
    agreed = time;
  }
  __syncthreads();
  return agreed;
}

Roles roles_of(const std::vector<Sms>& teams) {
  static auto* const gate = device_zeros<unsigned long long>(32);
  CHECK(cudaMemset(gate, 0, 256));
  Roles roles{{}, {}, gate};
  std::fill_n(roles.team, SMS, -1);
  for (size_t team = 0; team < teams.size(); team++)
    for (const int sm : teams[team]) roles.team[sm] = team;
  return roles;
}

template <class Kernel, class... Arguments> void on_each_sm(Kernel kernel, int threads, Arguments... arguments) {
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, WHOLE_SM));
  kernel<<<SMS, threads, WHOLE_SM>>>(arguments...);
}

// ---------------------------------------------------------------- where the SMs lie

__global__ void note_sm(uint32_t* sms, uint32_t cycles) {
  if (threadIdx.x == 0) sms[blockIdx.y * gridDim.x + blockIdx.x] = this_sm();
  wait_for(cycles);
}

__global__ void __cluster_dims__(4) note_cluster(uint32_t* sms, uint32_t cycles) {
  if (threadIdx.x == 0) sms[blockIdx.x] = this_sm();
  wait_for(cycles + blockIdx.x * 0x9e3779b1u % cycles);
}

// An atomic goes to its line's home, so its latency tells the SM's partition. SMs take turns.
__global__ void time_atomics(Roles roles, uint32_t* data, int lines) {
  const uint64_t start = meet(roles);
  const uint32_t sm = this_sm();
  wait_until(start + sm * 64);
  for (int round = 0; round < 2; round++)
    for (int line = 0; line < lines; line++) {
      const uint32_t begin = clock();
      const uint32_t zero = atomicMax(data + line * 1056, 0);
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p trap; }" ::"r"(zero) : "memory");
      stamps[sm * STAMPS + line] = uint32_t(clock()) - begin;
    }
}

static std::vector<Sms> gpcs;  // The largest first. SMs that take no cluster of four are left out.
static Sms every_sm, sides[2];
static int side_of[SMS];

void find_gpcs() {
  const int blocks = quick ? 1024 : 8192;
  on_each_sm(note_sm, 32, (uint32_t*)(arena + 8 * MiB), 1);
  CHECK(cudaFuncSetAttribute(note_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize, WHOLE_SM));
  note_cluster<<<blocks, 32, WHOLE_SM>>>((uint32_t*)(arena + 8 * MiB), 500);
  const auto sms = download((uint32_t*)(arena + 8 * MiB), blocks);
  CHECK(cudaMemset(arena + 8 * MiB, 0, 4 * blocks));
  every_sm.resize(SMS);
  std::iota(every_sm.begin(), every_sm.end(), 0);
  Sms label = every_sm;
  for (int block = 0; block < blocks; block++)
    std::replace(label.begin(), label.end(), int(label[sms[block]]), int(label[sms[block & ~3]]));
  gpcs.resize(SMS);
  for (const int sm : every_sm) gpcs[label[sm]].push_back(sm);
  std::stable_sort(gpcs.begin(), gpcs.end(), [](const Sms& a, const Sms& b) { return a.size() > b.size(); });
  while (gpcs.back().size() < 4) gpcs.pop_back();

  constexpr int lines = 16;
  on_each_sm(time_atomics, 1, roles_of({}), (uint32_t*)arena, lines);
  const auto times = all_stamps();
  for (const int sm : every_sm) {
    int unlike = 0;
    for (int line = 0; line < lines; line++) unlike += abs(int(times[sm * STAMPS + line] - times[gpcs[0][0] * STAMPS + line])) > 110;
    sides[side_of[sm] = unlike > lines / 2].push_back(sm);
  }
}

void layout() {
  const auto times = all_stamps();
  for (const int sm : every_sm) {
    const auto has = [=](const Sms& gpc) { return std::count(gpc.begin(), gpc.end(), sm); };
    printf("sm %d gpc %d side %d:", sm, int(std::find_if(gpcs.begin(), gpcs.end(), has) - gpcs.begin()), side_of[sm]);
    for (int line = 0; line < 16; line++) printf(" %u", times[sm * STAMPS + line]);
    puts("");
  }
  struct Shape {
    int x, y, threads, shared;
  };
  for (const Shape& s : {Shape{128, 1, 256, WHOLE_SM}, {8, 16, 256, WHOLE_SM}, {132, 1, 256, WHOLE_SM}, {64, 1, 256, WHOLE_SM},
                         {256, 1, 128, 96 << 10}, {8, 32, 128, 96 << 10}, {16, 48, 128, 56 << 10}, {128, 1, 128, 72 << 10},
                         {1056, 1, 256, 0}, {32, 33, 256, 0}, {2112, 1, 128, 0}, {264, 1, 1024, 0}, {128, 1, 256, WHOLE_SM}}) {
    note_sm<<<dim3(s.x, s.y), s.threads, s.shared>>>((uint32_t*)(arena + 300 * MiB), quick ? 300 : 20000);
    printf("placed %dx%d of %d threads, %d bytes:", s.x, s.y, s.threads, s.shared);
    for (const uint32_t sm : download((uint32_t*)(arena + 300 * MiB), s.x * s.y)) printf(" %u", sm);
    puts("");
  }
}

// ---------------------------------------------------------------- ways to read

enum Way { Load, LoadCached, LoadVolatile, AsyncCopy, BulkCopy, Gather, Store, Scatter, Add };
extern __shared__ __align__(128) char staged[];

__device__ uint32_t in_shared(const void* at) { return __cvta_generic_to_shared(at); }

template <Way W> __device__ uint32_t load_16(const char* at) {
  uint4 v;
  if (W == Load) asm volatile("ld.global.cg.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(at));
  if (W == LoadCached) asm volatile("ld.global.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(at));
  if (W == LoadVolatile) asm volatile("ld.volatile.global.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(at));
  return v.x | v.y | v.z | v.w;
}

__device__ void copy_16(char* to, const char* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(in_shared(to)), "l"(from) : "memory");
}

__device__ void init_barriers(uint64_t* barriers, int count) {
  for (int i = 0; i < count && threadIdx.x == 0; i++) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(in_shared(barriers + i)));
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

__device__ void copy_bulk(char* to, const char* from, uint32_t bytes, uint64_t* barrier) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(barrier)), "r"(bytes) : "memory");
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(in_shared(to)),
               "l"(from), "r"(bytes), "r"(in_shared(barrier)) : "memory");
}

__device__ void wait_bulk(uint64_t* barrier, uint32_t phase) {
  uint32_t done = 0;
  for (int tries = 0; tries < 100000 && !done; tries++)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(in_shared(barrier)), "r"(phase & 1) : "memory");
}

// ---------------------------------------------------------------- equal reads at one moment

// In each slot of time, the team reads the same 16 bytes a thread. It comes round again after `places` slots.
template <Way W> __global__ void counted_together(Roles roles, const char* data, int slots, int places) {
  __shared__ uint64_t barrier;
  init_barriers(&barrier, 1);
  const uint64_t start = meet(roles);
  const uint32_t sm = this_sm(), bytes = blockDim.x * 16, delay = roles.delay[sm];
  if (roles.team[sm] < 0) return;
  uint32_t total = 0, zero = 0;
#pragma unroll 1
  for (int slot = 0; slot < slots; slot++) {
    const char* const at = data + size_t(slot % places) * (bytes + 4096) + threadIdx.x * 16;
    if (threadIdx.x < 32) wait_until(start + slot * 2048), wait_for(delay);
    __syncthreads();
    const uint32_t begin = clock();
    if (W <= LoadVolatile) zero = load_16<W>(at);
    if (W == AsyncCopy) {
      copy_16(staged + threadIdx.x * 16, at);
      asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
    }
    if (W == BulkCopy && threadIdx.x == 0) copy_bulk(staged, at, bytes, &barrier), wait_bulk(&barrier, slot);
    keep(__syncthreads_or(zero));
    total += uint32_t(clock()) - begin;
  }
  if (threadIdx.x == 0) stamps[sm * STAMPS] = total;
}

Sms first(const Sms& sms, size_t count) { return {sms.begin(), sms.begin() + std::min(count, sms.size())}; }

// A row gives the latency of the team's last SM, which alone may be late.
void together() {
  const int slots = quick ? 16 : 256;
  size_t used = 16 * MiB;
  const auto run = [&](const string& name, const Sms& team, int delay = 0, int threads = 8,
                       decltype(&counted_together<Load>) kernel = counted_together<AsyncCopy>) {
    for (const bool hits : {true, false}) {
      Roles roles = roles_of({team});
      roles.delay[team.back()] = delay;
      on_each_sm(kernel, threads, roles, arena + used, slots, hits ? 4 : slots);
      used += (hits ? 4 : slots) * (threads * 16 + 4096);
      report("together." + name + (hits ? ".hit" : ".miss"), stamp_sum({team.back()}) / slots, "cycles");
    }
  };
  const Sms& gpc = gpcs[0];
  Sms one_of_each[2];
  for (const Sms& other : gpcs) one_of_each[side_of[other[0]]].push_back(other[0]);
  run("alone", {gpc[0]});
  for (const int other : {1, 2, 4, 6, 8}) run("pair_in_gpc_" + to_string(other), {gpc[0], gpc[other]});
  run("pair_in_partition", first(one_of_each[0], 2));
  run("each_gpc_of_partition", one_of_each[0]);
  if (!one_of_each[1].empty()) run("pair_across", {gpc[0], one_of_each[1][0]});
  for (const int count : {4, 8, 16}) run(to_string(count) + "_of_gpc", first(gpc, count));
  run("partition", sides[0]);
  run("chip", every_sm);
  for (const int delay : {30, 60, 120, 200, 300, 450}) run("pair_" + to_string(delay) + "_late", {gpc[0], gpc[2]}, delay);
  for (const int delay : {0, 120, 300}) run("pair_16KiB_" + to_string(delay) + "_late", {gpc[0], gpc[2]}, delay, 1024);
  run("16_of_gpc_16KiB", first(gpc, 16), 0, 1024);
  run("each_gpc_of_partition_16KiB", one_of_each[0], 0, 1024);
  run("4_of_gpc.cached", first(gpc, 4), 0, 8, counted_together<LoadCached>);
  run("4_of_gpc.volatile", first(gpc, 4), 0, 8, counted_together<LoadVolatile>);
  run("4_of_gpc.load", first(gpc, 4), 0, 8, counted_together<Load>);
  run("4_of_gpc.bulk", first(gpc, 4), 0, 8, counted_together<BulkCopy>);
}

// ---------------------------------------------------------------- streams

constexpr uint32_t STAGE = 16 << 10, STAGES = 4;

// Each team goes round and round its own `region` for `cycles`, and each SM notes how many sectors it moved.
template <Way W> __device__ void stream(const Roles& roles, char* data, uint32_t region, uint32_t cycles) {
  __shared__ uint64_t barriers[STAGES];
  __shared__ uint32_t moved;
  moved = 0;
  init_barriers(barriers, STAGES);
  const uint64_t start = meet(roles);
  const uint32_t sm = this_sm();
  if (roles.team[sm] < 0) return;
  data += size_t(roles.team[sm]) * region;
  if (threadIdx.x < 32) wait_until(start);
  __syncthreads();
  const uint32_t begin = clock();
  uint32_t trip = 0, at = 0, zero = 0, state = (sm * 1024 + threadIdx.x) * 0x9e3779b1u;
  const auto next_stage = [&] {
    char* const stage = data + at;
    at = at + STAGE == region ? 0 : at + STAGE;
    return stage;
  };
  const auto in_time = [&] { return uint32_t(clock()) - begin < cycles; };
  if (W == BulkCopy) {
    for (; threadIdx.x == 0 && in_time(); trip++) {
      if (trip >= STAGES) wait_bulk(barriers + trip % STAGES, trip / STAGES - 1);
      copy_bulk(staged + trip % STAGES * STAGE, next_stage(), STAGE, barriers + trip % STAGES);
    }
    for (uint32_t last = max(trip, STAGES) - STAGES; last < trip; last++) wait_bulk(barriers + last % STAGES, last / STAGES);
    if (threadIdx.x == 0) moved = trip * STAGE / 32;
  } else if (W == AsyncCopy) {
    for (; __syncthreads_and(in_time()); trip++) {
      const char* const stage = next_stage() + threadIdx.x * 16;
      for (uint32_t part = 0; part < STAGE; part += 4096) copy_16(staged + trip % STAGES * STAGE + threadIdx.x * 16 + part, stage + part);
      asm volatile("cp.async.commit_group; cp.async.wait_group 3;" ::: "memory");
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    if (threadIdx.x == 0) moved = trip * STAGE / 32;
  } else {
    for (; __all_sync(~0u, in_time()); trip++) {
#pragma unroll
      for (int k = 0; k < (W <= LoadCached ? 4 : 1); k++) {
        char* const stage = next_stage();
        state = (state ^ state >> 15) * 0x85ebca6bu + 1;
        uint32_t* const anywhere = (uint32_t*)data + __umulhi(state, region / 4);
        if (W <= LoadCached) zero |= load_16<W>(stage + threadIdx.x * 16);
        if (W == Gather) zero |= __ldcg(anywhere);
        if (W == Store) *(uint4*)(stage + threadIdx.x * 16) = {};
        if (W == Scatter) *anywhere = 0;
        if (W == Add)
          for (int part = 0; part < 4; part++) asm volatile("red.global.add.u32 [%0], 0;" ::"l"(stage + part * 4096 + threadIdx.x * 4));
      }
    }
    keep(zero);
    if (threadIdx.x % 32 == 0) atomicAdd(&moved, trip * (W <= LoadCached ? 64 : W == Gather || W == Scatter ? 32 : 16));
  }
  __syncthreads();
  if (threadIdx.x == 0) stamps[sm * STAMPS] = moved, stamps[sm * STAMPS + 1] = uint32_t(clock()) - begin;
}

template <Way W> __global__ void __launch_bounds__(1024) counted_stream(Roles roles, char* data, uint32_t region, uint32_t cycles) {
  stream<W>(roles, data, region, cycles);
}

__global__ void sweep(const char* data) { keep(load_16<Load>(data + blockIdx.x * size_t(STAGE) + threadIdx.x * 16)); }

template <Way W> __global__ void __launch_bounds__(1024) warm_stream(Roles roles, char* data, uint32_t region, uint32_t cycles) {
  stream<W>(roles, data, region, cycles);
}

// The teams divide 6 MiB that L2 holds, or else 256 MiB that it does not.
template <Way W> void run_stream(const string& name, const std::vector<Sms>& teams, bool hits = true) {
  static bool upper;
  const uint32_t cycles = quick ? 12000 : 100000;
  const size_t bytes = !hits ? 256 * MiB : std::min(6 * MiB, teams.size() * (quick ? MiB / 4 : 2 * MiB));
  const uint32_t region = bytes / teams.size() / STAGE * STAGE;
  char* const data = hits ? arena : arena + ((upper = !upper) ? 256 * MiB : 0);
  const int threads = W == AsyncCopy ? 256 : 1024;
  if (hits) on_each_sm(warm_stream<W == Gather ? Load : W>, threads, roles_of(teams), data, region, cycles);
  else if (!quick) sweep<<<4096, 1024>>>(arena + 512 * MiB);
  on_each_sm(counted_stream<W>, threads, roles_of(teams), data, region, cycles);
  const auto all = all_stamps();
  double sectors = 0, elapsed = 0, sms = 0;
  for (const Sms& team : teams)
    for (const int sm : team) sectors += all[sm * STAMPS], elapsed += all[sm * STAMPS + 1], sms++;
  report(name, 32 * sectors / (elapsed / sms), "B/cycle");
}

std::vector<Sms> in_teams_of(size_t count, const std::vector<Sms>& pools) {
  std::vector<Sms> teams;
  for (const Sms& pool : pools)
    for (size_t i = 0; i < pool.size(); i++) {
      if (i % count == 0) teams.emplace_back();
      teams.back().push_back(pool[i]);
    }
  return teams;
}

template <Way W> void shared_by(const string& way, bool hits) {
  const string start = "shared." + way + (hits ? ".hit." : ".miss.");
  std::vector<Sms> across(gpcs[0].size()), spread;
  for (const Sms& gpc : gpcs) {
    for (size_t i = 0; i < gpc.size(); i++) across[i].push_back(gpc[i]);
    for (const int half : {0, 1}) {
      spread.emplace_back();
      for (size_t i = half; i < gpc.size(); i += 2) spread.back().push_back(gpc[i]);
    }
  }
  for (const int count : {1, 2, 4, 8, 18})
    if (!quick || count <= 4) run_stream<W>(start + "by_" + to_string(count), in_teams_of(count, gpcs), hits);
  if (!quick) run_stream<W>(start + "by_2_tpcs", in_teams_of(2, spread), hits);
  run_stream<W>(start + "across_gpcs", across, hits);
  if (!quick) run_stream<W>(start + "by_all", {every_sm}, hits);
  for (const int count : {2, 4, 18}) run_stream<W>(start + "one_gpc_by_" + to_string(count), in_teams_of(count, {gpcs[0]}), hits);
}

void shared() {
  shared_by<AsyncCopy>("async", true);
  if (quick) return;
  shared_by<Load>("load", true), shared_by<BulkCopy>("bulk", true), shared_by<BulkCopy>("bulk", false);
  for (const int count : {8, 18}) run_stream<LoadCached>("shared.cached.hit.by_" + to_string(count), in_teams_of(count, gpcs));
}

template <Way W> void links_for(const string& way) {
  for (const int count : {1, 2, 4, 6, 8, 12, 16})
    if (!quick || count == 1 || count == 16) run_stream<W>("links." + way + "." + to_string(count) + "_of_gpc", in_teams_of(1, {first(gpcs[0], count)}));
  if (!quick) run_stream<W>("links." + way + ".partition", in_teams_of(1, {sides[0]}));
  run_stream<W>("links." + way + ".chip", in_teams_of(1, {every_sm}));
}

void links() {
  links_for<Load>("load");
  if (!quick) links_for<AsyncCopy>("async"), links_for<BulkCopy>("bulk");
  links_for<Gather>("gather"), links_for<Store>("store"), links_for<Scatter>("scatter"), links_for<Add>("add");
  for (const int other : {2, 4, 6, 8})
    if (!quick) run_stream<Load>("links.load.tpcs_0_and_" + to_string(other / 2), in_teams_of(1, {{gpcs[0][0], gpcs[0][1], gpcs[0][other], gpcs[0][other + 1]}}));
  run_stream<Load>("links.load.chip_from_dram", in_teams_of(1, {every_sm}), false);
  run_stream<Load>("links.load.partition_from_dram", in_teams_of(1, {sides[0]}), false);
  run_stream<Load>("links.load.gpc_from_dram", in_teams_of(1, {gpcs[0]}), false);
  if (!quick) run_stream<Store>("links.store.chip_to_dram", in_teams_of(1, {every_sm}), false);
}

// ---------------------------------------------------------------- behind a busy slice

// Team 0 adds to one word, which takes the slice about 100 cycles a warp, and notes when each `step` adds have left.
// Team 1 meanwhile times loads from all slices.
__global__ void jam(Roles roles, float* word, const char* data, int step) {
  const uint64_t start = meet(roles);
  const uint32_t sm = this_sm();
  if (roles.team[sm] < 0) return;
  __shared__ uint32_t times[STAMPS];
  if (roles.team[sm] == 1) keep(__ldcg((const uint32_t*)(data + threadIdx.x * 4224)));
  wait_until(start + (roles.team[sm] == 1 ? step * 256 : 0));
  const uint32_t begin = clock();
#pragma unroll 1
  for (int i = 0; i < STAMPS; i++) {
    if (roles.team[sm] == 0) {
      for (int k = 0; k < step; k++) asm volatile("red.global.add.f32 [%0], %1;" ::"l"(word), "f"(threadIdx.x * 0.0f) : "memory");
    } else {
      keep(__ldcg((const uint32_t*)(data + i * 4224)));
    }
    times[i] = uint32_t(clock()) - begin;
  }
  __syncwarp();
  stamps[sm * STAMPS + threadIdx.x] = times[threadIdx.x];
}

void jams() {
  Sms others{gpcs[0].back(), gpcs[1][0]};
  if (!sides[1].empty()) others.push_back(sides[1][0]);
  Sms nearly_all;
  std::copy_if(every_sm.begin(), every_sm.end(), std::back_inserter(nearly_all), [&](int sm) { return !std::count(others.begin(), others.end(), sm); });
  for (const int place : {0, 1, 2})
    for (const Sms& team : {first(gpcs[0], 1), first(gpcs[0], 2), first(gpcs[0], 14), nearly_all}) {
      const int step = quick ? 1 : team.size() > 2 ? 8 : 32;
      on_each_sm(jam, 32, roles_of({team, others}), (float*)arena + place * 1056, arena + MiB, step);
      const auto all = all_stamps();
      printf("jam place %d, %zu SMs, step %d:", place, team.size(), step);
      for (int i = 0; i < STAMPS; i++) printf(" %.0f", stamp_sum(team, i) / team.size());
      for (const int sm : others) {
        printf("\n  bystander %d:", sm);
        for (int i = 1; i < STAMPS; i++) printf(" %u", all[sm * STAMPS + i] - all[sm * STAMPS + i - 1]);
      }
      puts("");
    }
}

int main(int argc, char** argv) {
  puts("name,value,unit");
  const auto named = [&](const string& word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
  quick = named("quick");
  arena = device_zeros<char>(576 * MiB);
  find_gpcs();
  const std::pair<string, void (*)()> groups[] = {{"layout", layout}, {"together", together}, {"shared", shared}, {"links", links}, {"jams", jams}};
  for (const auto& [name, run] : groups)
    if (named(name)) run();
}
