// nvcc: -arch=sm_90
// host_memory SCENARIO uses 256 KiB of memory that the host shares, in two launches, or copies 4 MiB.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>

constexpr int bytes = 256 << 10, count = bytes / sizeof(int);

__global__ void sum(const int* in, int* total) {
  const int value = in[blockIdx.x * blockDim.x + threadIdx.x];  // faults
  if (value != 0) atomicAdd(total, value);
}

int copy(const std::string& what) {
  constexpr size_t size = 4 << 20;
  void *device, *host = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cudaMalloc(&device, size);
  if (what == "copy_pinned") cudaMallocHost(&host, size);
  if (what == "copy_pageable") memset(host, 1, size);
  return cudaMemcpy(device, host, size, cudaMemcpyHostToDevice);
}

int main(int, char** argv) {
  const std::string what = argv[1];
  if (what.find("copy_") == 0) return copy(what);
  constexpr cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  int *data, *total, seen = 0;
  cudaMalloc(&total, sizeof *total);
  what == "mapped" ? cudaMallocHost(&data, bytes) : cudaMallocManaged(&data, bytes);
  if (what != "untouched") memset(data, 0, bytes);
  if (what.find("mostly_") == 0) cudaMemAdvise(data, bytes, cudaMemAdviseSetReadMostly, gpu);
  if (what == "accessed_by") cudaMemAdvise(data, bytes, cudaMemAdviseSetAccessedBy, gpu);
  if (what == "prefetched") cudaMemPrefetchAsync(data, bytes, gpu, 0);
  sum<<<count / 256, 256>>>(data, total);
  cudaDeviceSynchronize();

  if (what == "host_reads" || what == "mostly_reads") seen = static_cast<volatile int*>(data)[count / 2];
  if (what == "host_writes" || what == "mostly_writes") data[count / 2] = 7;
  if (int ends[2]; what == "system_writes" && pipe(ends) == 0) {
    const int seven = 7;
    if (write(ends[1], &seven, 4) != 4 || read(ends[0], data + count / 2, 4) != 4) return 1;
  }
  sum<<<count / 256, 256>>>(data, total);
  cudaMemcpy(&seen, total, sizeof seen, cudaMemcpyDeviceToHost);
  printf("%d\n", seen);
  return cudaGetLastError();
}
