// What an instruction of each kind costs a sub-core that is otherwise kept busy with FFMA. Prints name,value,unit.
// The `results` rows keep it busy with other instructions, which write fewer registers or read more. Takes `quick`.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_issue.cu -o microbench_issue
#include <string>

#include "../workloads/common.h"

constexpr int WARPS = 32, GROUPS = 16;
__device__ uint32_t elapsed, sink;
__device__ __align__(16) uint32_t zeros[64];

enum Other { Fma, Logic, Mad, MadWide, Sfu, Convert, Double, Half, Shared, SharedWide, SharedStore, Shuffle, Constant,
             SharedPair, SharedWideStore };
enum Filler { Plain, ThreeOperands, OneOperand, HalfComparisons, Integers };
static int short_run = 256;

__constant__ uint32_t constant_zeros[64];

// A group is `Fmas` FFMAs and one other instruction, each on one of several independent chains.
template <Other Kind, int Fmas, Filler With> __global__ void __launch_bounds__(1024) mix(int trips, uint32_t zero) {
  __shared__ __align__(16) uint32_t words[32];
  words[threadIdx.x % 32] = 0;
  const uint32_t at = __cvta_generic_to_shared(words), a = threadIdx.x * zero;
  uint32_t x[8], y[4] = {a, a * 3, a * 5, a * 7};
  uint64_t wide[4] = {a, a + 1, a + 2, a + 3};
  uint32_t factors[16];
  asm volatile(".reg .pred flag; setp.eq.u32 flag, %0, 1;" ::"r"(a));
  for (int k = 0; k < 8; k++) x[k] = a + k;
  for (int k = 0; k < 16; k++) factors[k] = ((volatile uint32_t*)zeros)[a + k];
  for (int round = 0; round < 2; round++) {
    __syncthreads();
    const uint32_t begin = clock();
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
#pragma unroll
      for (int group = 0; group < GROUPS; group++) {
#pragma unroll
        for (int k = 0; k < Fmas; k++) {
          const int n = group * Fmas + k;
          uint32_t& sum = x[n % 8];
          if (With == HalfComparisons && n % 2) asm volatile("setp.gt.xor.f32 flag, %0, 0f3f000000, flag;" ::"r"(x[(n + 3) % 8]));
          else if (With == Integers && n % 2) asm volatile("shf.l.wrap.b32 %0, %0, %0, %1;" : "+r"(sum) : "r"(a));
          else if (With == Integers) asm volatile("mad.lo.s32 %0, %0, %0, %1;" : "+r"(sum) : "r"(a));
          else if (With == OneOperand) asm volatile("fma.rn.f32 %0, %0, %0, 0f3f000000;" : "+r"(sum));
          else if (With == ThreeOperands) asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+r"(sum) : "r"(factors[n / 8 % 8]), "r"(factors[8 + n % 8]));
          else asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+r"(sum) : "r"(a));
        }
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
        if (Kind == SharedPair) asm volatile("{ .reg .b32 b; ld.volatile.shared.v2.u32 {%0, b}, [%1]; }" : "=r"(v) : "r"(v + at));
        if (Kind == SharedWideStore)
          asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(at + a), "r"(y[0]), "r"(y[1]), "r"(y[2]), "r"(y[3]));
        if (Kind == Shuffle) asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(v));
        if (Kind == Constant) v = *(const uint32_t*)((const char*)constant_zeros + v);
      }
    }
    __syncthreads();
    if (threadIdx.x == 0) elapsed = uint32_t(clock()) - begin;
  }
  uint32_t all;
  asm volatile("selp.u32 %0, 1, 0, flag;" : "=r"(all));
  for (int k = 0; k < 8; k++) all ^= x[k] ^ y[k % 4] * k ^ uint32_t(wide[k % 4] >> 4 * k);
  if (all == 0x5bd1e995) sink = all;
}

template <Other Kind, int Fmas, Filler With = Plain> void report(const std::string& name) {
  const auto cycles = [](int trips) {
    mix<Kind, Fmas, With><<<1, 32 * WARPS>>>(trips, 0);
    uint32_t value;
    CHECK(cudaMemcpyFromSymbol(&value, elapsed, sizeof value));
    return double(value);
  };
  printf("%s,%.2f,cycles\n", name.c_str(), (cycles(2 * short_run) - cycles(short_run)) / (short_run * GROUPS * WARPS / 4));
  fflush(stdout);
}

template <Other... Kinds> void report_all(std::initializer_list<const char*> names) {
  auto name = names.begin();
  ((report<Kinds, 11>(std::string("issue.") + *name + ".beside_11_fma"), report<Kinds, 3>(std::string("issue.") + *name++ + ".beside_3_fma")), ...);
}

template <Filler With> void report_results(const std::string& filler) {
  report<Fma, 23, With>("results.fma.beside_23_" + filler);
  report<Sfu, 23, With>("results.sfu.beside_23_" + filler);
  report<Shared, 23, With>("results.shared.beside_23_" + filler);
  report<SharedPair, 23, With>("results.shared_64_bit.beside_23_" + filler);
  report<SharedWide, 23, With>("results.shared_128_bit.beside_23_" + filler);
  report<SharedWideStore, 23, With>("results.shared_128_bit_store.beside_23_" + filler);
}

int main(int argc, char**) {
  if (argc > 1) short_run = 4;
  puts("name,value,unit");
  report_all<Fma, Logic, Mad, MadWide, Sfu, Convert, Double, Half, Shared, SharedWide, SharedStore, Shuffle, Constant>(
      {"fma", "logic", "mad", "mad_wide", "sfu", "convert", "double", "half", "shared", "shared_128_bit", "shared_store",
       "shuffle", "constant"});
  report_results<Plain>("fma");
  report_results<ThreeOperands>("fma_of_three");
  report_results<OneOperand>("fma_of_one");
  report_results<HalfComparisons>("half_comparisons");
  report_results<Integers>("integer");
}
