// nvcc: -gencode arch=compute_90a,code=[sm_90a,compute_90a] -std=c++17
// Code that looks like a mistake and is none. Each line of output is "NAME: right" if it gave the right answer.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>

#include <cuda/atomic>
#include <cuda/barrier>

#include "cases.h"

namespace cg = cooperative_groups;

__global__ void one_value(int* flag, int* out) {
  __shared__ int all_say;
  all_say = blockIdx.x + 1;
  *flag = 1;
  const int heard = *static_cast<volatile int*>(&all_say);
  if (threadIdx.x == 77) out[blockIdx.x] = heard;
}

// As PyTorch's attention guards its sums against 0, while other warps still read them.
__global__ void written_back(const int* in, int* out) {
  __shared__ int sums[N];
  const int t = threadIdx.x;
  sums[N - 1 - t] = in[t];
  __syncthreads();
  out[t] = sums[N - 1 - t];
  const unsigned own = __cvta_generic_to_shared(&sums[t]);
  asm volatile(
      "{ .reg .b32 old, guarded; .reg .pred zero; ld.shared.b32 old, [%0]; setp.eq.b32 zero, old, 0;"
      "selp.b32 guarded, 1, old, zero; st.shared.b32 [%0], guarded; }" ::"r"(own)
      : "memory");
}

__global__ void swap_loop(int* total, int* largest) {
  int seen = *total;
  for (int assumed = seen + 1; assumed != seen;) assumed = seen, seen = atomicCAS(total, assumed, assumed + 1);
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  if (own > *largest) atomicMax(largest, own);
}

/// Each block hands a sum to the next, as older code does.
__global__ void volatile_chain(volatile int* turn, volatile int* sums) {
  if (threadIdx.x == 0) {
    while (*turn != blockIdx.x) continue;
  }
  __syncthreads();
  sums[threadIdx.x] += 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) *turn = blockIdx.x + 1;
}

__global__ void scoped_chain(int* turn, int* sums) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag{*turn};
  while (flag.load(cuda::memory_order_acquire) != blockIdx.x) continue;
  sums[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) flag.store(blockIdx.x + 1, cuda::memory_order_release);
}

/// The lock is in global memory or in shared, and lanes of one warp compete for it too.
__global__ void locked_count(int* global_lock, int* out) {
  __shared__ int count, own_lock;
  int* lock = global_lock != nullptr ? global_lock : &own_lock;
  if (threadIdx.x == 0) count = own_lock = 0;
  __syncthreads();
  if (threadIdx.x % 8 == 0) {
    while (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence_block();
    *static_cast<volatile int*>(&count) += 1;
    __threadfence_block();
    atomicExch(lock, 0);
  }
  __syncthreads();
  *out = count;
}

struct __align__(8) Padded {
  char tag;
  int value;
};
__global__ void fill_padded(Padded* all) { all[threadIdx.x].tag = 1, all[threadIdx.x].value = threadIdx.x; }
__global__ void move_padded(const Padded* all, int* out) {
  __shared__ Padded tile[N];
  tile[threadIdx.x] = all[threadIdx.x];
  __syncthreads();
  const Padded one = tile[N - 1 - threadIdx.x];
  out[one.value] = one.value + one.tag;
}

__global__ void discarded(const int* in, int count, int* out) {
  __shared__ int tile[N];
  const int t = threadIdx.x;
  if (t < count) tile[t] = in[t];
  __syncthreads();
  int value = *static_cast<volatile int*>(&tile[t]) * 3;
  value += __shfl_xor_sync(0xffffffff, value, 1) * 0;
  out[t] = t < count ? value / 3 : t + 1;
}

__global__ void fragments(int* out) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) int tile[N];
  fragment<accumulator, 16, 16, 16, int> sums;
  fill_fragment(sums, 5);
  store_matrix_sync(tile, sums, 16, mem_row_major);
  for (int i = threadIdx.x; i < N; i += 32) out[i] = tile[i];
}

__global__ void groups(const int* in, int* out) {
  __shared__ int tile[N];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, N);
  block.sync();
  cuda::memcpy_async(block, tile, in, sizeof tile, barrier);
  barrier.arrive_and_wait();
  const int mirrored = tile[N - 1 - threadIdx.x];
  barrier.arrive_and_wait();
  tile[threadIdx.x] = 1;
  const auto eight = cg::tiled_partition<8>(block);
  eight.sync();
  const int one = tile[threadIdx.x ^ 7];
  out[N - 1 - threadIdx.x] = mirrored + cg::reduce(cg::tiled_partition<64>(block), one, cg::plus<int>()) - 64;
}

__global__ void two_buffers(const int* in, int* out) {
  __shared__ int first[N], second[N];
  int *from = first, *to = second;
  from[threadIdx.x] = in[threadIdx.x];
  for (int round = 0; round < in[3]; round++) {
    __syncthreads();
    to[threadIdx.x] = from[N - 1 - threadIdx.x];
    int* was = from;
    from = to, to = was;
  }
  out[threadIdx.x] = from[threadIdx.x];
}

__global__ void heap_turns(int* out) {
  for (int round = 0; round < 4; round++) {
    volatile int* own = static_cast<int*>(malloc(12));
    own[2] = threadIdx.x + 1;
    out[threadIdx.x] = own[2];
    free(const_cast<int*>(own));
  }
}

__global__ void half_ramp(int* out, int first) { out[first + threadIdx.x] = first + threadIdx.x + 1; }

static void say(const char* name, int wrong) {
  printf("%s: %s\n", name, wrong == 0 && first_error == cudaSuccess ? "right" : "wrong");
}

int main() {
  int *in = ramp(), *out = zeros(), *other = zeros();
  one_value<<<64, N>>>(zeros(), out);
  say("one value", not_ramp(out, 64));
  written_back<<<1, N>>>(in, out = zeros());
  say("written back", not_ramp(out));
  swap_loop<<<4, 8>>>(out = zeros(), other);
  say("swap loop", not_all(out, 1, 32) + not_all(other, 1, 31));
  volatile_chain<<<8, N>>>(zeros(), out = zeros());
  say("volatile chain", not_all(out, N, 8));
  scoped_chain<<<8, N>>>(zeros(), out = zeros());
  say("scoped chain", not_all(out, N, 8));
  for (int* lock : {zeros(), static_cast<int*>(nullptr)}) {
    locked_count<<<1, 64>>>(lock, out = zeros());
    say("lock", not_all(out, 1, 8));
  }
  Padded* padded;
  check(cudaMalloc(&padded, N * sizeof(Padded)));
  fill_padded<<<1, N>>>(padded);
  move_padded<<<1, N>>>(padded, out = zeros());
  say("padding", not_ramp(out));
  discarded<<<1, N>>>(in, 200, out = zeros());
  say("discarded", not_ramp(out));
  fragments<<<1, 32>>>(out = zeros());
  say("fragments", not_all(out, N, 5));
  groups<<<1, N>>>(in, out = zeros());
  say("groups", not_ramp(out));
  two_buffers<<<1, N>>>(in, out = zeros());
  say("two buffers", not_ramp(out));
  heap_turns<<<1, 64>>>(out = zeros());
  say("heap", not_ramp(out, 64));
  out = zeros();
  half_ramp<<<1, 3, 0, side_stream()>>>(out, 0);
  check(cudaMemcpyAsync(out + 3, in + 3, 5 * sizeof(int), cudaMemcpyDeviceToDevice, side_stream()));
  half_ramp<<<1, N - 8, 0, side_stream()>>>(out, 8);
  say("parts of a buffer", not_ramp(out));
}
