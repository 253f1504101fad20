// Each thread runs an automaton over its own stretch of bytes: dependent loads from a small table.
#include "../workloads/common.h"

constexpr int STATES = 64, STRETCH = 128;

__host__ __device__ int matches(const uint8_t* text, const uint8_t* next) {
  int count = 0;
  for (int i = 0, state = 0; i < STRETCH; i++) {
    state = next[state * 256 + text[i]] % STATES;
    count += state == 7;
  }
  return count;
}

__global__ void scan(const uint8_t* text, const uint8_t* next, int* counts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  counts[i] = matches(text + i * STRETCH, next);
}

int main(int argc, char** argv) {
  const int n = start("text_search", argc, argv) ? 32768 : 4096;
  Rng rng;
  const auto text = rng.words(n * STRETCH / 4), next = rng.words(STATES * 64);
  int* d_counts = device_zeros<int>(n);
  scan<<<n / 128, 128>>>((uint8_t*)upload(text), (uint8_t*)upload(next), d_counts);
  const auto out = download(d_counts, n);
  long errors = 0;
  for (int i = 0; i < n; i++) errors += out[i] != matches((const uint8_t*)text.data() + i * STRETCH, (const uint8_t*)next.data());
  return finish(errors);
}
