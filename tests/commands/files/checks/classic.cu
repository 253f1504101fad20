// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a] -std=c++17
// Classic mistakes; see cases.h. In place of a check, a mark may say that the mistake is a `fault`, gives the host an
// `error`, or is `unseen`, since only the host's own loads and stores show it.
#include "cases.h"

// ---- Races inside a block
template <bool fixed>
__global__ void shared_race(int* out) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  if (threadIdx.x % 32 == 0) {
    if (fixed) atomicAdd(&count, 1);
    else count += 1;  // FAULT shared-race races
  }
  __syncthreads();
  if (threadIdx.x == 0) *out = count;
}
template <bool fixed> int run_shared_race() {
  int* out = zeros();
  shared_race<fixed><<<1, N>>>(out);
  return not_all(out, 1, N / 32);
}

template <bool fixed>
__global__ void missing_syncthreads(const int* in, int* out) {
  __shared__ int tile[N];
  const int t = threadIdx.x;
  tile[t] = in[t];
  if (fixed) __syncthreads();
  out[N - 1 - t] = tile[N - 1 - t];  // FAULT missing-syncthreads races
}
template <bool fixed> int run_missing_syncthreads() {
  int *in = ramp(), *out = zeros();
  missing_syncthreads<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

template <bool fixed>
__global__ void missing_syncwarp(const int* in, int* out) {
  __shared__ int storage[64];
  volatile int* s = storage;
  const int t = threadIdx.x;
  s[t] = in[t], s[t + 32] = 0;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    if (fixed) {
      const int sum = s[t] + s[t + step];
      __syncwarp();
      s[t] = sum;
      __syncwarp();
    } else {
      s[t] += s[t + step];  // FAULT missing-syncwarp races
    }
  }
  if (t == 0) *out = s[0];
}
template <bool fixed> int run_missing_syncwarp() {
  int *in = ramp(), *out = zeros();
  missing_syncwarp<fixed><<<1, 32>>>(in, out);
  return not_all(out, 1, 32 * 33 / 2);
}

template <bool fixed>
__global__ void shuffle_absent_lane(const int* in, int* out) {
  const int t = threadIdx.x, value = in[t];
  if (fixed) {
    const int other = __shfl_sync(0xffffffff, value, t + 16);
    if (t < 16) out[t] = other;
  } else if (t < 16) {
    out[t] = __shfl_sync(0x0000ffff, value, t + 16);  // FAULT shuffle-absent-lane async
  }
}
template <bool fixed> int run_shuffle_absent_lane() {
  int *in = ramp(), *out = zeros();
  shuffle_absent_lane<fixed><<<1, 32>>>(in, out);
  return mismatches(out, 16, [](int i) { return i + 17; });
}

// ---- Races between blocks
template <bool fixed>
__global__ void global_race(int* out) {
  if (fixed) atomicAdd(out, 1);
  else *out += 1;  // FAULT global-race races
}
template <bool fixed> int run_global_race() {
  int* out = zeros();
  global_race<fixed><<<64, 1>>>(out);
  return not_all(out, 1, 64);
}

template <bool fixed>
__global__ void missing_fence(volatile int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    for (int i = 0; i < N; i++) data[i] = i + 1;
    if (fixed) __threadfence();
    atomicExch(flag, 1);
  } else {
    while (atomicAdd(flag, 0) == 0) continue;
    if (fixed) __threadfence();
    for (int i = N - 1; i >= 0; i--) out[i] = data[i];  // FAULT missing-fence races
  }
}
template <bool fixed> int run_missing_fence() {
  int *data = zeros(), *flag = zeros(), *out = zeros();
  missing_fence<fixed><<<2, 1>>>(data, flag, out);
  return not_ramp(out);
}

// ---- Asynchronous operations
__device__ void start_copy(int* to, const int* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)), "l"(from) : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
}
template <bool fixed>
__global__ void cp_async_wait(const int* in, int* out) {
  __shared__ int tile[N];
  start_copy(&tile[threadIdx.x], &in[threadIdx.x]);
  if (fixed) asm volatile("cp.async.wait_group 0;" ::: "memory");
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];  // FAULT cp-async-wait async
}
template <bool fixed> int run_cp_async_wait() {
  int *in = ramp(), *out = zeros();
  cp_async_wait<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

template <bool fixed>
__global__ void bulk_load_wait(const int* in, int* out) {
  __shared__ __align__(16) int tile[N];
  __shared__ uint64_t barrier;
  const uint32_t at = shared_address(&barrier);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async.shared::cta;" ::"r"(at) : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(at), "n"(4 * N) : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     shared_address(tile)), "l"(in), "n"(4 * N), "r"(at) : "memory");
  }
  __syncthreads();
  if (fixed) wait_for_phase(at);
  out[threadIdx.x] = tile[threadIdx.x];  // FAULT bulk-load-wait async
  wait_for_phase(at);
}
template <bool fixed> int run_bulk_load_wait() {
  int *in = ramp(), *out = zeros();
  bulk_load_wait<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

/// All ones, so each of the 64 x 8 sums is 16. `reuse` overwrites an operand, in place of reading the result, too early.
template <bool fixed, bool reuse>
__global__ void wgmma_wait(int* out) {
  __shared__ __align__(128) half a[64 * 16], b[8 * 16];
  const int t = threadIdx.x;
  for (int i = t; i < 64 * 16; i += 128) a[i] = __float2half(1);
  b[t] = __float2half(1);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const auto descriptor = [](const half* p) { return (shared_address(p) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32; };
  float d[4] = {};
#define SUMS "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
  asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
               : SUMS : "l"(descriptor(a)), "l"(descriptor(b)));
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  if (fixed) asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  if (reuse) {
    __syncthreads();
    b[t] = __float2half(0);  // FAULT wgmma-operand-reuse async
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
  }
  for (int i = 0; i < 4; i++) out[4 * t + i] = d[i];  // FAULT wgmma-wait async
}
template <bool fixed> int run_wgmma_wait() {
  int* out = zeros(512);
  wgmma_wait<fixed, false><<<1, 128>>>(out);
  return not_all(out, 512, 16);
}
template <bool fixed> int run_wgmma_operand_reuse() {
  int* out = zeros(512);
  wgmma_wait<fixed, true><<<1, 128>>>(out);
  return not_all(out, 512, 16);
}

// ---- Uninitialised reads
__global__ void accumulate(const int* in, int* sums) {
  sums[threadIdx.x] += in[threadIdx.x];  // FAULT uninitialised-global uninitialised
}
template <bool fixed> int run_uninitialised_global() {
  int *in = ramp(), *sums;
  check(cudaFree(ramp()));  // A card hands the same bytes out again.
  check(cudaMalloc(&sums, 4 * N));
  if (fixed) check(cudaMemset(sums, 0, 4 * N));
  accumulate<<<1, N>>>(in, sums);
  return not_ramp(sums);
}

__global__ void dirty_shared(int* out) {
  __shared__ int junk[N];
  junk[threadIdx.x] = 77;
  __syncthreads();
  out[threadIdx.x] = junk[N - 1 - threadIdx.x];
}
template <bool fixed>
__global__ void uninitialised_shared(int* out) {
  __shared__ int bins[N];
  if (fixed) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[N - 1 - threadIdx.x], 1);  // FAULT uninitialised-shared uninitialised
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}
template <bool fixed> int run_uninitialised_shared() {
  int* out = zeros();
  dirty_shared<<<1056, N>>>(zeros());
  uninitialised_shared<fixed><<<1, N>>>(out);
  return not_all(out, N, 1);
}

// ---- Overruns
template <bool fixed>
__global__ void overrun_write(int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (fixed ? i < count : i <= count) out[i] = -1;  // FAULT overrun-write bounds  // FAULT overrun-neighbour bounds
}
template <bool fixed> int run_overrun_write() {
  int* out = zeros(250);
  overrun_write<fixed><<<2, N>>>(out, 250);
  return not_all(out, 250, -1);
}
/// The size is a multiple of 512 bytes, so on a card the next buffer starts where this one ends.
template <bool fixed> int run_overrun_neighbour() {
  int *out = zeros(), *neighbour = ramp();
  overrun_write<fixed><<<2, N>>>(out, N);
  return not_ramp(neighbour);
}

template <bool fixed>
__global__ void overrun_shared(const int* in, int* out) {
  __shared__ int tile[N + fixed];
  const int t = threadIdx.x;
  tile[t + 1] = in[t];  // FAULT overrun-shared bounds
  __syncthreads();
  out[N - 1 - t] = tile[N - t];
}
template <bool fixed> int run_overrun_shared() {
  int *in = ramp(), *out = zeros();
  overrun_shared<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

template <bool fixed>
__global__ void overrun_shared_neighbour(const int* in, int* out) {
  __shared__ int first[N + fixed], second[N];
  const int t = threadIdx.x;
  first[t] = 0;
  second[t] = in[t];
  __syncthreads();
  first[t + 1] = 0;  // FAULT overrun-shared-neighbour bounds
  __syncthreads();
  out[t] = second[t] + first[N - 1 - t / 2];
}
template <bool fixed> int run_overrun_shared_neighbour() {
  int *in = ramp(), *out = zeros();
  overrun_shared_neighbour<fixed><<<1, N>>>(in, out);
  return not_ramp(out);
}

__global__ void dynamic_shared(const int* in, int* out) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[N - 1 - threadIdx.x] = dynamic[N - 1 - threadIdx.x];
}
template <bool fixed> int run_shared_size_in_elements() {
  int *in = ramp(), *out = zeros();
  dynamic_shared<<<1, N, fixed ? N * sizeof(int) : N>>>(in, out);  // FAULT shared-size-in-elements bounds
  return not_ramp(out);
}

template <bool fixed>
__global__ void overrun_heap(int* out, int count) {
  volatile int* p = static_cast<int*>(malloc(4 * (count + fixed)));
  for (int i = 0; i <= count; i++) p[i] = i;  // FAULT overrun-heap bounds
  *out = p[count];
  free(const_cast<int*>(p));
}
template <bool fixed> int run_overrun_heap() {
  int* out = zeros();
  overrun_heap<fixed><<<1, 1>>>(out, 64);
  return not_all(out, 1, 64);
}

template <bool fixed> int run_overrun_copy() {
  std::vector<int> host(N + 1);
  int* out = zeros(N + fixed);
  check(cudaMemcpy(out, host.data(), 4 * (N + 1), cudaMemcpyHostToDevice));  // FAULT overrun-copy error
  return not_all(out, N, 0);
}

// ---- Lifetimes and address spaces
template <bool fixed> int run_use_after_free() {
  int *out = zeros(), *in = ramp();
  if (!fixed) check(cudaFree(in));
  copy<<<1, N>>>(in, out);  // FAULT use-after-free bounds
  return not_ramp(out);
}
template <bool fixed> int run_use_after_reuse() {
  int *out = zeros(), *in = ramp();
  if (!fixed) check(cudaFree(in));
  ramp();
  copy<<<1, N>>>(in, out);  // FAULT use-after-reuse bounds
  return not_ramp(out);
}
template <bool fixed> int run_use_after_free_async() {
  int *out = zeros(), *scratch;
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  check(cudaMallocAsync(&scratch, 4 * N, stream));
  slow_ramp<<<1, N, 0, stream>>>(scratch);
  if (!fixed) check(cudaFreeAsync(scratch, stream));
  copy<<<1, N, 0, stream>>>(scratch, out);  // FAULT use-after-free-async bounds
  return not_ramp(out);
}
template <bool fixed>
__global__ void use_after_heap_free(int* out) {
  int* p = static_cast<int*>(malloc(64));
  *static_cast<volatile int*>(p) = 5;
  if (!fixed) free(p);
  *out = *static_cast<volatile int*>(p);  // FAULT use-after-heap-free bounds
}
template <bool fixed> int run_use_after_heap_free() {
  int* out = zeros();
  use_after_heap_free<fixed><<<1, 1>>>(out);
  return not_all(out, 1, 5);
}
template <bool fixed> int run_host_reads_device() {
  int* data = ramp();
  if (fixed) return not_ramp(data);
  return data[7] != 8;  // FAULT host-reads-device unseen
}
template <bool fixed> int run_kernel_reads_host() {
  std::vector<int> host(N);
  for (int i = 0; i < N; i++) host[i] = i + 1;
  int* out = zeros();
  copy<<<1, N>>>(fixed ? ramp() : host.data(), out);  // FAULT kernel-reads-host fault
  return not_ramp(out);
}

// ---- Streams
template <bool fixed> int run_missing_stream_wait() {
  int *middle = zeros(), *out = zeros();
  const cudaStream_t producer = side_stream(), consumer = side_stream();
  slow_ramp<<<1, N, 0, producer>>>(middle);
  if (fixed) check(cudaStreamSynchronize(producer));
  copy<<<1, N, 0, consumer>>>(middle, out);  // FAULT missing-stream-wait streams
  return not_ramp(out);
}
static int* pinned_ramp(int count) {
  int* host;
  check(cudaMallocHost(&host, 4 * count));
  for (int i = 0; i < count; i++) host[i] = i + 1;
  return host;
}
/// The kernel reads the end of a 16 MiB upload that another stream has only just begun.
template <bool fixed> int run_upload_not_awaited() {
  constexpr int count = 4 << 20;
  int *host = pinned_ramp(count), *in = zeros(count), *out = zeros();
  const cudaStream_t uploads = side_stream(), kernels = side_stream();
  check(cudaMemcpyAsync(in, host, 4 * count, cudaMemcpyHostToDevice, uploads));
  if (fixed) check(cudaStreamSynchronize(uploads));
  copy<<<1, N, 0, kernels>>>(in + count - N, out);  // FAULT upload-not-awaited streams
  return mismatches(out, N, [](int i) { return count - N + i + 1; });
}
template <bool fixed> int run_download_not_awaited() {
  int *data = zeros(), *host = pinned_ramp(N);
  host[7] = 0;
  slow_ramp<<<1, N>>>(data);
  check(cudaMemcpyAsync(host, data, 4 * N, cudaMemcpyDeviceToHost));
  if (fixed) check(cudaStreamSynchronize(0));
  return host[7] != 8;  // FAULT download-not-awaited unseen
}
template <bool fixed> int run_pinned_source_reused() {
  int *data = zeros(), *host = pinned_ramp(N);
  slow_ramp<<<1, N>>>(zeros());
  check(cudaMemcpyAsync(data, host, 4 * N, cudaMemcpyHostToDevice));
  if (fixed) check(cudaStreamSynchronize(0));
  host[7] = -1;  // FAULT pinned-source-reused unseen
  return not_ramp(data);
}
template <bool fixed> int run_managed_not_awaited() {
  int* data;
  check(cudaMallocManaged(&data, 4 * N));
  data[7] = 0;
  slow_ramp<<<1, N>>>(data);
  if (fixed) check(cudaDeviceSynchronize());
  return data[7] != 8;  // FAULT managed-not-awaited unseen
}

int main(int argc, char** argv) {
  return run_cases({CASE(shared_race), CASE(missing_syncthreads), CASE(missing_syncwarp),
                  CASE(shuffle_absent_lane), CASE(global_race), CASE(missing_fence), CASE(cp_async_wait),
                  CASE(bulk_load_wait), CASE(wgmma_wait),
                  CASE(wgmma_operand_reuse), CASE(uninitialised_global), CASE(uninitialised_shared),
                  CASE(overrun_write), CASE(overrun_neighbour), CASE(overrun_shared), CASE(overrun_shared_neighbour), CASE(shared_size_in_elements),
                  CASE(overrun_heap), CASE(overrun_copy), CASE(use_after_free),
                  CASE(use_after_reuse), CASE(use_after_free_async), CASE(use_after_heap_free),
                  CASE(host_reads_device), CASE(kernel_reads_host), CASE(missing_stream_wait),
                  CASE(upload_not_awaited), CASE(download_not_awaited), CASE(pinned_source_reused),
                  CASE(managed_not_awaited)},
                   argc, argv);
}
