// nvcc: -arch=compute_90a -code=sm_90a,compute_90a
// Kernels whose behaviour changes as they run, for comparing timelines. Each lasts 70 to 130 us on the card but has
// few instructions, so that it is quick to simulate. Arguments choose kernels by name; with none, all of them run.
#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>

constexpr unsigned sms = 132, blocks = 2 * sms, threads = 512;
constexpr unsigned MiB = (1 << 20) / sizeof(uint4);  // Lengths are counted in elements.
constexpr unsigned array_length = 256 * MiB;

__device__ unsigned sink;
__device__ void keep(unsigned value) {
  if (value == 0x12345678) sink = value;
}

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned thread_count() { return gridDim.x * blockDim.x; }

// Reads every `step`th element from `first` on, four at a time and past L1.
__device__ unsigned read(const uint4* in, unsigned length, unsigned first = thread_index(),
                         unsigned step = thread_count()) {
  unsigned sum = 0;
#pragma unroll 1
  for (unsigned i = first; i + 3 * step < length; i += 4 * step) {
    uint4 value[4];
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) value[k] = __ldcg(in + i + k * step);
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) sum ^= value[k].x ^ value[k].y ^ value[k].z ^ value[k].w;
  }
  return sum;
}

__device__ void write(uint4* out, unsigned length, unsigned value, unsigned first = thread_index(),
                      unsigned step = thread_count()) {
#pragma unroll 1
  for (unsigned i = first; i < length; i += step) out[i] = {value, i, value, i};
}

// About 140 cycles a round, in the first `warps` warps. The others wait for them.
__device__ unsigned compute(unsigned seed, unsigned rounds, unsigned warps = 2) {
  float value = __uint_as_float(seed);
  if (threadIdx.x < 32 * warps) {
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
      for (unsigned k = 0; k < 32; ++k) value = fmaf(value, 0.75f, 0.5f);
    }
  }
  __syncthreads();
  return __float_as_uint(value);
}

// About 140 cycles a round too, in four warps.
__device__ unsigned multiply_by_warps(unsigned seed, unsigned rounds) {
  float d[4] = {};
  if (threadIdx.x < 128) {
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
      for (unsigned k = 0; k < 4; ++k)
        asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "r"(seed));
    }
  }
  __syncthreads();
  return __float_as_uint(d[0] + d[1] + d[2] + d[3]);
}

#define EIGHT(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)

// Eight products of 64 x 64 x 16 a round, in the first warpgroup.
__device__ unsigned multiply_by_warpgroup(const void* tile, unsigned rounds) {
  const uint64_t matrix = (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
  float d[32] = {};
  if (__shfl_sync(~0u, threadIdx.x / 128, 0) == 0) {
#pragma unroll 1
    for (unsigned round = 0; round < rounds; ++round) {
      asm volatile("wgmma.fence.sync.aligned;" : SUMS::"memory");
#pragma unroll
      for (unsigned k = 0; k < 8; ++k)
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
                     "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %32, 1, 1, 1, 0, 0;"
                     : SUMS
                     : "l"(matrix));
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS::"memory");
    }
  }
  __syncthreads();
  return __float_as_uint(d[0] + d[31]);
}

// ---------------------------------------------------------------- the kernels

__global__ void copy(const uint4* in, uint4* out) { out[thread_index()] = in[thread_index()]; }

__global__ void add(const uint4* in, uint4* out) {
  const uint4 a = in[thread_index()], b = in[thread_count() + thread_index()];
  out[thread_index()] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__global__ void read_write_compute(const uint4* in, uint4* out) {
  const unsigned sum = read(in, 112 * MiB);
  write(out, 112 * MiB, sum);
  keep(compute(sum, 500));
}

// Shows when L2 starts to write back, and whether it goes on while nothing pushes it.
__global__ void write_rest_read(const uint4* in, uint4* out) {
  write(out, 96 * MiB, 1);
  keep(compute(threadIdx.x, 600));
  keep(read(in, 96 * MiB));
}

__global__ void l2_then_dram(const uint4* in, uint4*) {
  for (unsigned pass = 0; pass < 16; ++pass) keep(read(in, 8 * blocks * threads));
  keep(read(in + 32 * MiB, 160 * MiB));
}

// Three passes over each of ever larger arrays, which at last outgrow L2.
__global__ void growing(const uint4* in, uint4*) {
  for (unsigned length = 4 * blocks * threads; length <= 72 * MiB; in += length, length *= 2)
    for (unsigned pass = 0; pass < 3; ++pass) keep(read(in, length));
}

// Work grows with the square of the block's number, so fewer and fewer SMs are busy.
__global__ void tail(const uint4* in, uint4*) {
  keep(compute(read(in, 48 * MiB), 50 + blockIdx.x * blockIdx.x / 12, 4));
}

// One block fits on an SM, and the grid has three and a quarter waves. Each block loads, computes and stores.
__global__ void waves(const uint4* in, uint4* out) {
  constexpr unsigned length = MiB / 4;
  const unsigned sum = read(in + blockIdx.x * length, length, threadIdx.x, blockDim.x);
  __syncthreads();
  write(out + blockIdx.x * (length / 2), length / 2, compute(sum, 250, 4), threadIdx.x, blockDim.x);
}

// All blocks change between reading and computing together.
__global__ void bursts(const uint4* in, uint4*) {
  const auto grid = cooperative_groups::this_grid();
  for (unsigned burst = 0; burst < 5; ++burst) {
    const unsigned sum = read(in + burst * 40 * MiB, 34 * MiB);
    grid.sync();
    keep(compute(sum, 160));
  }
}

// Single sectors from anywhere, a stream, and then single sectors to anywhere.
__global__ void gather_stream_scatter(const uint4* in, uint4* out) {
  unsigned place = thread_index() * 2654435761u, sum = 0;
  const auto next = [&] { return (place = place * 1664525 + 1013904223) >> 9 << 1; };
  for (unsigned k = 0; k < 8; ++k) sum ^= __ldcg(in + next()).x;
  sum ^= read(in, 96 * MiB);
  for (unsigned k = 0; k < 6; ++k) out[next()] = {sum, k, sum, k};
}

// Half of the blocks compute while the others read, and then they change places.
__global__ void two_crews(const uint4* in, uint4*) {
  const unsigned crew = blockIdx.x % 2, member = blockIdx.x / 2 * blockDim.x + threadIdx.x;
  for (unsigned turn = 0; turn < 2; ++turn)
    keep(turn == crew ? read(in + turn * 128 * MiB, (64 + 32 * turn) * MiB, member, thread_count() / 2) : compute(member, 1000));
}

__global__ void mma_phases(const uint4* in, uint4* out) {
  unsigned value = multiply_by_warps(read(in, 48 * MiB), 400);
  value = multiply_by_warps(value ^ read(in + 64 * MiB, 48 * MiB), 600);
  write(out, 48 * MiB, value);
}

__global__ void wgmma_phases(const uint4* in, uint4* out) {
  __shared__ __align__(128) unsigned tile[threads];
  for (unsigned phase = 0; phase < 2; ++phase) {
    tile[threadIdx.x] = read(in + phase * 64 * MiB, 48 * MiB);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    write(out + phase * 64 * MiB, 16 * MiB, multiply_by_warpgroup(tile, 200));
  }
}

int main(int argc, char** argv) {
  uint4 *in, *out;
  cudaMalloc(&in, array_length * sizeof(uint4));
  cudaMalloc(&out, array_length * sizeof(uint4));
  cudaMemset(in, 0, array_length * sizeof(uint4));
  constexpr unsigned over_half = 120 << 10;  // Of an SM's shared memory.
  cudaFuncSetAttribute(waves, cudaFuncAttributeMaxDynamicSharedMemorySize, over_half);
  void* arguments[] = {&in, &out};
  const auto wanted = [&](const std::string& name) { return argc == 1 || std::count(argv + 1, argv + argc, name) != 0; };
#define RUN(kernel, ...) \
  if (wanted(#kernel)) kernel<<<__VA_ARGS__>>>(in, out)
  RUN(copy, 160 * MiB / 256, 256);
  RUN(add, 104 * MiB / 256, 256);
  RUN(read_write_compute, blocks, threads);
  RUN(write_rest_read, blocks, threads);
  RUN(l2_then_dram, blocks, threads);
  RUN(growing, blocks, threads);
  RUN(tail, sms, threads);
  RUN(waves, 13 * sms / 4, threads, over_half);
  if (wanted("bursts")) cudaLaunchCooperativeKernel(bursts, blocks, threads, arguments);
  RUN(gather_stream_scatter, blocks, threads);
  RUN(two_crews, blocks, threads);
  RUN(mma_phases, blocks, threads);
  RUN(wgmma_phases, sms, threads);
  const bool passed = cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
  std::printf("phases: %s\n", passed ? "PASS" : "FAIL");
  return passed ? 0 : 1;
}
