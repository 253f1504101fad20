// A filter that packs what it keeps: a ballot, and one atomic for each warp.
#include "../workloads/common.h"

__global__ void keep_small(const uint32_t* in, uint32_t* out, uint32_t* count, uint32_t limit) {
  const uint32_t value = in[blockIdx.x * blockDim.x + threadIdx.x], lane = threadIdx.x % 32;
  const uint32_t keepers = __ballot_sync(~0u, value < limit);
  uint32_t base = 0;
  if (lane == 0) base = atomicAdd(count, __popc(keepers));
  base = __shfl_sync(~0u, base, 0);
  if (value < limit) out[base + __popc(keepers & ((1u << lane) - 1))] = value;
}

int main(int argc, char** argv) {
  const uint32_t n = start("compaction", argc, argv) ? 3 << 20 : 256 << 10, limit = 1500000000;
  auto in = Rng().words(n);
  uint32_t *d_out = device_zeros<uint32_t>(n), *d_count = device_zeros<uint32_t>(1);
  keep_small<<<n / 256, 256>>>(upload(in), d_out, d_count, limit);
  uint64_t balance = 0;
  for (uint32_t value : download(d_out, download(d_count, 1)[0])) balance += value;
  for (uint32_t value : in) balance -= value < limit ? value : 0;
  return finish(balance != 0);
}
