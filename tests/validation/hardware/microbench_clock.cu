// The SM clock falls while tensor cores work. When it does, and which latencies and rates keep their time then instead of
// their cycles. Prints name,value,unit; `quick` shortens the runs, and `course` prints the clock over time.
//   nvcc -O3 -std=c++17 -arch=sm_90 microbench_clock.cu -o microbench_clock
#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>

#include "../workloads/common.h"

using std::string;
using std::to_string;

constexpr size_t MiB = 1 << 20;
constexpr int SMS = 132, MARKS = 48;
__device__ uint32_t sink;
static bool quick;

void report(const string& name, double value, const char* unit) {
  printf("%s,%.2f,%s\n", name.c_str(), value, unit);
  fflush(stdout);
}

__device__ uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

enum Work { Nothing, Halves, Bytes, Doubles };

template <Work Kind> __device__ void multiply(float (&d)[4]) {
  if (Kind == Halves)
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(blockIdx.y));
  if (Kind == Bytes) {
    int sums[4] = {__float_as_int(d[0]), 0, 0, 0};
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) : "r"(blockIdx.y));
    d[0] = __int_as_float(sums[0]);
  }
  if (Kind == Doubles) {
    double sums[2] = {d[0], 0};
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};"
                 : "+d"(sums[0]), "+d"(sums[1]) : "d"(double(blockIdx.y)));
    d[0] = sums[0];
  }
}

// Every block notes the time after each `step` cycles. In the first `workers` blocks, a second warp multiplies once in
// `every` cycles from mark `from` to mark `to`.
template <Work Kind> __global__ void mark_time(uint64_t* marks, int step, int workers, int from, int to, int every) {
  const long long begin = clock64();
  if (threadIdx.x < 32) {
    for (int mark = 0; mark <= MARKS; mark++) {
      while (clock64() - begin < (mark + 1) * step) {}
      if (threadIdx.x == 0) marks[blockIdx.x * (MARKS + 1) + mark] = nanoseconds();
    }
  } else if (blockIdx.x < workers) {
    float d[4] = {};
    for (long long at = (from + 1) * step; at < (to + 1) * step; at += every) {
      while (clock64() - begin < at) {}
      multiply<Kind>(d);
    }
    sink = d[0];
  }
}

void rates(bool course) {
  constexpr int STEP = 2000;
  uint64_t* const marks = device_zeros<uint64_t>(SMS * (MARKS + 1));
  const int blocks = course ? SMS : 2;
  const auto run = [&](const string& name, auto kernel, int workers, int from, int to, int every) {
    for (int round = 0; round < (quick ? 1 : 2); round++) kernel<<<blocks, 64>>>(marks, STEP, workers, from, to, every);
    const auto all = download(marks, SMS * (MARKS + 1));
    const auto mhz = [&](int block, int first, int last) {
      return 1e3 * STEP * (last - first) / (all[block * (MARKS + 1) + last] - all[block * (MARKS + 1) + first]);
    };
    report("sm_clock." + name + ".own_sm", mhz(0, 0, MARKS), "MHz");
    report("sm_clock." + name + ".other_sm", mhz(blocks - 1, 0, MARKS), "MHz");
    if (!course) return;
    for (int mark = 0; mark < MARKS; mark++) printf("%.0f ", mhz(0, mark, mark + 1));
    printf("\n");
    for (int block = 0; block < SMS; block++) printf("%.0f ", mhz(block, 0, MARKS) / 10);
    printf("\n");
  };
  run("no_products", mark_time<Nothing>, 1, 0, MARKS, 100);
  run("doubles", mark_time<Doubles>, 1, 0, MARKS, 200);
  run("bytes", mark_time<Bytes>, 1, 0, MARKS, 200);
  for (const int every : {100, 1000, 4000, 8000, 16000, 32000})
    run("halves.every_" + to_string(every), mark_time<Halves>, 1, 0, MARKS, every);
  run("halves.middle_third", mark_time<Halves>, 1, MARKS / 3, 2 * MARKS / 3, 100);
  if (course) run("halves.all_sms", mark_time<Halves>, SMS, MARKS / 3, 2 * MARKS / 3, 100);
}

// The last warp of each block keeps the clock low, if asked to, until the others have done `timed`.
template <class Timed> __device__ void beside_products(bool lowers, uint32_t* cycles, Timed timed) {
  __shared__ volatile bool done;
  done = false;
  __syncthreads();
  if (threadIdx.x >= blockDim.x - 32) {
    float d[4] = {};
    for (; lowers && __any_sync(~0u, !done); __nanosleep(200)) multiply<Halves>(d);
    sink = d[0];
    return;
  }
  for (const long long begin = clock64(); clock64() - begin < 3000;) __nanosleep(200);
  asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x - 32));
  const uint32_t begin = clock();
  const uint32_t result = timed();
  if (result == 0x5bd1e995) sink = result;
  asm volatile("bar.sync 1, %0;" ::"r"(blockDim.x - 32));
  if (threadIdx.x == 0) cycles[blockIdx.x] = uint32_t(clock()) - begin, done = true;
}

// The array holds zeros, so each load leads to the line `stride` bytes on.
__global__ void chase(bool lowers, uint32_t* cycles, const char* data, uint32_t stride, int loads) {
  beside_products(lowers, cycles, [&] {
    uint32_t at = 0;
    for (int i = 0; i < loads; i++) at += stride + __ldcg((const uint32_t*)(data + at));
    return at;
  });
}

template <bool Stores> __global__ void stream(bool lowers, uint32_t* cycles, uint4* data, uint32_t items, int trips) {
  beside_products(lowers, cycles, [&] {
    uint32_t sum = 0;
#pragma unroll 8
    for (int i = 0; i < trips; i++) {
      uint4* const at = data + (((blockIdx.x * 67 + i) * 512 + threadIdx.x) & (items - 1));
      if (Stores) *at = {};
      else sum += [](uint4 v) { return v.x ^ v.y ^ v.z ^ v.w; }(__ldcg(at));
    }
    return sum;
  });
}

void domains() {
  char* const arena = device_zeros<char>((quick ? 128 : 1024) * MiB);
  uint32_t* const cycles = device_zeros<uint32_t>(SMS);
  const int loads = quick ? 64 : 2048, trips = quick ? 32 : 512;
  for (const bool lowers : {false, true}) {
    const string beside = lowers ? ".beside_products" : ".alone";
    const auto longest = [&](int blocks) {
      const auto all = download(cycles, blocks);
      return double(*std::max_element(all.begin(), all.end()));
    };
    for (int round = 0; round < 2; round++) chase<<<1, 64>>>(lowers, cycles, arena, 640, loads);
    report("domain.l2.latency" + beside, longest(1) / loads, "cycles");
    for (int round = 0; round < 2; round++) chase<<<1, 64>>>(lowers, cycles, arena + (8 + 32 * lowers) * MiB + round * 2048, 4224, loads);
    report("domain.dram.latency" + beside, longest(1) / loads, "cycles");
    for (const auto [where, blocks, cluster] : {std::tuple{".one_sm", 1u, 1u}, {".one_gpc", 16u, 16u}, {".chip", unsigned{SMS}, 1u}})
      for (const auto [what, kernel] : {std::pair{"read", stream<false>}, {"write", stream<true>}}) {
        constexpr int ALONE_ON_ITS_SM = 120 << 10;
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, ALONE_ON_ITS_SM));
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
        cudaLaunchAttribute together{cudaLaunchAttributeClusterDimension};
        together.val.clusterDim = {cluster, 1, 1};
        const cudaLaunchConfig_t config{blocks, 544, ALONE_ON_ITS_SM, nullptr, &together, cluster > 1};
        // The first round fills L2.
        for (int round = 0; round < 2; round++)
          CHECK(cudaLaunchKernelEx(&config, kernel, lowers, cycles, (uint4*)arena, uint32_t(8 * MiB / 16), trips));
        report(string("domain.l2.") + what + where + beside, 8192.0 * trips * blocks / longest(blocks), "B/cycle");
      }
  }
}

int main(int argc, char** argv) {
  puts("name,value,unit");
  const auto named = [&](const string& word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
  quick = named("quick");
  rates(named("course"));
  if (!named("course")) domains();
}
