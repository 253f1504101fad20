// Three launches, of which the program marks the second for profiling. It is also built as a library.
#define NAME "profiled"
#include "../../validation/workloads/features/common.h"

// Their header is not part of every toolkit installation.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

__global__ void increment(int* value) { ++*value; }

extern "C" int launch_three() {
  int* value = device_zeros<int>(1);
  increment<<<1, 1>>>(value);
  CHECK(cudaProfilerStart());
  increment<<<1, 1>>>(value);
  CHECK(cudaProfilerStop());
  increment<<<1, 1>>>(value);
  EXPECT(download(value, 1)[0] == 3);
  return pass();
}

int main() { return launch_three(); }
