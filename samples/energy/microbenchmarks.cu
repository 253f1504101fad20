// Kernels that each keep one part of a GPU busy, for fit_energy.py. The card and Warpsight run the very same launches.
//
//   microbenchmarks list                    their names
//   microbenchmarks twice NAME              one launch to warm the caches, and one to count
//   microbenchmarks loop SECONDS NAME...    repeats each for so long, and prints its name, start, end and launches
//
// Their data are random, like most programs'. A name that ends in .zeros runs on zeros instead.
// Build with -DWARPGROUPS for sm_90a.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

// Arithmetic

constexpr int CHAINS = 8, OPS_IN_TRIP = 64;

#define OPERATION(Name, Type, letter, text)                                                     \
  struct Name {                                                                                 \
    using T = Type;                                                                             \
    static __device__ void run(T& x, T a, T b) {                                                \
      asm volatile(text : "+" letter(x) : letter(a), letter(b));                                \
    }                                                                                           \
  };
OPERATION(Fma, float, "f", "fma.rn.f32 %0, %0, %1, %2;")
OPERATION(Add, float, "f", "sub.rn.f32 %0, %1, %0;")
OPERATION(Accumulate, float, "f", "fma.rn.f32 %0, %1, %2, %0;")
OPERATION(HalfFma, uint32_t, "r", "fma.rn.f16x2 %0, %0, %1, %2;")
OPERATION(DoubleFma, double, "d", "fma.rn.f64 %0, %0, %1, %2;")
OPERATION(DoubleAdd, double, "d", "sub.rn.f64 %0, %1, %0;")
OPERATION(Logic, uint32_t, "r", "lop3.b32 %0, %0, %1, %2, 0x96;")
OPERATION(Shift, uint32_t, "r", "shf.l.wrap.b32 %0, %0, %1, 7;")
OPERATION(Mad, uint32_t, "r", "mad.lo.u32 %0, %0, %1, %2;")
OPERATION(IndexMad, uint32_t, "r", "mad.lo.u32 %0, %1, 12, %0;")
OPERATION(Sine, float, "f", "{ .reg .f32 t; add.rn.f32 t, %0, %1; sin.approx.ftz.f32 %0, t; }")
OPERATION(Shuffle, uint32_t, "r", "shfl.sync.bfly.b32 %0, %0, 5, 31, -1;")
OPERATION(Select, float, "f", "{ .reg .pred p; setp.lt.f32 p, %0, %1; selp.f32 %0, %2, %1, p; }")
OPERATION(Blend, float, "f", "{ .reg .f32 t; max.f32 t, %0, %2; fma.rn.f32 %0, t, %1, %2; }")

// With `Reuses`, neighbouring instructions share operands, as in a matrix product.
template <class Op, int Chains = CHAINS, bool Reuses = false>
__global__ void arithmetic(const void* data, void* out, int trips, int lanes) {
  using T = typename Op::T;
  if (threadIdx.x % 32 >= lanes) return;
  const T* in = static_cast<const T*>(data) + threadIdx.x;
  T x[Chains], a[CHAINS], b[CHAINS];
  for (int i = 0; i < CHAINS; i++) a[i] = in[i * 1024], b[i] = in[(i + 8) * 1024], x[i % Chains] = in[(i + 16) * 1024];
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
#pragma unroll
    for (int n = 0; n < OPS_IN_TRIP; n++) {
      const int i = n % CHAINS, j = n / CHAINS;
      Op::run(x[n % Chains], a[Reuses ? j : (i + j) % CHAINS], b[Reuses ? i : (i + 3 * j) % CHAINS]);
    }
  }
  for (int i = 1; i < Chains; i++) x[0] += x[i];
  static_cast<T*>(out)[threadIdx.x] = x[0];
}

__global__ void sleeping(const void*, void*, int trips, int) {
  for (int trip = 0; trip < trips; trip++) __nanosleep(500);
}

__global__ void barriers(const void*, void*, int trips, int) {
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) __syncthreads();
}

// Little but what a loop needs: counting, comparing and branching.
__global__ void branches(const void* data, void* out, int trips, int) {
  uint32_t x = static_cast<const uint32_t*>(data)[threadIdx.x];
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) asm volatile("add.u32 %0, %0, 4;" : "+r"(x));
  static_cast<uint32_t*>(out)[threadIdx.x] = x;
}

// Shared memory and L1

constexpr int TILE_WORDS = 8192;

__device__ uint32_t fill_tile(uint32_t* tile, int words, const void* data) {
  for (int i = threadIdx.x; i < words / 4; i += blockDim.x)
    reinterpret_cast<uint4*>(tile)[i] = static_cast<const uint4*>(data)[i];
  __syncthreads();
  return static_cast<uint32_t>(__cvta_generic_to_shared(tile));
}

// `stride` is the distance between two lanes, in words.
template <int Words, bool Stores>
__global__ void shared_accesses(const void* data, void* out, int trips, int stride) {
  __shared__ __align__(16) uint32_t tile[TILE_WORDS];
  const uint32_t first = fill_tile(tile, TILE_WORDS, data) + threadIdx.x % 32 * stride * 4 + threadIdx.x / 32 * 512;
  uint4 v[4];
  for (int i = 0; i < 4; i++) v[i] = static_cast<const uint4*>(data)[i * 1024 + threadIdx.x];
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
#pragma unroll
    for (int i = 0; i < 16; i++) {
      uint4& w = v[i % 4];
      const uint32_t at = first + i * 1024;
      if (Stores && Words == 1) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(at), "r"(w.x));
      if (Stores && Words == 4)
        asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(at), "r"(w.x), "r"(w.y), "r"(w.z),
                     "r"(w.w));
      if (!Stores && Words == 1) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(w.x) : "r"(at));
      if (!Stores && Words == 4)
        asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(w.x), "=r"(w.y), "=r"(w.z), "=r"(w.w)
                     : "r"(at));
    }
  }
  static_cast<uint32_t*>(out)[threadIdx.x] = v[0].x ^ v[1].x ^ v[2].x ^ v[3].x;
}

__device__ uint32_t folded(uint32_t value) { return value; }
__device__ uint32_t folded(uint4 value) { return value.x ^ value.y ^ value.z ^ value.w; }

template <class T>
__global__ void l1_loads(const void* data, void* out, int trips, int stride) {
  const T* in = static_cast<const T*>(data) + threadIdx.x % 32 * stride + threadIdx.x / 32 * 32;
  uint32_t sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
#pragma unroll
    for (int i = 0; i < 8; i++) sum ^= folded(in[trip % 4 * 32 + i * 4096 / sizeof(T)]);
  }
  static_cast<uint32_t*>(out)[threadIdx.x] = sum;
}

// L2 and DRAM

enum class Traffic { Read, Write, Copy, Add, ReadTogether, Gather, Scatter, ReadAndCompute, ToShared };

// Each thread makes four accesses in a trip, to arrays of `count` items. That is a power of two.
template <Traffic Kind, class T>
__global__ void traffic(const void* data, void* out, int trips, int count) {
  __shared__ T staged[Kind == Traffic::ToShared ? 4 * 256 : 1];
  const T* in = static_cast<const T*>(data);
  const uint32_t threads = gridDim.x * blockDim.x, thread = blockIdx.x * blockDim.x + threadIdx.x;
  T own[4];
  for (int i = 0; i < 4; i++) own[i] = in[threadIdx.x + i * 256];
  uint32_t sum = 0;
  float real = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
    uint32_t places[4];
    T got[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      uint32_t at = (trip * 4 + i) * threads + thread;
      if (Kind == Traffic::ReadTogether) at = (trip * 4 + i) * blockDim.x + threadIdx.x;
      if (Kind == Traffic::Gather || Kind == Traffic::Scatter) at = at * 2654435761u >> 5;
      places[i] = at & (count - 1);
      if (Kind == Traffic::Write || Kind == Traffic::Scatter) {
        static_cast<T*>(out)[places[i]] = own[i];
      } else if (Kind == Traffic::Add) {
        atomicAdd(static_cast<float*>(out) + places[i], __uint_as_float(folded(own[i])));
      } else if (Kind == Traffic::ToShared) {
#if __CUDA_ARCH__ >= 800
        const auto to = static_cast<uint32_t>(__cvta_generic_to_shared(staged + i * 256 + threadIdx.x));
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(in + places[i]));
        if (i == 3) asm volatile("cp.async.commit_group; cp.async.wait_group 1;");
#else
        staged[i * 256 + threadIdx.x] = __ldcg(in + places[i]);
#endif
      } else {
        got[i] = __ldcg(in + places[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (Kind == Traffic::Copy) static_cast<T*>(out)[places[i]] = got[i];
      if (Kind == Traffic::Read || Kind == Traffic::ReadTogether || Kind == Traffic::Gather) sum ^= folded(got[i]);
      if constexpr (Kind == Traffic::ReadAndCompute) {
        for (int n = 0; n < 8; n++) real = fmaf(real, __uint_as_float(got[i]), __uint_as_float(own[n % 4]));
      }
    }
  }
#if __CUDA_ARCH__ >= 800
  if (Kind == Traffic::ToShared) asm volatile("cp.async.wait_all;");
#endif
  if (sum + __float_as_uint(real) == 0x12345678) static_cast<uint32_t*>(out)[0] = sum;
}

// Tensor cores

#define FOUR(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])

// Four tiles of A times four of B.
__global__ void warp_products(const void* data, void* out, int trips, int) {
#if __CUDA_ARCH__ >= 750
  uint4 a[4];
  uint2 b[4];
  float d[64] = {};
  for (int i = 0; i < 4; i++) {
    a[i] = static_cast<const uint4*>(data)[i * 1024 + threadIdx.x];
    b[i] = static_cast<const uint2*>(data)[(i + 8) * 1024 + threadIdx.x];
  }
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
#pragma unroll
    for (int n = 0; n < 16; n++) {
      const uint4 x = a[n / 4];
      const uint2 y = b[n % 4];
#if __CUDA_ARCH__ >= 800
      asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                   "{%0, %1, %2, %3};"
                   : FOUR(d, 4 * n)
                   : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y));
#else
      asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                   : FOUR(d, 4 * n)
                   : "r"(x.x), "r"(x.y), "r"(y.x));
#endif
    }
  }
  for (int i = 1; i < 64; i++) d[0] += d[i];
  static_cast<float*>(out)[threadIdx.x] = d[0];
#endif
}

#ifdef WARPGROUPS
#define SIXTEEN(d, i) FOUR(d, i), FOUR(d, i + 4), FOUR(d, i + 8), FOUR(d, i + 12)
#define SUMS(d) SIXTEEN(d, 0), SIXTEEN(d, 16), SIXTEEN(d, 32), SIXTEEN(d, 48)
#define FIRST_32 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, " \
  "%24, %25, %26, %27, %28, %29, %30, %31"
#define ALL_64 \
  FIRST_32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, " \
           "%52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define PRODUCT(Name, text)                                                                           \
  struct Name {                                                                                       \
    static __device__ void run(float (&d)[64], uint64_t a, uint64_t b, uint4 held) {                  \
      asm volatile("wgmma.mma_async.sync.aligned." text                                               \
                   : SUMS(d)                                                                          \
                   : "l"(a), "l"(b), "r"(held.x), "r"(held.y), "r"(held.z), "r"(held.w));             \
    }                                                                                                 \
  };
PRODUCT(Halves, "m64n128k16.f32.f16.f16 {" ALL_64 "}, %64, %65, 1, 1, 1, 0, 0;")
PRODUCT(HeldHalves, "m64n128k16.f32.f16.f16 {" ALL_64 "}, {%66, %67, %68, %69}, %65, 1, 1, 1, 0;")
PRODUCT(Brains, "m64n128k16.f32.bf16.bf16 {" ALL_64 "}, %64, %65, 1, 1, 1, 0, 0;")
PRODUCT(Tf32s, "m64n128k8.f32.tf32.tf32 {" ALL_64 "}, %64, %65, 1, 1, 1;")
PRODUCT(Bytes, "m64n128k32.f32.e4m3.e4m3 {" ALL_64 "}, %64, %65, 1, 1, 1;")
struct NarrowHalves {
  static __device__ void run(float (&d)[64], uint64_t a, uint64_t b, uint4) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" FIRST_32 "}, %32, %33, 1, 1, 1, 0, 0;"
                 : SIXTEEN(d, 0), SIXTEEN(d, 16)
                 : "l"(a), "l"(b));
  }
};

__device__ uint64_t described(uint32_t tile) { return tile >> 4 | uint64_t(128 >> 4) << 16 | uint64_t(256 >> 4) << 32; }

// Two warpgroups, each with four tiles of A, share four of B.
template <class Product>
__global__ void warpgroup_products(const void* data, void* out, int trips, int) {
  __shared__ __align__(128) uint32_t tile[TILE_WORDS];
  const uint32_t b = fill_tile(tile, TILE_WORDS, data), a = b + 16384 + threadIdx.x / 128 * 8192;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  uint4 held[4];
  for (int k = 0; k < 4; k++) held[k] = static_cast<const uint4*>(data)[2048 + k * 256 + threadIdx.x];
  float d[64] = {};
#pragma unroll 1
  for (int trip = 0; trip < trips; trip++) {
    asm volatile("wgmma.fence.sync.aligned;" : SUMS(d)::"memory");
#pragma unroll
    for (int k = 0; k < 4; k++) Product::run(d, described(a + k * 2048), described(b + k * 4096), held[k]);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory");
  }
  for (int i = 1; i < 64; i++) d[0] += d[i];
  static_cast<float*>(out)[threadIdx.x] = d[0];
}

// One thread of each block keeps bulk copies of 8 KiB coming, out of an array of `count` of them.
__global__ void bulk_loads(const void* data, void*, int trips, int count) {
  __shared__ __align__(128) uint32_t tile[TILE_WORDS];
  __shared__ uint64_t arrivals;
  const auto to = static_cast<uint32_t>(__cvta_generic_to_shared(tile));
  const auto barrier = static_cast<uint32_t>(__cvta_generic_to_shared(&arrivals));
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier));
  for (int trip = 0; trip < trips; trip++) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 32768;" ::"r"(barrier));
    for (int i = 0; i < 4; i++) {
      const char* from = static_cast<const char*>(data) + ((trip * 4 + i) * gridDim.x + blockIdx.x) % count * 8192;
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 8192, [%2];" ::"r"(
                       to + i * 8192),
                   "l"(from), "r"(barrier));
    }
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(barrier),
                 "r"(trip % 2));
  }
}
#endif

// The host

enum class Data { Floats, Halves, Brains, Bytes, Doubles, Bits, Indices, Zeros };

struct Benchmark {
  std::string name;
  void (*kernel)(const void*, void*, int, int);
  int blocks, threads, trips, parameter;
  Data data = Data::Floats;
  size_t bytes = 1 << 20;
};

std::vector<Benchmark> benchmarks(int sms, size_t l2_bytes) {
  std::vector<Benchmark> all;
  const int half = std::max(sms / 2, 1), quarter = std::max(sms / 4, 1);
  // Each launch lasts some 16,000 cycles: long beside the gap between two, and still quick to simulate.
  const auto compute = [&](const char* name, auto kernel, int cycles_for_each, Data data = Data::Floats) {
    all.push_back({name, kernel, sms, 512, 16000 / (4 * OPS_IN_TRIP * cycles_for_each), 32, data});
  };
  all.push_back({"sleep.one_sm", sleeping, 1, 32, 20, 0});
  all.push_back({"sleep.half_the_sms", sleeping, half, 256, 20, 0});
  all.push_back({"sleep", sleeping, sms, 256, 20, 0});
  all.push_back({"barriers", barriers, sms, 512, 300, 0});
  all.push_back({"branches", branches, sms, 512, 600, 0, Data::Indices});
  compute("fma", arithmetic<Fma>, 2);
  all.push_back({"fma.8_lanes", arithmetic<Fma>, sms, 512, 31, 8});
  all.push_back({"fma.half_the_sms", arithmetic<Fma>, half, 512, 31, 32});
  all.push_back({"fma.one_chain", arithmetic<Fma, 1>, sms, 128, 60, 32});
  compute("fma.reused", arithmetic<Accumulate, CHAINS, true>, 1);
  compute("add", arithmetic<Add>, 1);
  compute("select", arithmetic<Select>, 4);
  compute("blend", arithmetic<Blend>, 3);
  compute("half_fma", arithmetic<HalfFma>, 2, Data::Halves);
  compute("double_fma", arithmetic<DoubleFma>, 3, Data::Doubles);
  compute("double_add", arithmetic<DoubleAdd>, 2, Data::Doubles);
  compute("logic", arithmetic<Logic>, 2, Data::Bits);
  compute("logic.indices", arithmetic<Logic>, 2, Data::Indices);
  compute("shift", arithmetic<Shift>, 2, Data::Bits);
  compute("mad", arithmetic<Mad>, 2, Data::Bits);
  compute("mad.indices", arithmetic<IndexMad>, 2, Data::Indices);
  compute("sine", arithmetic<Sine>, 8);
  compute("shuffle", arithmetic<Shuffle>, 8);

  all.push_back({"shared.load", shared_accesses<1, false>, sms, 512, 60, 1});
  all.push_back({"shared.load.broadcast", shared_accesses<1, false>, sms, 512, 60, 0});
  all.push_back({"shared.load.conflicts", shared_accesses<1, false>, sms, 512, 15, 4});
  all.push_back({"shared.load.wide", shared_accesses<4, false>, sms, 512, 15, 4});
  all.push_back({"shared.store", shared_accesses<1, true>, sms, 512, 30, 1});
  all.push_back({"shared.store.wide", shared_accesses<4, true>, sms, 512, 15, 4});
  all.push_back({"l1.load", l1_loads<uint32_t>, sms, 512, 60, 1});
  all.push_back({"l1.load.wide", l1_loads<uint4>, sms, 512, 30, 1});
  all.push_back({"l1.load.strided", l1_loads<uint32_t>, sms, 512, 15, 9});

  // Arrays that stay in L2, and arrays that cannot.
  size_t small = 1 << 16, large = 1 << 26;
  while (small * 2 <= l2_bytes / 4) small *= 2;
  while (large < 2 * l2_bytes) large *= 2;
  const auto stream = [&](const char* name, auto kernel, size_t item, size_t bytes, size_t moved, int blocks) {
    const int trips = static_cast<int>(std::max<size_t>(moved / (item * 4 * 256 * blocks), 1));
    all.push_back({name, kernel, blocks, 256, trips, static_cast<int>(bytes / item), Data::Floats, bytes});
  };
  const size_t in_l2 = size_t(sms) << 19;
  stream("l2.read", traffic<Traffic::Read, uint4>, 16, small, in_l2, 4 * sms);
  stream("l2.read.narrow", traffic<Traffic::Read, uint32_t>, 4, small, in_l2 / 2, 4 * sms);
  stream("l2.read.together", traffic<Traffic::ReadTogether, uint4>, 16, small, in_l2, 2 * sms);
  stream("l2.read.to_shared", traffic<Traffic::ToShared, uint4>, 16, small, in_l2, 2 * sms);
  stream("l2.gather", traffic<Traffic::Gather, uint32_t>, 4, small, in_l2 / 16, 4 * sms);
  stream("l2.write", traffic<Traffic::Write, uint4>, 16, small, in_l2 / 2, 4 * sms);
  stream("l2.copy", traffic<Traffic::Copy, uint32_t>, 4, small / 2, in_l2 / 4, 4 * sms);
  stream("l2.add", traffic<Traffic::Add, uint32_t>, 4, small, in_l2 / 4, 4 * sms);
  stream("dram.read", traffic<Traffic::Read, uint4>, 16, large, large, 4 * sms);
  stream("dram.read.few_sms", traffic<Traffic::Read, uint4>, 16, large, large, half);
  stream("dram.read.and_compute", traffic<Traffic::ReadAndCompute, uint32_t>, 4, large, large * 3 / 4, 8 * sms);
  stream("dram.write", traffic<Traffic::Write, uint4>, 16, large, large, 4 * sms);
  stream("dram.copy", traffic<Traffic::Copy, uint4>, 16, large / 2, large / 2, 4 * sms);
  stream("dram.gather", traffic<Traffic::Gather, uint4>, 16, 4 * large, large / 8, 4 * sms);
  stream("dram.scatter", traffic<Traffic::Scatter, uint4>, 16, 4 * large, large / 8, 4 * sms);

  all.push_back({"mma", warp_products, sms, 256, 80, 0, Data::Halves});
  all.push_back({"mma.half_the_sms", warp_products, half, 256, 80, 0, Data::Halves});
#ifdef WARPGROUPS
  const int copies = static_cast<int>(small / 8192);
  all.push_back({"l2.read.bulk", bulk_loads, 4 * sms, 1, 4, copies, Data::Halves, small});
  all.push_back({"wgmma.few_sms", warpgroup_products<Halves>, quarter, 256, 40, 0, Data::Halves});
  all.push_back({"wgmma.half_the_sms", warpgroup_products<Halves>, half, 256, 40, 0, Data::Halves});
  all.push_back({"wgmma.held", warpgroup_products<HeldHalves>, half, 256, 40, 0, Data::Halves});
  all.push_back({"wgmma.narrow", warpgroup_products<NarrowHalves>, half, 256, 60, 0, Data::Halves});
  all.push_back({"wgmma.bf16", warpgroup_products<Brains>, half, 256, 40, 0, Data::Brains});
  all.push_back({"wgmma.tf32", warpgroup_products<Tf32s>, half, 256, 40, 0, Data::Floats});
  all.push_back({"wgmma.fp8", warpgroup_products<Bytes>, half, 256, 40, 0, Data::Bytes});
  // These reach the power limit, and so show what a lower clock saves.
  all.push_back({"wgmma", warpgroup_products<Halves>, sms, 256, 80, 0, Data::Halves});
  all.push_back({"wgmma.long", warpgroup_products<Halves>, sms, 256, 160, 0, Data::Halves});
#endif
  return all;
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "microbenchmarks: %s\n", cudaGetErrorString(status));
  exit(1);
}

// Numbers lie between -1 and 1.
std::vector<uint32_t> words_of(Data data) {
  std::mt19937 bits(1);
  const auto real = [&] { return std::uniform_real_distribution<double>(-1, 1)(bits); };
  const auto word = [](auto value, size_t index = 0) {
    uint32_t words[2] = {};
    memcpy(words, &value, sizeof value);
    return words[index];
  };
  std::vector<uint32_t> words(1 << 18);
  for (size_t i = 0; i < words.size(); i++) {
    switch (data) {
      case Data::Floats: words[i] = word(float(real())); break;
      case Data::Halves: words[i] = word(__floats2half2_rn(real(), real())); break;
      case Data::Brains: words[i] = word(float(real())) >> 16 | (word(float(real())) & 0xffff0000); break;
      case Data::Bytes: words[i] = (bits() & 0x9f9f9f9f) | 0x20202020; break;
      case Data::Doubles: words[i] = word(real(), i % 2); break;
      case Data::Bits: words[i] = bits(); break;
      case Data::Indices: words[i] = i; break;
      case Data::Zeros: break;
    }
  }
  return words;
}

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// With no `seconds`, it launches twice.
void run(const Benchmark& benchmark, const std::string& name, Data data, double seconds) {
  const std::vector<uint32_t> words = words_of(data);
  const size_t piece = words.size() * 4, bytes = std::max(benchmark.bytes, piece);
  char *in, *out;
  check(cudaMalloc(&in, bytes));
  check(cudaMalloc(&out, bytes));
  check(cudaMemcpy(in, words.data(), piece, cudaMemcpyHostToDevice));
  for (size_t done = piece; done < bytes; done *= 2) check(cudaMemcpy(in + done, in, done, cudaMemcpyDeviceToDevice));
  check(cudaMemset(out, 0, bytes));
  check(cudaDeviceSynchronize());
  const double start = now();
  long launches = 0;
  for (; launches < 2 || (seconds > 0 && now() < start + seconds); launches++)
    benchmark.kernel<<<benchmark.blocks, benchmark.threads>>>(in, out, benchmark.trips, benchmark.parameter);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  if (seconds > 0) printf("%s %.6f %.6f %ld\n", name.c_str(), start, now(), launches);
  fflush(stdout);
  check(cudaFree(in));
  check(cudaFree(out));
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "list") {
    for (const Benchmark& benchmark : benchmarks(1, 1)) puts(benchmark.name.c_str());
    return 0;
  }
  if (!(mode == "twice" && argc == 3) && !(mode == "loop" && argc > 3)) {
    fprintf(stderr, "usage: %s list | twice NAME | loop SECONDS NAME...\n", argv[0]);
    return 2;
  }
  cudaDeviceProp card;
  check(cudaGetDeviceProperties(&card, 0));
  const std::vector<Benchmark> all = benchmarks(card.multiProcessorCount, card.l2CacheSize);
  for (int index = mode == "loop" ? 3 : 2; index < argc; index++) {
    const std::string name = argv[index];
    const auto found = std::find_if(all.begin(), all.end(), [&](const Benchmark& benchmark) {
      return benchmark.name == name || benchmark.name + ".zeros" == name;
    });
    if (found == all.end()) {
      fprintf(stderr, "microbenchmarks: there is no %s\n", name.c_str());
      return 2;
    }
    run(*found, name, found->name == name ? found->data : Data::Zeros, mode == "loop" ? atof(argv[2]) : 0);
  }
}
