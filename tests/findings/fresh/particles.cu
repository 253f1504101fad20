// Particles are records of eight floats, of which a step uses two; the cure keeps an array for each field.
// finding: uncoalesced
#include "slow.h"

template <bool fixed>
__global__ void drift(const float* particles, float* next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto field = [&](int which) { return fixed ? which * n + i : i * 8 + which; };
  const float moved = particles[field(0)] + 0.1f * particles[field(3)];  // the cause
  next[i] = moved;
}

int main(int argc, char** argv) {
  const int n = 1 << 19;
  (is_fixed(argc, argv) ? drift<true> : drift<false>)<<<n / 128, 128>>>(ones(8 * n), ones(n), n);
  return finish();
}
