// The PTX manual on %warpid and %nwarpid: with %smid, they name a place that one resident warp has to itself.
#include "check.h"

__global__ void claim(int* owners, int* clashes, int slots) {
  unsigned sm, slot, count;
  asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%warpid; mov.u32 %2, %%nwarpid;" : "=r"(sm), "=r"(slot), "=r"(count));
  if (threadIdx.x % 32 != 0) return;
  if (count != slots || slot >= count || atomicAdd(&owners[sm * count + slot], 1) != 0) atomicAdd(clashes, 1);
  __nanosleep(2000);
  if (atomicSub(&owners[sm * count + slot], 1) != 1) atomicAdd(clashes, 1);
}

TEST(resident_warps_have_slots_of_their_own) {
  cudaDeviceProp gpu;
  OK(cudaGetDeviceProperties(&gpu, 0));
  const int slots = gpu.maxThreadsPerMultiProcessor / 32, words = 1 + 256 * slots;
  int* memory;
  OK(cudaMallocManaged(&memory, 4 * words));
  memset(memory, 0, 4 * words);
  claim<<<12 * gpu.multiProcessorCount, 256>>>(memory + 1, memory, slots);
  OK(cudaDeviceSynchronize());
  GIVES(*memory, 0);
}
