// A hash of 80 unrolled rounds of rotations and logic: long straight code on the integer pipes.
#include "../workloads/common.h"

__host__ __device__ uint32_t rotate(uint32_t x, int bits) { return x << bits | x >> (32 - bits); }

__host__ __device__ uint32_t digest(uint32_t seed) {
  uint32_t w[16], a = seed, b = 0x243f6a88, c = 0x85a308d3, d = 0x13198a2e, e = 0x03707344;
  for (int i = 0; i < 16; i++) w[i] = seed * (2 * i + 1) + i;
#pragma unroll
  for (int i = 0; i < 80; i++) {
    if (i >= 16) w[i % 16] = rotate(w[(i + 13) % 16] ^ w[(i + 8) % 16] ^ w[(i + 2) % 16] ^ w[i % 16], 1);
    const uint32_t mixed = i < 20 ? (b & c) | (~b & d) : i / 20 == 2 ? (b & c) | (b & d) | (c & d) : b ^ c ^ d;
    const uint32_t next = rotate(a, 5) + mixed + e + w[i % 16] + 0x9e3779b9u * (i / 20 + 1);
    e = d, d = c, c = rotate(b, 30), b = a, a = next;
  }
  return a + b + c + d + e;
}

__global__ void hash_all(uint32_t* words) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  words[i] = digest(words[i]);
}

int main(int argc, char** argv) {
  const int n = start("digest", argc, argv) ? 1 << 18 : 1 << 14;
  const auto words = Rng().words(n);
  uint32_t* d_words = upload(words);
  hash_all<<<n / 128, 128>>>(d_words);
  const auto out = download(d_words, n);
  long errors = 0;
  for (int i = 0; i < n; i++) errors += out[i] != digest(words[i]);
  return finish(errors);
}
