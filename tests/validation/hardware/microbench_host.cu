// The link to the host, managed memory and the TLBs. Prints name,value,unit.
//   nvcc -O3 -arch=sm_90 microbench_host.cu -o microbench_host
//   microbench_host [quick] [copies] [mapped] [managed] [prefetch] [advice] [beside] [walks] [reach] [held_out]
// A time is the median of nine runs, between two events. `quick` makes one run, and leaves out the largest sizes.
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#define CHECK(call)                                                                 \
  if (const cudaError_t error = (call); error != cudaSuccess) {                     \
    fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(error)), exit(1); \
  }

constexpr size_t KiB = 1024, MiB = KiB * KiB, GiB = KiB * MiB;
bool quick = false;
cudaStream_t stream, other;
unsigned* sink;
unsigned* clocks;

__global__ void read16(const uint4* in, unsigned* out) {
  const uint4 v = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (v.x + v.y + v.z + v.w == 7) *out = 1;
}
__global__ void read_every(const char* in, size_t stride, unsigned* out) {
  if (*reinterpret_cast<const unsigned*>(in + (blockIdx.x * blockDim.x + threadIdx.x) * stride) == 7) *out = 1;
}
__global__ void read_looping(const uint4* in, unsigned count, unsigned passes, unsigned* out) {
  unsigned sum = 0;
  for (unsigned pass = 0; pass < passes; ++pass) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
      sum += __ldcg(in + (i + pass * 4096) % count).x;
  }
  if (sum == 7) *out = 1;
}
__global__ void read_anywhere(const char* in, size_t sectors, unsigned* out) {
  const unsigned long long hash = (blockIdx.x * blockDim.x + threadIdx.x + 1) * 0x9e3779b97f4a7c15ULL;
  const size_t sector = __umul64hi((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9ULL, sectors);
  if (*reinterpret_cast<const unsigned*>(in + 32 * sector) == 7) *out = 1;
}
__global__ void write16(uint4* to) { to[blockIdx.x * blockDim.x + threadIdx.x] = {}; }
__global__ void write_every(char* to, size_t stride) {
  *reinterpret_cast<unsigned*>(to + (blockIdx.x * blockDim.x + threadIdx.x) * stride) = 0;
}
__global__ void add_arrays(const float* a, const float* b, float* c) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  c[i] = a[i] + b[i];
}
__global__ void add_every(unsigned* to) { atomicAdd(to + 32 * (blockIdx.x * blockDim.x + threadIdx.x), 1); }

/// Each thread makes dependent loads, `stride` apart. Its block's mean time for one goes to `out`, for the last pass.
__global__ void step(const char* in, size_t stride, unsigned steps, unsigned passes, size_t apart, unsigned* out) {
  in += (blockIdx.x * blockDim.x + threadIdx.x) * apart;
  unsigned value = 0;
  long long start = 0;
  for (unsigned pass = 0; pass < passes; ++pass) {
    start = clock64();
#pragma unroll 1
    for (unsigned i = 0; i < steps; ++i) {
      const size_t line = stride >= MiB ? i * 37 % 4096 * 128 : 0;  // So that L2's sets share them.
      value = __ldcg(reinterpret_cast<const unsigned*>(in + i * stride + line + (value == 0x12345677)));
    }
    if (value == 0x12345677) out[1000] = 1;
  }
  out[blockIdx.x] = (clock64() - start) / steps;
}

std::string size_name(size_t bytes) {
  return bytes >= MiB ? std::to_string(bytes / MiB) + "MiB"
                      : bytes >= KiB ? std::to_string(bytes / KiB) + "KiB" : std::to_string(bytes) + "B";
}

template <class Run>
void report(const std::string& name, const char* unit, Run run) {
  std::vector<double> values(quick ? 1 : 9);
  for (double& value : values) value = run();
  std::sort(values.begin(), values.end());
  printf("%s,%.2f,%s\n", name.c_str(), values[values.size() / 2], unit);
  if (!quick) fprintf(stderr, "%s: from %.2f to %.2f\n", name.c_str(), values.front(), values.back());
  fflush(stdout);
}

template <class Work>
double microseconds(Work work) {
  static cudaEvent_t start, stop;
  if (start == nullptr) cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaEventRecord(start, stream);
  work();
  cudaEventRecord(stop, stream);
  CHECK(cudaDeviceSynchronize());
  float ms = 0;
  cudaEventElapsedTime(&ms, start, stop);
  return 1000 * ms;
}

template <class Work>
void report_time(const std::string& name, Work work) {
  report(name, "us", [&] { return microseconds(work); });
}

double stepping(const char* in, size_t stride, unsigned steps, unsigned passes, unsigned blocks = 1,
                unsigned threads = 1, size_t apart = 0) {
  step<<<blocks, threads, 0, stream>>>(in, stride, steps, passes, apart, clocks);
  CHECK(cudaDeviceSynchronize());
  std::vector<unsigned> each(blocks);
  cudaMemcpy(each.data(), clocks, 4 * blocks, cudaMemcpyDeviceToHost);
  return std::accumulate(each.begin(), each.end(), 0.0) / blocks;
}

std::vector<size_t> sizes(std::vector<size_t> all) {
  while (quick && all.back() > 16 * MiB) all.pop_back();
  return all;
}

char* on_device(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes));
  return memory;
}

char* pinned(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  return static_cast<char*>(memset(memory, 0, bytes));
}

char* fresh(size_t bytes) {
  return static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void read_all(const char* in, size_t bytes) {
  read16<<<bytes / 4096, 256, 0, stream>>>(reinterpret_cast<const uint4*>(in), sink);
}
void write_all(char* to, size_t bytes) { write16<<<bytes / 4096, 256, 0, stream>>>(reinterpret_cast<uint4*>(to)); }
void copy(void* to, const void* from, size_t bytes, cudaStream_t in = stream) {
  CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, in));
}

void copies() {
  char *device = on_device(128 * MiB), *locked = pinned(128 * MiB);
  // Each copy takes another part of this, which the host's caches do not hold.
  const size_t pool_bytes = quick ? 64 * MiB : GiB;
  char* pool = static_cast<char*>(memset(fresh(pool_bytes), 1, pool_bytes));
  size_t used = 0;
  const auto pageable = [&](size_t bytes) {
    used = used + bytes > pool_bytes ? bytes : used + bytes;
    return pool + used - bytes;
  };
  for (const size_t bytes : sizes({64 * KiB, 256 * KiB, MiB, 4 * MiB, 16 * MiB, 64 * MiB})) {
    const std::string size = size_name(bytes);
    report_time("pinned.to_device." + size, [&] { copy(device, locked, bytes); });
    report_time("pinned.to_host." + size, [&] { copy(locked, device, bytes); });
    report_time("pageable.to_device." + size, [&] { copy(device, pageable(bytes), bytes); });
    report_time("pageable.to_host." + size, [&] { copy(pageable(bytes), device, bytes); });
    for (const bool in : {true, false}) {
      if (bytes < 4 * MiB) break;
      report((in ? "untouched.to_device." : "untouched.to_host.") + size, "us", [&] {
        char* host = fresh(bytes);
        const double time = microseconds([&] { in ? copy(device, host, bytes) : copy(host, device, bytes); });
        munmap(host, bytes);
        return time;
      });
    }
  }
  report("pinned.to_device.16MiB.beside_to_host", "us", [&] {
    copy(locked + 64 * MiB, device + 64 * MiB, 64 * MiB, other);
    return microseconds([&] { copy(device, locked, 16 * MiB); });
  });
  cudaFree(device), cudaFreeHost(locked), munmap(pool, pool_bytes);
}

void mapped() {
  char* host = pinned(64 * MiB);
  for (const size_t bytes : sizes({MiB, 4 * MiB, 16 * MiB, 64 * MiB})) {
    report_time("mapped.read." + size_name(bytes), [&] { read_all(host, bytes); });
    report_time("mapped.write." + size_name(bytes), [&] { write_all(host, bytes); });
  }
  for (const size_t stride : {4, 32, 64, 128}) {
    const std::string every = ".every_" + size_name(stride) + ".4MiB";
    const unsigned blocks = 4 * MiB / stride / 256;
    report_time("mapped.read" + every, [&] { read_every<<<blocks, 256, 0, stream>>>(host, stride, sink); });
    report_time("mapped.write" + every, [&] { write_every<<<blocks, 256, 0, stream>>>(host, stride); });
  }
  report_time("mapped.read.anywhere_in_64MiB",
              [&] { read_anywhere<<<256, 256, 0, stream>>>(host, 64 * MiB / 32, sink); });
  report_time("mapped.read.1MiB_8_times", [&] {
    read_looping<<<64, 256, 0, stream>>>(reinterpret_cast<uint4*>(host), MiB / 16, 8, sink);
  });
  report_time("mapped.read.one_line_by_all", [&] { read_every<<<1024, 256, 0, stream>>>(host, 0, sink); });
  report_time("mapped.add_arrays.4MiB", [&] {
    float* a = reinterpret_cast<float*>(host);
    add_arrays<<<MiB / 256, 256, 0, stream>>>(a, a + MiB, a + 2 * MiB);
  });
  report_time("mapped.atomics.4096_lines",
              [&] { add_every<<<16, 256, 0, stream>>>(reinterpret_cast<unsigned*>(host + 32 * MiB)); });
  for (const size_t stride : {size_t{128}, 4 * KiB, 64 * KiB, 2 * MiB}) {
    for (const unsigned passes : {1, 2}) {
      report("mapped.latency.every_" + size_name(stride) + ".pass_" + std::to_string(passes), "cycles",
             [&] { return stepping(host, stride, 31, passes); });
    }
  }
  char* registered = fresh(16 * MiB);
  memset(registered, 0, 16 * MiB);
  CHECK(cudaHostRegister(registered, 16 * MiB, cudaHostRegisterMapped));
  report_time("registered.read.16MiB", [&] { read_all(registered, 16 * MiB); });
  cudaHostUnregister(registered), cudaFreeHost(host);
}

constexpr cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, cpu{cudaMemLocationTypeHost, 0};

/// Times `work` on new managed memory, after `prepare`.
template <class Prepare, class Work>
void report_managed(const std::string& name, size_t bytes, Prepare prepare, Work work) {
  report(name + "." + size_name(bytes), "us", [&] {
    char* memory = nullptr;
    CHECK(cudaMallocManaged(&memory, bytes));
    prepare(memory, bytes);
    CHECK(cudaDeviceSynchronize());
    const double time = microseconds([&] { work(memory, bytes); });
    cudaFree(memory);
    return time;
  });
}

void leave(char*, size_t) {}
void host_writes(char* memory, size_t bytes) { memset(memory, 0, bytes); }
void host_reads(char* memory, size_t bytes) {
  CHECK(cudaDeviceSynchronize());
  for (size_t at = 0; at < bytes; at += 4096) static_cast<volatile char*>(memory)[at];
}
void to_gpu(char* memory, size_t bytes) { CHECK(cudaMemPrefetchAsync(memory, bytes, gpu, 0, stream)); }
void to_cpu(char* memory, size_t bytes) { CHECK(cudaMemPrefetchAsync(memory, bytes, cpu, 0, stream)); }
void resident(char* memory, size_t bytes) { host_writes(memory, bytes), to_gpu(memory, bytes); }

void managed() {
  for (const size_t bytes : sizes({64 * KiB, 256 * KiB, MiB, 4 * MiB, 16 * MiB, 64 * MiB})) {
    report_managed("managed.read", bytes, host_writes, read_all);
    report_managed("managed.write_untouched", bytes, leave, write_all);
  }
  const size_t size = 16 * MiB;
  report_managed("managed.write", size, host_writes, write_all);
  report_managed("managed.read_looping", size, host_writes, [](char* memory, size_t bytes) {
    read_looping<<<132, 256, 0, stream>>>(reinterpret_cast<uint4*>(memory), bytes / 16, 1, sink);
  });
  report_managed("managed.add_arrays", 12 * MiB, host_writes, [](char* memory, size_t) {
    float* a = reinterpret_cast<float*>(memory);
    add_arrays<<<MiB / 256, 256, 0, stream>>>(a, a + MiB, a + 2 * MiB);
  });
  report_managed("managed.read_anywhere", size, host_writes, [](char* memory, size_t bytes) {
    read_anywhere<<<256, 256, 0, stream>>>(memory, bytes / 32, sink);
  });
  for (const size_t stride : {4 * KiB, 64 * KiB, 2 * MiB}) {
    report_managed("managed.read_every_" + size_name(stride), size, host_writes, [&](char* memory, size_t bytes) {
      read_every<<<bytes / stride / 8, 8, 0, stream>>>(memory, stride, sink);
    });
  }
  for (const size_t stride : {64 * KiB, 2 * MiB}) {
    const auto one_thread = [&](char* memory, size_t bytes) {
      step<<<1, 1, 0, stream>>>(memory, stride, bytes / stride, 1, 0, clocks);
    };
    report_managed("managed.one_thread_every_" + size_name(stride), size, host_writes, one_thread);
    report_managed("managed.one_thread_untouched_every_" + size_name(stride), size, leave, one_thread);
  }
  const auto read_back = [](char* memory, size_t bytes) { resident(memory, bytes), host_reads(memory, bytes); };
  report_managed("managed.read_after_host_read", size, read_back, read_all);
  report_managed("managed.read_after_memset", size, [](char* memory, size_t bytes) { cudaMemset(memory, 0, bytes); },
                 read_all);
  char* source = pinned(size);
  report_managed("managed.read_after_memcpy", size, [&](char* memory, size_t bytes) { copy(memory, source, bytes); },
                 read_all);
  const auto overwritten = [&](char* memory, size_t bytes) { host_writes(memory, bytes), cudaMemset(memory, 0, bytes); };
  report_managed("managed.read_after_host_and_memset", size, overwritten, read_all);
  const auto copied_over = [&](char* memory, size_t bytes) { host_writes(memory, bytes), copy(memory, source, bytes); };
  report_managed("managed.read_after_host_and_memcpy", size, copied_over, read_all);
  cudaFreeHost(source);
}

void prefetch() {
  for (const size_t bytes : sizes({256 * KiB, MiB, 4 * MiB, 16 * MiB, 64 * MiB})) {
    report_managed("prefetched.to_device", bytes, host_writes, to_gpu);
    report_managed("prefetched.to_host", bytes, resident, to_cpu);
    report_managed("prefetched.untouched", bytes, leave, to_gpu);
  }
  const auto back = [](char* memory, size_t bytes) { resident(memory, bytes), to_cpu(memory, bytes); };
  report_managed("prefetched.to_device_again", 16 * MiB, back, to_gpu);
  report_managed("prefetched.already_there", 16 * MiB, resident, to_gpu);
  report_managed("prefetched.read_after", 16 * MiB, resident, read_all);
  report_managed("prefetched.and_read", 16 * MiB, host_writes,
                 [](char* memory, size_t bytes) { to_gpu(memory, bytes), read_all(memory, bytes); });
}

void advice() {
  const size_t size = 16 * MiB;
  const auto advised = [](cudaMemoryAdvise what, cudaMemLocation where) {
    return [=](char* memory, size_t bytes) {
      CHECK(cudaMemAdvise(memory, bytes, what, where));
      host_writes(memory, bytes);
    };
  };
  const auto read_mostly = advised(cudaMemAdviseSetReadMostly, gpu);
  report_managed("advice.read_mostly.read", size, read_mostly, read_all);
  const auto both_read = [&](char* memory, size_t bytes) {
    read_mostly(memory, bytes), read_all(memory, bytes), host_reads(memory, bytes);
  };
  report_managed("advice.read_mostly.read_after_host_read", size, both_read, read_all);
  report_managed("advice.read_mostly.write_after_host_read", size, both_read, write_all);
  report_managed("advice.prefer_host.read", size, advised(cudaMemAdviseSetPreferredLocation, cpu), read_all);
  report_managed("advice.prefer_device.read", size, advised(cudaMemAdviseSetPreferredLocation, gpu), read_all);
  report_managed("advice.accessed_by.read", size, advised(cudaMemAdviseSetAccessedBy, gpu), read_all);
}

/// No setting was fitted to these.
void held_out() {
  for (const size_t bytes : {2 * MiB, 8 * MiB, 24 * MiB}) {
    report_managed("held_out.managed.read", bytes, host_writes, read_all);
    report_managed("held_out.managed.write_untouched", bytes, leave, write_all);
    report_managed("held_out.prefetched.to_device", bytes, host_writes, to_gpu);
    report_managed("held_out.managed.add_arrays", bytes * 3 / 2, [](char* memory, size_t all) { host_writes(memory, all * 2 / 3); },
                   [](char* memory, size_t all) {
                     float* a = reinterpret_cast<float*>(memory);
                     add_arrays<<<all / 12 / 256, 256, 0, stream>>>(a, a + all / 12, a + all / 6);
                   });
  }
}

void beside() {
  char *device = on_device(256 * MiB), *host = pinned(128 * MiB);
  const auto from_dram = [&] { read_all(device + 128 * MiB, 128 * MiB); };
  const auto from_host = [&] { read_all(host + 64 * MiB, 4 * MiB); };
  const auto both = [&](const std::string& name, auto kernel) {
    report_time(name + ".alone", kernel);
    for (const bool in : {true, false}) {
      report(name + (in ? ".beside_to_device" : ".beside_to_host"), "us", [&] {
        in ? copy(device, host, 64 * MiB, other) : copy(host, device, 64 * MiB, other);
        return microseconds(kernel);
      });
    }
  };
  both("beside.dram_read.128MiB", from_dram);
  both("beside.mapped_read.4MiB", from_host);
  cudaFree(device), cudaFreeHost(host);
}

/// The first loads from memory that nothing has used.
void walks() {
  const size_t apart = 32 * MiB;
  const auto first_loads = [&](const std::string& name, unsigned steps, unsigned blocks, unsigned threads) {
    report("walk." + name, "cycles", [&] {
      char* memory = on_device((steps * blocks * threads + 1) * apart);
      const double cycles = stepping(memory + apart, apart, steps, 1, blocks, threads, steps * apart);
      if (!quick) cudaFree(memory);  // The simulator would remember these addresses.
      return cycles;
    });
  };
  first_loads("one_after_another", 32, 1, 1);
  first_loads("8_lanes", 4, 1, 8);
  first_loads("32_lanes", 4, 1, 32);
  first_loads("16_sms", 4, 16, 1);
  first_loads("128_sms", 4, 128, 1);
}

void reach() {
  const size_t all = 72 * GiB;
  char* memory = on_device(all);
  for (const size_t bytes : {256 * MiB, 512 * MiB, GiB, 8 * GiB, 32 * GiB, 64 * GiB, all}) {
    report("reach.latency." + size_name(bytes), "cycles", [&] { return stepping(memory, 32 * MiB, bytes / 32 / MiB, 3); });
    const auto anywhere = [&] { read_anywhere<<<4096, 256, 0, stream>>>(memory, bytes / 32, sink); };
    report_time("reach.anywhere." + size_name(bytes), anywhere);
  }
  cudaFree(memory);
}

int main(int argc, char** argv) {
  const std::set<std::string> words(argv + 1, argv + argc);
  quick = words.count("quick");
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  sink = reinterpret_cast<unsigned*>(on_device(4)), clocks = reinterpret_cast<unsigned*>(on_device(4096));
  char* first = nullptr;  // A process's first fault takes longer.
  CHECK(cudaMallocManaged(&first, 4 * KiB));
  read_all(first, 4 * KiB), cudaFree(first);
  printf("name,value,unit\n");
  const std::pair<const char*, void (*)()> groups[] = {
      {"copies", copies}, {"mapped", mapped}, {"managed", managed}, {"prefetch", prefetch},
      {"advice", advice}, {"beside", beside}, {"walks", walks},     {"reach", reach},
      {"held_out", held_out}};
  for (const auto& [name, run] : groups) {
    if (words.count(name) || words.size() == quick) run();
  }
}
