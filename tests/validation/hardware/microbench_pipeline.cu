// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a]
// Hopper's asynchronous pipeline: the tensor memory accelerator (TMA), mbarrier, distributed shared memory, and what
// wgmma shares with them. Prints name,value,unit. Arguments choose among: tma, maps, multicast, barrier, remote, wgmma, turns, places.
#include <cuda.h>

#include <algorithm>
#include <string>

#include "../workloads/common.h"

using std::string;
using std::to_string;

constexpr int TRIPS = 16, SHARED_BYTES = 200 << 10, STAGE_BYTES = 32 << 10, ROW_BYTES = 4096, ROWS = 4096;
__device__ long long elapsed[4];
__device__ uint32_t sink, sm_of[1024];
extern __shared__ __align__(1024) char arena[];

#define DEVICE __device__ __forceinline__
#define REPEAT(i, count) _Pragma("unroll 1") for (int i = 0; i < (count); i++)
// The second round is timed, so that caches are warm. Further rounds are load for something else that is timed.
#define TIMED_IN(rounds, slot, ...)                                                                    \
  REPEAT(round, rounds) {                                                                              \
    const long long begin = clock64();                                                                 \
    REPEAT(i, TRIPS) { __VA_ARGS__; }                                                                  \
    if (round == 1 && threadIdx.x % 128 == 0 && blockIdx.x == 0) elapsed[slot] = clock64() - begin;    \
  }
#define TIMED(...) TIMED_IN(2, 0, __VA_ARGS__)

DEVICE uint32_t tiles() { return __cvta_generic_to_shared(arena); }
DEVICE uint32_t barrier(int index) { return tiles() + 6 * STAGE_BYTES + 8 * index; }
DEVICE uint32_t in_block(uint32_t address, uint32_t rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}
DEVICE void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
DEVICE void cluster_meet() { asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory"); }
DEVICE void set_up() {
  if (threadIdx.x < 8) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier(threadIdx.x)));
  asm volatile("fence.proxy.async;" ::: "memory");
  cluster_sync();
}
DEVICE void expect(uint32_t at, uint32_t bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at), "r"(bytes) : "memory");
}
DEVICE void arrive(uint32_t at) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at) : "memory"); }
DEVICE bool try_wait(uint32_t at, uint32_t parity) {
  uint32_t done;
  asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}"
               : "=r"(done) : "r"(at), "r"(parity & 1) : "memory");
  return done;
}
DEVICE void wait(uint32_t at, uint32_t parity) { while (!try_wait(at, parity)) {} }
DEVICE void load_box(const CUtensorMap& map, uint32_t to, int x, int y, uint32_t at) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(to), "l"(&map), "r"(x), "r"(y), "r"(at) : "memory");
}
DEVICE void store_box(const CUtensorMap& map, int x, int y) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
               ::"l"(&map), "r"(x), "r"(y), "r"(tiles()) : "memory");
}
DEVICE uint32_t load_wide(uint32_t at) {
  uint32_t x;
  asm volatile("{.reg .b32 y, z, w; ld.volatile.shared::cluster.v4.b32 {%0,y,z,w}, [%1];}" : "=r"(x) : "r"(at));
  return x;
}
DEVICE uint32_t load_own(uint32_t at) {
  uint32_t x;
  asm volatile("{.reg .b32 y, z, w; ld.volatile.shared.v4.b32 {%0,y,z,w}, [%1];}" : "=r"(x) : "r"(at));
  return x;
}

#define MAP const __grid_constant__ CUtensorMap map

// Each trip loads `boxes` boxes, and waits for those of `ahead` trips before. Each block has a stripe of the matrix.
DEVICE void stream_boxes(const CUtensorMap& map, int box_bytes, int boxes, int ahead, int rounds) {
  const int x = blockIdx.x % 32 * 64, y = blockIdx.x / 32 * 512;
  int trip = 0;
  TIMED_IN(rounds, 0, expect(barrier(trip % 4), box_bytes * boxes);
        REPEAT(box, boxes) load_box(map, tiles() + (2 + trip % 4) * STAGE_BYTES + box * box_bytes, x, y + trip % 2 * 256, barrier(trip % 4));
        if (trip >= ahead) wait(barrier((trip - ahead) % 4), (trip - ahead) / 4); ++trip);
  for (int last = trip - ahead; last < trip; last++) wait(barrier(last % 4), last / 4);
}

__global__ void tensor_loads(MAP, int box_bytes, int boxes, int ahead) {
  set_up();
  if (threadIdx.x == 0) stream_boxes(map, box_bytes, boxes, ahead, 2);
}

// How long the issuing thread is held up by `count` copies, which shows the depth of the unit's queue.
__global__ void tensor_issue(MAP, int box_bytes, int count) {
  set_up();
  if (threadIdx.x != 0) return;
  REPEAT(round, 2) {
    expect(barrier(0), box_bytes * count);
    const long long begin = clock64();
    REPEAT(i, count) load_box(map, tiles(), 0, 0, barrier(0));
    elapsed[0] = clock64() - begin;
    wait(barrier(0), round);
  }
}

// The first two loads of a kernel with each of two equal maps, from a line that L2 holds.
__global__ void first_loads(MAP, const __grid_constant__ CUtensorMap other, const uint4* from, int prefetch_ahead) {
  set_up();
  if (threadIdx.x != 0) return;
  if (__ldcg(from).x == 12345) sink = 1;
  if (prefetch_ahead != 0) asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1];" ::"l"(&map), "l"(&other));
  for (const long long begin = clock64(); clock64() - begin < prefetch_ahead;) {}
  REPEAT(trip, 4) {
    const long long begin = clock64();
    expect(barrier(0), 128);
    load_box(trip < 2 ? map : other, tiles(), 0, 0, barrier(0));
    wait(barrier(0), trip);
    elapsed[trip] = clock64() - begin;
  }
}

template <int How> __global__ void tensor_stores(MAP) {
  set_up();
  if (threadIdx.x != 0) return;
  TIMED(store_box(map, blockIdx.x % 32 * 64, blockIdx.x / 32 * 512 + i % 2 * 256);
        if (How == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
        if (How == 1) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
        if (How == 2) asm volatile("cp.async.bulk.wait_group.read 3;" ::: "memory"));
  asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

// In each trip, the first `senders` blocks of a cluster send `boxes` boxes each to all of it. Whole warps wait.
__global__ void multicast(MAP, int box_bytes, int size, int senders, int boxes) {
  set_up();
  const int rank = blockIdx.x % size;
  int trip = 0;
  TIMED(if (threadIdx.x == 0) {
    expect(barrier(0), box_bytes * senders * boxes);
    if (rank < senders) REPEAT(box, boxes)
      asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                   "[%0], [%1, {%2, %3}], [%4], %5;"
                   ::"r"(tiles() + rank * box_bytes), "l"(&map), "r"((blockIdx.x + 8 * box) % 32 * 64), "r"(blockIdx.x / 32 * 512),
                   "r"(barrier(0)), "h"(uint16_t((1 << size) - 1)) : "memory");
  } __syncwarp(); wait(barrier(0), trip++); cluster_meet());
}

enum { Arrive, ArriveAndWait, PassedWait, PingPong, RemotePingPong, ProxyFence, StoreAndProxyFence, Meet };
template <int What> __global__ void barrier_loop() {
  set_up();
  const int side = What == PingPong ? threadIdx.x / 32 : blockIdx.x;
  int trip = 0;
  if (What == Meet) TIMED(cluster_meet())
  else if (threadIdx.x % 32 == 0) TIMED(
      if (What == Arrive || What == ArriveAndWait) arrive(barrier(0));
      if (What == ArriveAndWait) wait(barrier(0), trip);
      if (What == PassedWait) wait(barrier(0), 1);
      if (What == StoreAndProxyFence) asm volatile("st.volatile.shared.b32 [%0], 0;" ::"r"(tiles()));
      if (What == ProxyFence || What == StoreAndProxyFence) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      if (What == PingPong || What == RemotePingPong) {
        if (side == 1) wait(barrier(1), trip);
        if (What == PingPong) arrive(barrier(1 - side));
        else asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(barrier(1 - side), 1 - side)) : "memory");
        if (side == 0) wait(barrier(0), trip);
      }
      ++trip)
  __syncwarp();
  cluster_sync();
}

// How often try_wait gives up during a long wait, and how soon after the arrival the waiter goes on.
__global__ void long_wait(int cycles) {
  __shared__ long long arrived;
  set_up();
  if (threadIdx.x == 32) {
    for (const long long begin = clock64(); clock64() - begin < cycles;) {}
    const long long now = clock64();
    arrive(barrier(0));
    arrived = now;
  }
  int tries = 1;
  if (threadIdx.x == 0) while (!try_wait(barrier(0), 0)) tries++;
  const long long woke = clock64();
  __syncthreads();
  if (threadIdx.x == 0) elapsed[0] = tries, elapsed[1] = woke - arrived;
}

// Blocks from `first` on access the shared memory of block 0 of their cluster, or else of their neighbour.
template <bool Stores> __global__ void remote_traffic(int size, int first, bool ring) {
  set_up();
  const int rank = blockIdx.x % size;
  const uint32_t at = in_block(tiles() + threadIdx.x * 16, ring ? (rank + 1) % size : 0);
  uint32_t sum = 0;
  const long long begin = clock64();
  if (rank >= first) {
#pragma unroll 8
    for (int i = 0; i < 64; i++) {
      if (Stores) asm volatile("st.volatile.shared::cluster.v4.b32 [%0], {%1,%1,%1,%1};" ::"r"(at), "r"(i));
      else sum += load_wide(at);
    }
  }
  if (sum == 12345) sink = sum;
  cluster_sync();
  if (threadIdx.x == 0 && blockIdx.x == 0) elapsed[0] = clock64() - begin;
}

__global__ void remote_bulk(int bytes) {
  set_up();
  int trip = 0;
  if (threadIdx.x == 0) TIMED(expect(barrier(0), bytes); if (blockIdx.x == 1) wait(barrier(0), trip);
      asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                   ::"r"(in_block(tiles() + STAGE_BYTES, blockIdx.x ^ 1)), "r"(tiles()), "r"(bytes),
                   "r"(in_block(barrier(0), blockIdx.x ^ 1)) : "memory");
      if (blockIdx.x == 0) wait(barrier(0), trip); ++trip)
  __syncwarp();
  cluster_sync();
}

#define EIGHT(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS(d) EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24)
#define SUMS_TEXT "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}"

// With A in shared memory, m64n64k16 reads all that the banks can give. With A in registers, it reads half of that.
template <int Count, bool FromRegisters> DEVICE void start_products(float (&d)[32]) {
  const uint64_t tile = (tiles() & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
  asm volatile("wgmma.fence.sync.aligned;" : SUMS(d)::"memory");
#pragma unroll
  for (int k = 0; k < Count; k++) {
    if (FromRegisters) asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " SUMS_TEXT ", {%33,%33,%33,%33}, %32, 1, 1, 1, 0;" : SUMS(d) : "l"(tile), "r"(blockIdx.y));
    else asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " SUMS_TEXT ", %32, %32, 1, 1, 1, 0, 0;" : SUMS(d) : "l"(tile));
  }
  asm volatile("wgmma.commit_group.sync.aligned;" : SUMS(d)::"memory");
}
DEVICE void await_products(float (&d)[32]) { asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory"); }

// How long a warp takes to get past `Count` products that it does not wait for.
template <int Count> __global__ void product_issue() {
  float d[32] = {};
  REPEAT(round, 2) {
    __syncthreads();
    const long long begin = clock64();
    start_products<Count, false>(d);
    const long long issued = clock64();
    await_products(d);
    if (threadIdx.x == 0) elapsed[0] = issued - begin;
  }
  sink = d[0];
}

// When each of two warpgroups has its `Count` products, if the second begins `late` cycles after the first.
template <int Count> __global__ void products_in_turn(int late) {
  __shared__ long long begin;
  float d[32] = {};
  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0);
  REPEAT(round, 2) {
    if (threadIdx.x == 0) begin = clock64() + 200;
    __syncthreads();
    const long long start = begin;
    while (clock64() < start + group * late) {}
    start_products<Count, false>(d);
    await_products(d);
    if (threadIdx.x % 128 == 0) elapsed[group] = clock64() - start;
    __syncthreads();
  }
  sink = d[0];
}

// Two warpgroups multiply while a third does something else. Whichever has fewer rounds is timed beside the other.
enum { Boxes, AsyncCopies, Loads, Stores, Arithmetic, Exponentials };
template <int Beside, bool FromRegisters> __global__ void __launch_bounds__(384, 1) products_beside(MAP, const uint4* from, int product_rounds, int rounds) {
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) reinterpret_cast<uint4*>(arena)[i] = {};
  set_up();
  if (__shfl_sync(~0u, threadIdx.x / 128, 0) < 2) {
    float d[32] = {};
    TIMED_IN(product_rounds, 1 + threadIdx.x / 128, start_products<8, FromRegisters>(d); await_products(d);
             if (i == TRIPS - 1) asm volatile("bar.sync 1, 256;"));
    sink = d[0];
    return;
  }
  const uint32_t own = tiles() + 2 * STAGE_BYTES + threadIdx.x % 128 * 16;
  float x[8] = {float(rounds), 1, 2, 3, 4, 5, 6, 7};
  uint32_t sum = 0;
  if (Beside == Boxes) {
    if (threadIdx.x == 256) stream_boxes(map, STAGE_BYTES, 1, 3, rounds);
  } else {
    TIMED_IN(rounds, 0,
      _Pragma("unroll") for (int k = 0; k < 16; k++) {
        if (Beside == AsyncCopies) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(own + k * 2048), "l"(from + threadIdx.x + k * 128));
        if (Beside == Loads) sum += load_own(own);
        if (Beside == Stores) asm volatile("st.volatile.shared.v4.b32 [%0], {%1,%1,%1,%1};" ::"r"(own), "r"(k));
        _Pragma("unroll") for (int j = 0; j < 16; j++) {
          if (Beside == Arithmetic) x[j % 8] = fmaf(x[j % 8], x[(j + 3) % 8], x[(j + 4) % 8]);
          if (Beside == Exponentials && j < 4) asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x[j + k % 2 * 4]));
        }
      }
      if (Beside == AsyncCopies) asm volatile("cp.async.commit_group; cp.async.wait_group 2;" ::: "memory"));
  }
  sink = sum + x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
}

__global__ void note_place() {
  if (threadIdx.x == 0) asm volatile("mov.u32 %0, %%smid;" : "=r"(sm_of[blockIdx.x]));
  for (const long long begin = clock64(); clock64() - begin < 5000;) __nanosleep(200);
}

struct Shape {
  unsigned blocks = 1, threads = 32, cluster = 1, shared_bytes = SHARED_BYTES;
};

template <class Kernel, class... Arguments> void launch(Kernel kernel, Shape shape, Arguments... arguments) {
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shape.shared_bytes));
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {shape.cluster, 1, 1};
  const cudaLaunchConfig_t config{shape.blocks, shape.threads, shape.shared_bytes, nullptr, &cluster, shape.cluster > 1};
  CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

void report(const string& name, int slot, double divisor = TRIPS, const char* unit = "cycles") {
  long long values[4];
  CHECK(cudaMemcpyFromSymbol(values, elapsed, sizeof values));
  printf("%s,%.1f,%s\n", name.c_str(), values[slot] / divisor, unit);
  fflush(stdout);
}

template <class Kernel, class... Arguments>
void time(const string& name, double divisor, Kernel kernel, Shape shape, Arguments... arguments) {
  for (int run = 0; run < 2; run++) launch(kernel, shape, arguments...);
  report(name, 0, divisor);
}

uint4* matrix;

CUtensorMap map_of(unsigned row_bytes, unsigned rows) {
  decltype(&cuTensorMapEncodeTiled) encode;
  CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, cudaEnableDefault));
  const cuuint64_t sizes[] = {ROW_BYTES / 2, ROWS}, stride = ROW_BYTES;
  const cuuint32_t box[] = {row_bytes / 2, rows}, steps[] = {1, 1};
  CUtensorMap map;
  if (encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, sizes, &stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
             row_bytes == 128 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
             CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) exit(1);
  return map;
}

void tma() {
  for (const auto [row, rows] : {std::pair{128, 1}, {128, 8}, {128, 64}, {128, 256}, {64, 256}, {32, 256}, {16, 256}, {512, 64}}) {
    const string box = to_string(rows) + "x" + to_string(row) + "B";
    const CUtensorMap map = map_of(row, rows);
    time("tma.load." + box + ".latency", TRIPS, tensor_loads, {}, map, row * rows, 1, 0);
    const int boxes = std::min(STAGE_BYTES / (row * rows), 16);
    time("tma.load." + box + ".interval", TRIPS * boxes, tensor_loads, {}, map, row * rows, boxes, 3);
    time("tma.store." + box + ".source_read", TRIPS, tensor_stores<0>, {}, map);
    time("tma.store." + box + ".latency", TRIPS, tensor_stores<1>, {}, map);
    time("tma.store." + box + ".interval", TRIPS, tensor_stores<2>, {}, map);
  }
  const CUtensorMap tall = map_of(128, 256), half = map_of(128, 128);
  for (const unsigned sms : {16, 132}) {
    time("tma.load.256x128B.interval." + to_string(sms) + "_sms", TRIPS, tensor_loads, {sms}, tall, STAGE_BYTES, 1, 3);
    time("tma.store.256x128B.interval." + to_string(sms) + "_sms", TRIPS, tensor_stores<2>, {sms}, tall);
  }
  for (const int count : {1, 2, 4, 8, 16, 24, 32, 48})
    time("tma.issue." + to_string(count) + "_boxes", 1, tensor_issue, {}, half, 16 << 10, count);
}

void maps() {
  for (const int ahead : {0, 1, 3000}) {
    const string name = ahead == 0 ? "map.not_prefetched" : "map.prefetched_" + to_string(ahead) + "_ahead";
    time(name + ".first_load", 1, first_loads, {}, map_of(128, 1), map_of(128, 1), matrix, ahead);
    report(name + ".second_load", 1, 1);
    report(name + ".other_map", 2, 1);
  }
}

void multicasts() {
  for (const unsigned size : {2, 4, 8})
    for (const unsigned senders : {1u, size})
      for (const auto [rows, boxes] : {std::pair{1, 1}, {32, 1}, {128, 1}, {128, 4}}) {
        const string name = "multicast." + to_string(senders) + "_to_" + to_string(size) + "." + to_string(128 * rows * boxes) + "B";
        time(name, TRIPS, multicast, {size, 32, size}, map_of(128, rows), 128 * rows, int(size), int(senders), boxes);
        if (boxes > 1 && senders == 2) time(name + ".120_sms", TRIPS, multicast, {120, 32, size}, map_of(128, rows), 128 * rows, 2, 2, boxes);
      }
}

void barriers() {
  time("mbarrier.arrive", TRIPS, barrier_loop<Arrive>, {});
  time("mbarrier.arrive_and_wait", TRIPS, barrier_loop<ArriveAndWait>, {});
  time("mbarrier.passed_wait", TRIPS, barrier_loop<PassedWait>, {});
  time("mbarrier.there_and_back", TRIPS, barrier_loop<PingPong>, {1, 64});
  time("mbarrier.there_and_back.remote", TRIPS, barrier_loop<RemotePingPong>, {2, 32, 2});
  time("proxy_fence.alone", TRIPS, barrier_loop<ProxyFence>, {});
  time("proxy_fence.after_store", TRIPS, barrier_loop<StoreAndProxyFence>, {});
  time("cluster.relaxed_barrier", TRIPS, barrier_loop<Meet>, {2, 32, 2});
  for (const int cycles : {300, 3000, 30000}) {
    for (int run = 0; run < 2; run++) launch(long_wait, {1, 64}, cycles);
    report("mbarrier.wait_of_" + to_string(cycles) + ".tries", 0, 1, "tries");
    report("mbarrier.wait_of_" + to_string(cycles) + ".wakes_after", 1, 1);
  }
}

template <bool Stores> void remote(const string& name) {
  constexpr double accesses = 64 * 16;  // Of 512 bytes, by each block.
  time(name + ".one_to_one", accesses, remote_traffic<Stores>, {2, 512, 2}, 2, 1, false);
  time(name + ".both_ways", accesses, remote_traffic<Stores>, {2, 512, 2}, 2, 0, true);
  time(name + ".three_to_one", accesses, remote_traffic<Stores>, {4, 512, 4}, 4, 1, false);
  for (const unsigned size : {2, 4, 8})
    time(name + ".rings_of_" + to_string(size) + ".120_sms", accesses, remote_traffic<Stores>, {120, 512, size}, int(size), 0, true);
}

template <int Beside> void beside(const string& name) {
  const CUtensorMap map = map_of(128, 256);
  time("beside." + name + ".alone", TRIPS, products_beside<Beside, false>, {1, 384}, map, matrix, 0, 2);
  for (const bool registers : {false, true}) {
    const string both = "beside." + name + (registers ? ".and_wgmma_rs" : ".and_wgmma_ss");
    const auto kernel = registers ? products_beside<Beside, true> : products_beside<Beside, false>;
    time(both, TRIPS, kernel, {1, 384}, map, matrix, 12, 2);
    launch(kernel, {1, 384}, map, matrix, 2, 12);
    report(both + ".products", 1);
  }
}

template <int Count> void turns() {
  for (const int late : {0, 40, 100, 200, 2000}) {
    const string name = "turns." + to_string(Count) + "_products.late_by_" + to_string(late);
    time(name + ".first", 1, products_in_turn<Count>, {1, 256}, late);
    report(name + ".second", 1, 1);
  }
}

void products() {
  time("wgmma.issue.1", 1, product_issue<1>, {1, 128});
  time("wgmma.issue.2", 1, product_issue<2>, {1, 128});
  time("wgmma.issue.4", 1, product_issue<4>, {1, 128});
  time("wgmma.issue.8", 1, product_issue<8>, {1, 128});
  time("wgmma.issue.16", 1, product_issue<16>, {1, 128});
  beside<Boxes>("tma_loads");
  beside<AsyncCopies>("async_copies");
  beside<Loads>("shared_loads");
  beside<Stores>("shared_stores");
  beside<Arithmetic>("fma");
  beside<Exponentials>("ex2");
}

// Not in the table of timings: each block's SM, in order of blocks.
void places() {
  for (const Shape shape : {Shape{132}, {128}, {256, 128, 1, 100 << 10}, {396, 128, 1, 60 << 10}, {132, 32, 2}, {120, 32, 4},
                            {120, 32, 8}, {960, 32, 8, 1 << 10}}) {
    launch(note_place, shape);
    uint32_t sms[1024];
    CHECK(cudaMemcpyFromSymbol(sms, sm_of, sizeof sms));
    printf("%u blocks in clusters of %u:", shape.blocks, shape.cluster);
    for (unsigned block = 0; block < shape.blocks; block++) printf(" %u", sms[block]);
    puts("");
  }
}

int main(int argc, char** argv) {
  puts("name,value,unit");
  matrix = device_zeros<uint4>(ROW_BYTES / 16 * ROWS);
  for (const string part : std::vector<string>(argv + 1, argv + argc)) {
    if (part == "tma") tma();
    if (part == "barrier") barriers();
    if (part == "wgmma") products();
    if (part == "turns") turns<4>(), turns<8>(), turns<32>();
    if (part == "maps") maps();
    if (part == "multicast") multicasts();
    if (part == "places") places();
    if (part != "remote") continue;
    remote<false>("remote.load");
    remote<true>("remote.store");
    for (const int bytes : {128, STAGE_BYTES})
      time("remote.bulk_copy." + to_string(bytes) + "B.there_and_back", TRIPS, remote_bulk, {2, 32, 2}, bytes);
  }
}
