// What the wrong programs share. Each has a mended twin.
//   PROGRAM NAME          NAME-fixed runs the twin, several names run in turn, and none lists them
// It prints "NAME: right", "NAME: wrong ..." or "NAME: error ...". A mark `// FAULT NAME CHECK` stands on a line that the
// report must name, or on the host's call if that is where the mistake lies.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int N = 256;
static cudaError_t first_error = cudaSuccess;
static void check(cudaError_t error) {
  if (first_error == cudaSuccess) first_error = error;
}
static int* zeros(int count = N) {
  int* p;
  check(cudaMalloc(&p, count * sizeof(int)));
  check(cudaMemset(p, 0, count * sizeof(int)));
  check(cudaDeviceSynchronize());
  return p;
}
/// 1, 2, 3, ...
static int* ramp(int count = N) {
  std::vector<int> host(count);
  for (int i = 0; i < count; i++) host[i] = i + 1;
  int* p = zeros(count);
  check(cudaMemcpy(p, host.data(), count * sizeof(int), cudaMemcpyHostToDevice));
  check(cudaDeviceSynchronize());
  return p;
}
template <class Want>
static int mismatches(const int* device, int count, Want want) {
  std::vector<int> host(count);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  check(cudaMemcpy(host.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost));
  int wrong = 0;
  for (int i = 0; i < count; i++) wrong += host[i] != want(i);
  return wrong;
}
static int not_ramp(const int* device, int count = N) {
  return mismatches(device, count, [](int i) { return i + 1; });
}
static int not_all(const int* device, int count, int value) {
  return mismatches(device, count, [=](int) { return value; });
}
__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void slow_ramp(int* out) {
  for (long long start = clock64(); clock64() - start < 50000;) continue;
  out[threadIdx.x] = threadIdx.x + 1;
}
__device__ uint32_t shared_address(const void* p) { return __cvta_generic_to_shared(p); }

static cudaStream_t side_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}
__device__ void wait_for_phase(uint32_t barrier, int parity = 0) {
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(
                   barrier), "r"(parity) : "memory");
}

struct Case {
  std::string name;
  int (*faulty)(), (*fixed)();
};
#define CASE(name) {#name, run_##name<false>, run_##name<true>}

static int run_cases(std::vector<Case> cases, int argc, char** argv) {
  for (Case& each : cases) {
    for (char& letter : each.name) letter = letter == '_' ? '-' : letter;
    if (argc < 2) puts(each.name.c_str());
  }
  int status = 0;
  for (int word = 1; word < argc; word++) {
    for (Case& each : cases) {
      if (argv[word] != each.name && argv[word] != each.name + "-fixed") continue;
      const int wrong = argv[word] == each.name ? each.faulty() : each.fixed();
      if (first_error != cudaSuccess) printf("%s: error %s\n", argv[word], cudaGetErrorName(first_error));
      else if (wrong != 0) printf("%s: wrong in %d places\n", argv[word], wrong);
      else printf("%s: right\n", argv[word]);
      status |= first_error != cudaSuccess || wrong != 0;
    }
  }
  return status;
}
