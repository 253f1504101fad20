// Ten rounds of table lookups in shared memory with random bank conflicts, and round keys in constant memory.
#include "../workloads/common.h"

__constant__ uint32_t d_keys[40];

__host__ __device__ uint4 encrypt(uint4 block, const uint32_t* table, const uint32_t* keys) {
  uint32_t s[4] = {block.x, block.y, block.z, block.w};
  for (int round = 0; round < 10; round++) {
    uint32_t t[4];
    for (int i = 0; i < 4; i++)
      t[i] = table[s[i] & 255] ^ table[256 + (s[(i + 1) % 4] >> 8 & 255)] ^ table[512 + (s[(i + 2) % 4] >> 16 & 255)] ^
             table[768 + (s[(i + 3) % 4] >> 24)] ^ keys[round * 4 + i];
    for (int i = 0; i < 4; i++) s[i] = t[i];
  }
  return {s[0], s[1], s[2], s[3]};
}

__global__ void cipher(uint4* blocks, const uint32_t* tables) {
  __shared__ uint32_t table[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) table[i] = tables[i];
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  blocks[i] = encrypt(blocks[i], table, d_keys);
}

int main(int argc, char** argv) {
  const int n = start("block_cipher", argc, argv) ? 1 << 18 : 1 << 14;
  Rng rng;
  const auto text = rng.words(4 * n), tables = rng.words(1024), keys = rng.words(40);
  CHECK(cudaMemcpyToSymbol(d_keys, keys.data(), sizeof d_keys));
  uint4* d_text = (uint4*)upload(text);
  cipher<<<n / 256, 256>>>(d_text, upload(tables));
  const auto out = download(d_text, n);
  long errors = 0;
  for (int i = 0; i < n; i++) errors += out[i].w != encrypt(((const uint4*)text.data())[i], tables.data(), keys.data()).w;
  return finish(errors);
}
