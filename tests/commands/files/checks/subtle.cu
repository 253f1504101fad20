// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a] -std=c++17
// Mistakes that take more to see than those of classic.cu; see cases.h.
#include <cooperative_groups.h>
#include <cuda.h>

#include "cases.h"

namespace cg = cooperative_groups;

static int* fresh(int count = N) {
  int* p;
  check(cudaMalloc(&p, count * sizeof(int)));
  return p;
}
#define PTX(...) asm volatile(__VA_ARGS__ : "memory")

// ---- Races inside a block
template <bool fixed>
__global__ void tile_reused(const int* in, int* out) {
  __shared__ int tile[N];
  const int t = threadIdx.x;
  int sum = 0;
  for (int round = 0; round < 4; round++) {
    tile[t] = in[t] + round;  // FAULT tile-reused races
    __syncthreads();
    sum += tile[N - 1 - t] - round;
    if (fixed) __syncthreads();
  }
  out[N - 1 - t] = sum / 4;
}
template <bool fixed> int run_tile_reused() {
  int *in = ramp(), *out = zeros();
  tile_reused<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

template <bool fixed>
__global__ void lanes_count(const int* in, int* out) {
  __shared__ int bins[8];
  const int t = threadIdx.x;
  if (t < 8) bins[t] = 0;
  __syncwarp();
  if (fixed) atomicAdd(&bins[in[t] % 8], 1);
  else bins[in[t] % 8]++;  // FAULT lanes-count races
  __syncwarp();
  if (t < 8) out[t] = bins[t];
}
template <bool fixed> int run_lanes_count() {
  int *in = ramp(), *out = zeros();
  lanes_count<fixed><<<1, 32>>>(in, out);
  return not_all(out, 8, 4);
}

template <bool fixed>
__global__ void half_syncwarp(const int* in, int* out) {
  __shared__ int tile[32];
  const int t = threadIdx.x;
  tile[t] = in[t];
  __syncwarp(fixed ? 0xffffffff : t < 16 ? 0x0000ffff : 0xffff0000);
  out[31 - t] = tile[31 - t];  // FAULT half-syncwarp races
}
template <bool fixed> int run_half_syncwarp() {
  int *in = ramp(), *out = zeros();
  half_syncwarp<fixed><<<1, 32>>>(in, out);
  return not_ramp(out, 32);
}

template <bool fixed>
__global__ void arrives_early(const int* in, int* out) {
  __shared__ int tile[32];
  const int lane = threadIdx.x % 32;
  if (threadIdx.x < 32) {
    if (!fixed) PTX("bar.arrive 1, 64;" ::);
    tile[lane] = in[lane];
    if (fixed) PTX("bar.arrive 1, 64;" ::);
  } else {
    PTX("bar.sync 1, 64;" ::);
    out[lane] = tile[lane];  // FAULT arrives-early races
  }
}
template <bool fixed> int run_arrives_early() {
  int *in = ramp(), *out = zeros();
  arrives_early<fixed><<<1, 64>>>(in, out);
  return not_ramp(out, 32);
}

template <bool fixed>
__global__ void total_too_soon(int* out) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1);
  if (fixed) __syncthreads();
  if (threadIdx.x == 0) *out = total;  // FAULT total-too-soon races
}
template <bool fixed> int run_total_too_soon() {
  int* out = zeros();
  total_too_soon<fixed><<<1, N>>>(out);
  return not_all(out, 1, N);
}

template <bool fixed>
__global__ void mbarrier_not_ready(int* out) {
  __shared__ uint64_t barrier;
  const uint32_t at = shared_address(&barrier);
  if (threadIdx.x == 0) PTX("mbarrier.init.shared.b64 [%0], 1;" ::"r"(at));
  if (fixed) __syncthreads();
  if (threadIdx.x == 32) {
    __nanosleep(2000);
    PTX("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at));  // FAULT mbarrier-not-ready races
  }
  __syncthreads();
  out[threadIdx.x] = threadIdx.x + 1;
}
template <bool fixed> int run_mbarrier_not_ready() {
  int* out = zeros();
  mbarrier_not_ready<fixed><<<1, 64>>>(out);
  return not_ramp(out, 64);
}

template <bool fixed>
__global__ void global_in_block(const int* in, int* middle, int* out) {
  const int t = threadIdx.x;
  middle[t] = in[t];
  if (fixed) __syncthreads();
  out[N - 1 - t] = middle[N - 1 - t];  // FAULT global-in-block races
}
template <bool fixed> int run_global_in_block() {
  int *in = ramp(), *middle = zeros(), *out = zeros();
  global_in_block<fixed><<<1, N>>>(in, middle, out);
  return not_ramp(out);
}

// ---- Races in a cluster
template <bool orders, bool stays>
__global__ void __cluster_dims__(2) neighbours(const int* in, int* out) {
  __shared__ int tile[N / 2];
  const cg::cluster_group cluster = cg::this_cluster();
  const int t = threadIdx.x, other = 1 - blockIdx.x;
  cluster.sync();
  tile[t] = in[blockIdx.x * N / 2 + t];
  if (orders) cluster.sync();
  else __syncthreads();
  out[other * N / 2 + t] = cluster.map_shared_rank(tile, other)[t];  // FAULT cluster-race races  // FAULT cluster-exit races
  if (stays) cluster.sync();
  else __nanosleep(5000);
}
template <bool fixed> int run_cluster_race() {
  int *in = ramp(), *out = zeros();
  neighbours<fixed, true><<<2, N / 2>>>(in, out);
  return not_ramp(out);
}
template <bool fixed> int run_cluster_exit() {
  int *in = ramp(), *out = zeros();
  neighbours<true, fixed><<<2, N / 2>>>(in, out);
  return not_ramp(out);
}

// ---- Races between blocks
template <bool fixed>
__global__ void atomic_scope(int* out) {
  if (fixed) atomicAdd(out, 1);
  else atomicAdd_block(out, 1);  // FAULT atomic-scope races
}
template <bool fixed> int run_atomic_scope() {
  int* out = zeros();
  atomic_scope<fixed><<<64, 32>>>(out);
  return not_all(out, 1, 64 * 32);
}

/// The last block adds up, and resets the counter, as in CUDA's programming guide.
template <bool releases, bool acquires>
__global__ void last_block(int* parts, unsigned* count, int* out) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = 1;
    if (releases) __threadfence();
    else __threadfence_block();
    is_last = atomicInc(count, gridDim.x) == gridDim.x - 1;
    if (acquires) __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  atomicAdd(out, parts[threadIdx.x]);  // FAULT fence-scope races  // FAULT missing-acquire races
  if (threadIdx.x == 0) *count = 0;
}
template <bool fixed> int run_fence_scope() {
  int* out = zeros();
  last_block<fixed, true><<<N, N>>>(zeros(), reinterpret_cast<unsigned*>(zeros()), out);
  return not_all(out, 1, N);
}
template <bool fixed> int run_missing_acquire() {
  int* out = zeros();
  last_block<true, fixed><<<N, N>>>(zeros(), reinterpret_cast<unsigned*>(zeros()), out);
  return not_all(out, 1, N);
}

template <bool fixed>
__global__ void lock_without_fence(int* lock, int* out) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  if (fixed) __threadfence();
  *out += 1;  // FAULT lock-without-fence races
  if (fixed) __threadfence();
  atomicExch(lock, 0);
}
template <bool fixed> int run_lock_without_fence() {
  int* out = zeros();
  lock_without_fence<fixed><<<16, 1>>>(zeros(), out);
  return not_all(out, 1, 16);
}

__global__ void shift(const int* from, int* to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = from[i + 1];
  __syncthreads();
  to[i] = next;  // FAULT in-place races
}
template <bool fixed> int run_in_place() {
  int *data = ramp(N + 1), *out = fixed ? zeros() : data;
  shift<<<2, N / 2>>>(data, out);
  return mismatches(out, N, [](int i) { return i + 2; });
}

template <bool fixed>
__global__ void missing_grid_sync(const int* in, int* middle, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  middle[i] = in[i];
  cg::this_grid().sync();
  out[N - 1 - i] = middle[N - 1 - i];
  if (fixed) cg::this_grid().sync();
  middle[i] = 0;  // FAULT missing-grid-sync races
}
template <bool fixed> int run_missing_grid_sync() {
  int *in = ramp(), *middle = zeros(), *out = zeros();
  void* arguments[] = {&in, &middle, &out};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(missing_grid_sync<fixed>), 4, N / 4, arguments));
  return not_ramp(out);
}

// ---- Asynchronous operations
__device__ void start_copy(int* to, const int* from) {
  PTX("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(shared_address(to)), "l"(from));
}
template <bool fixed>
__global__ void wrong_group(const int* in, int* out) {
  __shared__ int tile[2][N];
  const int t = threadIdx.x;
  start_copy(&tile[0][t], &in[t]);
  start_copy(&tile[1][t], &in[t]);
  PTX("cp.async.wait_group 1;" ::);
  __syncthreads();
  out[N - 1 - t] = tile[fixed ? 0 : 1][N - 1 - t];  // FAULT wrong-group async
  PTX("cp.async.wait_all;" ::);
}
template <bool fixed> int run_wrong_group() {
  int *in = ramp(), *out = zeros();
  wrong_group<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

template <bool fixed>
__global__ void wait_after_barrier(const int* in, int* out) {
  __shared__ int tile[N];
  const int t = threadIdx.x;
  start_copy(&tile[t], &in[t]);
  if (!fixed) __syncthreads();
  PTX("cp.async.wait_all;" ::);
  if (fixed) __syncthreads();
  out[N - 1 - t] = tile[N - 1 - t];  // FAULT wait-after-barrier async
}
template <bool fixed> int run_wait_after_barrier() {
  int *in = ramp(), *out = zeros();
  wait_after_barrier<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

template <bool fixed>
__global__ void copy_source_changed(int* in, int* out) {
  __shared__ int tile[N];
  const int t = threadIdx.x;
  start_copy(&tile[t], &in[t]);
  if (fixed) PTX("cp.async.wait_all;" ::);
  in[t] = 0;  // FAULT copy-source-changed async
  PTX("cp.async.wait_all;" ::);
  out[t] = tile[t];
}
template <bool fixed> int run_copy_source_changed() {
  int *in = ramp(), *out = zeros();
  copy_source_changed<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

enum class Slip { None, Fence, Wait, Read, Exit };
template <Slip slip>
__global__ void bulk_store(const int* in, int* middle, int* out) {
  __shared__ __align__(16) int tile[N];
  const int t = threadIdx.x;
  tile[t] = in[t];  // FAULT bulk-store-proxy async
  if (slip != Slip::Fence) PTX("fence.proxy.async.shared::cta;" ::);
  __syncthreads();
  if (t == 0) {
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;" ::"l"(middle), "r"(shared_address(tile)));  // FAULT bulk-store-exit async
    PTX("cp.async.bulk.commit_group;" ::);
    if (slip != Slip::Wait && slip != Slip::Exit) PTX("cp.async.bulk.wait_group.read 0;" ::);
  }
  if (slip == Slip::Exit) return;
  __syncthreads();
  tile[t] = 0;  // FAULT bulk-store-source async
  if (t == 0 && slip != Slip::Read) PTX("cp.async.bulk.wait_group 0;" ::);
  __syncthreads();
  out[t] = middle[t] + tile[N - 1 - t];  // FAULT bulk-store-read-back async
}
template <Slip slip> int run_bulk_store() {
  int *in = ramp(), *middle = zeros(), *out = zeros();
  bulk_store<slip><<<1, N>>>(in, middle, out);
  return not_ramp(slip == Slip::Exit ? middle : out);
}
template <bool fixed> int run_bulk_store_proxy() { return run_bulk_store<fixed ? Slip::None : Slip::Fence>(); }
template <bool fixed> int run_bulk_store_source() { return run_bulk_store<fixed ? Slip::None : Slip::Wait>(); }
template <bool fixed> int run_bulk_store_read_back() { return run_bulk_store<fixed ? Slip::None : Slip::Read>(); }
template <bool fixed> int run_bulk_store_exit() { return run_bulk_store<fixed ? Slip::None : Slip::Exit>(); }

template <bool fixed>
__global__ void wgmma_proxy(int* out) {
  __shared__ __align__(128) half a[64 * 16], b[8 * 16];
  const int t = threadIdx.x;
  for (int i = t; i < 64 * 16; i += 128) a[i] = __float2half(1);
  b[t] = __float2half(1);  // FAULT wgmma-proxy async
  if (fixed) PTX("fence.proxy.async.shared::cta;" ::);
  __syncthreads();
  const auto descriptor = [](const half* p) { return (shared_address(p) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32; };
  float d[4] = {};
  PTX("wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(descriptor(a)), "l"(descriptor(b)));
  for (int i = 0; i < 4; i++) out[4 * t + i] = d[i];
}
template <bool fixed> int run_wgmma_proxy() {
  int* out = zeros(512);
  wgmma_proxy<fixed><<<1, 128>>>(out);
  return not_all(out, 512, 16);
}

__device__ void load_in_bulk(int* to, const int* from, int bytes, uint32_t barrier) {
  PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(shared_address(to)), "l"(from), "r"(bytes), "r"(barrier));  // FAULT expects-too-few async
}
/// One warp loads a tile twice, and another reads it each time.
template <bool fixed>
__global__ void stage_not_freed(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ uint64_t barriers[2];
  const uint32_t full = shared_address(&barriers[0]), empty = shared_address(&barriers[1]);
  const int t = threadIdx.x;
  if (t == 0) PTX("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 32; fence.proxy.async;" ::"r"(full), "r"(empty));
  __syncthreads();
  for (int round = 0; round < 2; round++) {
    if (t == 32) {
      if (round == 1) wait_for_phase(empty);
      PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(full));
      load_in_bulk(tile, in + 32 * round, 128, full);
    } else if (t < 32) {
      wait_for_phase(full, round);
      if (!fixed && round == 0) PTX("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty));
      out[32 * round + t] = tile[t];  // FAULT stage-not-freed async
      if (fixed && round == 0) PTX("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(empty));
    }
  }
}
template <bool fixed> int run_stage_not_freed() {
  int *in = ramp(), *out = zeros();
  stage_not_freed<fixed><<<1, 64>>>(in, out);
  return not_ramp(out, 64);
}

template <bool fixed>
__global__ void expects_too_few(const int* in, int* out) {
  __shared__ __align__(16) int tile[N];
  __shared__ uint64_t barrier;
  const uint32_t at = shared_address(&barrier);
  if (threadIdx.x == 0) {
    PTX("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(at));
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at), "n"(fixed ? 4 * N : 2 * N));
    load_in_bulk(tile, in, 2 * N, at);
    load_in_bulk(tile + N / 2, in + N / 2, 2 * N, at);
  }
  __syncthreads();
  wait_for_phase(at);
  out[threadIdx.x] = tile[threadIdx.x];
  __nanosleep(5000);
}
template <bool fixed> int run_expects_too_few() {
  int *in = ramp(), *out = zeros();
  expects_too_few<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

/// The block has 20 threads.
template <bool fixed>
__global__ void partial_warp_sum(const int* in, int* out) {
  int sum = in[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) {
    const int other = __shfl_down_sync(0xfffff, sum, step);  // FAULT partial-warp-sum async
    if (!fixed || threadIdx.x + step < blockDim.x) sum += other;
  }
  if (threadIdx.x == 0) *out = sum;
}
template <bool fixed> int run_partial_warp_sum() {
  int *in = ramp(), *out = zeros();
  partial_warp_sum<fixed><<<1, 20>>>(in, out);
  return not_all(out, 1, 20 * 21 / 2);
}

template <bool fixed>
__global__ void lane_not_in_mask(const int* in, int* out) {
  out[threadIdx.x] = __any_sync(fixed ? 0xffffffff : 0xffff, in[threadIdx.x] == 3);  // FAULT lane-not-in-mask async
}
template <bool fixed> int run_lane_not_in_mask() {
  int *in = ramp(), *out = zeros();
  lane_not_in_mask<fixed><<<1, 32>>>(in, out);
  return not_all(out, 32, 1);
}

// ---- Uninitialised values
template <bool fixed>
__global__ void uninitialised_local(const int* in, int* out) {
  int counts[16];
  for (int i = 0; i < (fixed ? 16 : in[7]); i++) counts[i] = 0;
  for (int i = 0; i < in[15]; i++) counts[in[i] % 16]++;  // FAULT uninitialised-local uninitialised
  out[threadIdx.x] = counts[threadIdx.x];
}
template <bool fixed> int run_uninitialised_local() {
  int *in = ramp(), *out = zeros();
  uninitialised_local<fixed><<<1, 16>>>(in, out);
  return not_all(out, 16, 1);
}

template <bool fixed>
__global__ void uninitialised_heap(int* out) {
  volatile int* p = static_cast<int*>(malloc(64));
  if (fixed) p[3] = 0;
  *out = p[3] + 1;  // FAULT uninitialised-heap uninitialised
  free(const_cast<int*>(p));
}
template <bool fixed> int run_uninitialised_heap() {
  int* out = zeros();
  uninitialised_heap<fixed><<<1, 1>>>(out);
  return not_all(out, 1, 1);
}

__global__ void unless_done(const int* done, int* out) {
  if (done[threadIdx.x] == 0) out[threadIdx.x] = threadIdx.x + 1;  // FAULT memset-in-elements uninitialised
}
template <bool fixed> int run_memset_in_elements() {
  int *done = fresh(), *out = zeros();
  check(cudaMemset(done, 0, fixed ? N * sizeof(int) : N));
  unless_done<<<1, N>>>(done, out);
  return not_ramp(out);
}

/// The indices get here by a kernel and then by a copy, neither of which is a use.
__global__ void gather(const int* in, const int* indices, int* out) {
  out[threadIdx.x] = in[indices[threadIdx.x] & 255];  // FAULT uninitialised-index uninitialised
}
template <bool fixed> int run_uninitialised_index() {
  int *first = fixed ? zeros() : fresh(), *second = zeros(), *third = zeros(), *in = ramp(), *out = zeros();
  copy<<<1, N>>>(first, second);
  check(cudaMemcpy(third, second, N * sizeof(int), cudaMemcpyDeviceToDevice));
  gather<<<1, N>>>(in, third, out);
  return not_all(out, N, 1);
}

/// It has 200 values.
template <bool fixed>
__global__ void ragged_sum(const int* in, int* out) {
  __shared__ int tile[N];
  const int t = threadIdx.x;
  if (t < 200) tile[t] = in[t];
  else if (fixed) tile[t] = 0;
  for (int step = N / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) tile[t] += tile[t + step];  // FAULT ragged-sum uninitialised
  }
  if (t == 0) *out = tile[0];
}
template <bool fixed> int run_ragged_sum() {
  int *in = ramp(), *out = zeros();
  ragged_sum<fixed><<<1, N>>>(in, out);
  return not_all(out, 1, 200 * 201 / 2);
}

// ---- Overruns that land in a neighbour, or nowhere
__constant__ int weights[128] = {1}, others[1024] = {2};
__global__ void overrun_constant(int* out, int index) {
  out[threadIdx.x] = weights[index] + others[threadIdx.x + 1];  // FAULT overrun-constant bounds
}
template <bool fixed> int run_overrun_constant() {
  int* out = zeros();
  overrun_constant<<<1, N>>>(out, fixed ? 0 : 256);
  return not_all(out, N, 1);
}

__global__ void clear_row(int* matrix, int row) {
  matrix[row * 1024 + threadIdx.x] = 0;  // FAULT overrun-by-a-row bounds
}
template <bool fixed> int run_overrun_by_a_row() {
  int *matrix = zeros(2 * 1024), *neighbour = ramp(2 * 1024);
  clear_row<<<1, N>>>(matrix, fixed ? 1 : 3);
  return not_ramp(neighbour, 2 * 1024);
}

template <bool fixed>
__global__ void underrun_shared(const int* in, int* out) {
  __shared__ int first[N], second[N];
  const int t = threadIdx.x;
  first[t] = 7;
  second[t] = in[t];
  __syncthreads();
  out[t] = (fixed && t == 0 ? 0 : second[t - 1]) + first[t] - 6;  // FAULT underrun-shared bounds
}
template <bool fixed> int run_underrun_shared() {
  int *in = ramp(), *out = zeros();
  underrun_shared<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

static void* driver_function(const char* name) {
  void* found = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault));
  return found;
}
#define DRIVER(name) reinterpret_cast<decltype(&name)>(driver_function(#name))
template <bool fixed> int run_unmapped_part() {
  constexpr size_t part = 2 << 20;
  int* in = ramp();
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle memory;
  CUdeviceptr range;
  DRIVER(cuMemAddressReserve)(&range, 2 * part, 0, 0, 0);
  DRIVER(cuMemCreate)(&memory, part, &kind, 0);
  DRIVER(cuMemMap)(range, part, 0, memory, 0);
  DRIVER(cuMemSetAccess)(range, part, &access, 1);
  int* out = reinterpret_cast<int*>(range + (fixed ? 0 : part));
  copy<<<1, N>>>(in, out);  // FAULT unmapped-part fault
  return not_ramp(out);
}

// ---- Streams
template <bool fixed> int run_event_too_early() {
  int *middle = zeros(), *out = zeros();
  const cudaStream_t producer = side_stream(), consumer = side_stream();
  cudaEvent_t ready;
  check(cudaEventCreate(&ready));
  if (!fixed) check(cudaEventRecord(ready, producer));
  slow_ramp<<<1, N, 0, producer>>>(middle);
  if (fixed) check(cudaEventRecord(ready, producer));
  check(cudaStreamWaitEvent(consumer, ready));
  copy<<<1, N, 0, consumer>>>(middle, out);  // FAULT event-too-early streams
  return not_ramp(out);
}

/// The first launch has long ended when the second starts, but nothing says that it must have.
template <bool fixed> int run_right_by_luck() {
  int *in = ramp(), *middle = zeros(), *out = zeros(), *spare = zeros();
  const cudaStream_t producer = side_stream(), consumer = side_stream();
  cudaEvent_t ready;
  check(cudaEventCreate(&ready));
  copy<<<1, N, 0, producer>>>(in, middle);
  check(cudaEventRecord(ready, producer));
  slow_ramp<<<1, N, 0, consumer>>>(spare);
  check(cudaStreamSynchronize(consumer));
  if (fixed) check(cudaStreamWaitEvent(consumer, ready));
  copy<<<1, N, 0, consumer>>>(middle, out);  // FAULT right-by-luck streams
  return not_ramp(out);
}

/// cudaMemset returns at once, and a non-blocking stream does not wait for the default one.
template <bool fixed> int run_memset_not_awaited() {
  int *in = ramp(), *out = fresh();
  const cudaStream_t stream = side_stream();
  check(fixed ? cudaMemsetAsync(out, 0, N * sizeof(int), stream) : cudaMemset(out, 0, N * sizeof(int)));
  copy<<<1, N, 0, stream>>>(in, out);  // FAULT memset-not-awaited streams
  return not_ramp(out);
}

template <bool fixed> int run_two_copies() {
  int *in = ramp(), *middle = zeros(), *out = zeros();
  const cudaStream_t first = side_stream(), second = fixed ? first : side_stream();
  check(cudaMemcpyAsync(middle, in, N * sizeof(int), cudaMemcpyDeviceToDevice, first));
  check(cudaMemcpyAsync(out, middle, N * sizeof(int), cudaMemcpyDeviceToDevice, second));  // FAULT two-copies streams
  return not_ramp(out);
}

template <bool fixed> int run_freed_in_another_stream() {
  int *in = ramp(), *spare = zeros(), *scratch;
  const cudaStream_t user = side_stream(), other = side_stream();
  check(cudaMallocAsync(&scratch, N * sizeof(int), user));
  copy<<<1, N, 0, user>>>(in, scratch);
  slow_ramp<<<1, N, 0, other>>>(spare);
  check(cudaFreeAsync(scratch, fixed ? user : other));  // FAULT freed-in-another-stream streams
  return not_ramp(spare);
}

template <bool fixed> int run_graph_edge_missing() {
  int *middle = zeros(), *out = zeros();
  void *first_arguments[] = {&middle}, *second_arguments[] = {&middle, &out};
  const cudaKernelNodeParams first{reinterpret_cast<void*>(slow_ramp), 1, N, 0, first_arguments};
  const cudaKernelNodeParams second{reinterpret_cast<void*>(copy), 1, N, 0, second_arguments};
  cudaGraph_t graph;
  cudaGraphNode_t nodes[2];
  cudaGraphExec_t ready;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &first));
  check(cudaGraphAddKernelNode(&nodes[1], graph, nodes, fixed ? 1 : 0, &second));  // FAULT graph-edge-missing streams
  check(cudaGraphInstantiate(&ready, graph));
  check(cudaGraphLaunch(ready, 0));
  return not_ramp(out);
}

__global__ void early_trigger(int* out) {
  cudaTriggerProgrammaticLaunchCompletion();
  __nanosleep(20000);
  out[threadIdx.x] = threadIdx.x + 1;
}
template <bool fixed>
__global__ void dependent(const int* in, int* out) {
  if (fixed) cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x];  // FAULT dependent-does-not-wait streams
}
template <bool fixed> int run_dependent_does_not_wait() {
  int *middle = zeros(), *out = zeros();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t how{1, N, 0, side_stream(), &early, 1};
  early_trigger<<<1, N, 0, how.stream>>>(middle);
  check(cudaLaunchKernelEx(&how, dependent<fixed>, middle, out));
  return not_ramp(out);
}

int main(int argc, char** argv) {
  return run_cases(
      {CASE(tile_reused), CASE(lanes_count), CASE(half_syncwarp), CASE(arrives_early), CASE(total_too_soon),
       CASE(mbarrier_not_ready), CASE(global_in_block), CASE(cluster_race), CASE(cluster_exit), CASE(atomic_scope),
       CASE(fence_scope), CASE(missing_acquire), CASE(lock_without_fence), CASE(in_place), CASE(missing_grid_sync),
       CASE(wrong_group), CASE(wait_after_barrier), CASE(copy_source_changed), CASE(bulk_store_proxy),
       CASE(bulk_store_source), CASE(bulk_store_read_back), CASE(bulk_store_exit), CASE(wgmma_proxy),
       CASE(stage_not_freed), CASE(expects_too_few), CASE(partial_warp_sum), CASE(lane_not_in_mask),
       CASE(uninitialised_local), CASE(uninitialised_heap), CASE(memset_in_elements), CASE(uninitialised_index),
       CASE(ragged_sum), CASE(overrun_constant), CASE(overrun_by_a_row), CASE(underrun_shared), CASE(unmapped_part),
       CASE(event_too_early), CASE(right_by_luck), CASE(memset_not_awaited), CASE(two_copies),
       CASE(freed_in_another_stream), CASE(graph_edge_missing), CASE(dependent_does_not_wait)},
      argc, argv);
}
