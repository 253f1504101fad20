// Open addressing: keys are inserted with compare-and-swap, then looked up with linear probing.
#include "../workloads/common.h"

__device__ uint32_t slot_of(uint32_t key, uint32_t mask) { return (key * 0x9e3779b1u >> 7) & mask; }

__global__ void insert(uint32_t* table, const uint32_t* keys, uint32_t mask) {
  const uint32_t key = keys[blockIdx.x * blockDim.x + threadIdx.x];
  for (uint32_t slot = slot_of(key, mask);; slot = (slot + 1) & mask) {
    const uint32_t old = atomicCAS(&table[slot], 0, key);
    if (old == 0 || old == key) return;
  }
}

__global__ void look_up(const uint32_t* table, const uint32_t* keys, uint8_t* found, uint32_t mask) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t key = keys[i] ^ (i & 1);
  uint32_t slot = slot_of(key, mask);
  while (table[slot] != 0 && table[slot] != key) slot = (slot + 1) & mask;
  found[i] = table[slot] == key;
}

int main(int argc, char** argv) {
  const uint32_t n = start("hash_table", argc, argv) ? 1 << 20 : 1 << 16, mask = 2 * n - 1;
  auto keys = Rng().words(n);
  for (uint32_t& key : keys) key |= 3;
  uint32_t *d_keys = upload(keys), *table = device_zeros<uint32_t>(mask + 1);
  uint8_t* d_found = device_zeros<uint8_t>(n);
  insert<<<n / 256, 256>>>(table, d_keys, mask);
  look_up<<<n / 256, 256>>>(table, d_keys, d_found, mask);
  auto found = download(d_found, n);
  long errors = 0;
  for (uint32_t i = 0; i < n; i++) errors += found[i] == (i & 1);
  return finish(errors);
}
