// Helpers shared by the feature programs. Each program defines NAME before including this file.
#pragma once
#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

[[noreturn]] inline void fail(int line, const char* what) {
  printf(NAME ": FAIL line %d: %s\n", line, what);
  exit(1);
}

inline int pass() {
  printf(NAME ": PASS\n");
  return 0;
}

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define CHECK(call)                                                          \
  do {                                                                       \
    cudaError_t status_ = (call);                                            \
    if (status_ != cudaSuccess) fail(__LINE__, cudaGetErrorString(status_)); \
  } while (0)

// `n` pseudo-random whole numbers in [0, limit), fixed by the seed.
template <class T>
std::vector<T> random_values(size_t n, uint32_t limit, uint64_t seed = 1) {
  std::vector<T> v(n);
  for (T& x : v) {
    seed = seed * 6364136223846793005ull + 1442695040888963407ull;
    x = T(int((seed >> 32) * limit >> 32));
  }
  return v;
}

template <class T>
T* device_zeros(size_t n) {
  T* p;
  CHECK(cudaMalloc(&p, n * sizeof(T)));
  CHECK(cudaMemset(p, 0, n * sizeof(T)));
  return p;
}

template <class T>
T* upload(const std::vector<T>& v) {
  T* p;
  CHECK(cudaMalloc(&p, v.size() * sizeof(T)));
  CHECK(cudaMemcpy(p, v.data(), v.size() * sizeof(T), cudaMemcpyHostToDevice));
  return p;
}

// Also reports an error left by an earlier launch.
template <class T>
std::vector<T> download(const T* p, size_t n) {
  CHECK(cudaGetLastError());
  std::vector<T> v(n);
  CHECK(cudaMemcpy(v.data(), p, n * sizeof(T), cudaMemcpyDeviceToHost));
  return v;
}
