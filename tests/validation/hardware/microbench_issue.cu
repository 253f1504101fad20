// What an instruction of each kind costs a sub-core that is otherwise kept busy with FFMA. Prints name,value,unit.
// The runs are short, so a row is good to about one cycle.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_issue.cu -o microbench_issue
#include <string>

#include "../workloads/common.h"

constexpr int WARPS = 32, GROUPS = 16;
__device__ uint32_t elapsed, sink, zeros[64];

enum Other { Fma, Logic, Mad, MadWide, Sfu, Convert, Double, Half, Shared, SharedWide, SharedStore, Global, Shuffle, Constant };

__constant__ uint32_t constant_zeros[64];

// A group is `Fmas` FFMAs and one other instruction, each on one of several independent chains.
template <Other Kind, int Fmas> __global__ void __launch_bounds__(1024) mix(int trips, uint32_t zero) {
  __shared__ __align__(16) uint32_t words[32];
  words[threadIdx.x % 32] = 0;
  const uint32_t at = __cvta_generic_to_shared(words), a = threadIdx.x * zero;
  uint32_t x[8], y[4] = {a, a * 3, a * 5, a * 7};
  uint64_t wide[4] = {a, a + 1, a + 2, a + 3};
  for (int k = 0; k < 8; k++) x[k] = a + k;
  for (int round = 0; round < 2; round++) {
    __syncthreads();
    const uint32_t begin = clock();
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
#pragma unroll
      for (int group = 0; group < GROUPS; group++) {
#pragma unroll
        for (int k = 0; k < Fmas; k++) asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+r"(x[(group * Fmas + k) % 8]) : "r"(a));
        uint32_t& v = y[group % 4];
        uint64_t& w = wide[group % 4];
        if (Kind == Fma) asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+r"(v) : "r"(a));
        if (Kind == Logic) asm volatile("shf.l.wrap.b32 %0, %0, %0, %1;" : "+r"(v) : "r"(a));
        if (Kind == Mad) asm volatile("mad.lo.s32 %0, %0, %0, %1;" : "+r"(v) : "r"(a));
        if (Kind == MadWide) asm volatile("{ .reg .b32 l, h; mov.b64 {l, h}, %0; mad.wide.s32 %0, l, 12, %0; }" : "+l"(w));
        if (Kind == Sfu) asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+r"(v));
        if (Kind == Convert) asm volatile("cvt.rzi.s32.f32 %0, %0;" : "+r"(v));
        if (Kind == Double) asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+l"(w));
        if (Kind == Half) asm volatile("fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(v) : "r"(a));
        if (Kind == Shared) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(v) : "r"(v + at));
        if (Kind == SharedWide)
          asm volatile("{ .reg .b32 b, c, d; ld.volatile.shared.v4.u32 {%0, b, c, d}, [%1]; }" : "=r"(v) : "r"(v + at));
        if (Kind == SharedStore) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(at + a), "r"(a));
        if (Kind == Global) asm volatile("ld.relaxed.cta.global.u32 %0, [%1];" : "=r"(v) : "l"(zeros + a));
        if (Kind == Shuffle) asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(v));
        if (Kind == Constant) v = *(const uint32_t*)((const char*)constant_zeros + v);
      }
    }
    __syncthreads();
    if (threadIdx.x == 0) elapsed = uint32_t(clock()) - begin;
  }
  uint32_t all = 0;
  for (int k = 0; k < 8; k++) all ^= x[k] ^ y[k % 4] * k ^ uint32_t(wide[k % 4] >> 4 * k);
  if (all == 0x5bd1e995) sink = all;
}

template <Other Kind, int Fmas> void report(const std::string& name) {
  const auto cycles = [](int trips) {
    mix<Kind, Fmas><<<1, 32 * WARPS>>>(trips, 0);
    uint32_t value;
    CHECK(cudaMemcpyFromSymbol(&value, elapsed, sizeof value));
    return double(value);
  };
  printf("issue.%s.beside_%d_fma,%.2f,cycles\n", name.c_str(), Fmas, (cycles(8) - cycles(4)) / (4 * GROUPS * WARPS / 4));
}

template <Other... Kinds> void report_all(std::initializer_list<const char*> names) {
  auto name = names.begin();
  ((report<Kinds, 11>(*name), report<Kinds, 3>(*name++)), ...);
}

int main() {
  puts("name,value,unit");
  report_all<Fma, Logic, Mad, MadWide, Sfu, Convert, Double, Half, Shared, SharedWide, SharedStore, Global, Shuffle, Constant>(
      {"fma", "logic", "mad", "mad_wide", "sfu", "convert", "double", "half", "shared", "shared_128_bit", "shared_store", "global",
       "shuffle", "constant"});
}
