// Integer arithmetic alone: 64-bit multiplications, rotations and a remainder for each random draw.
#include "../workloads/common.h"

__host__ __device__ uint32_t walk(uint64_t state, int steps, uint32_t sides) {
  uint32_t position = 0;
  for (int s = 0; s < steps; s++) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    const uint32_t bits = uint32_t((state >> 18 ^ state) >> 27), turn = uint32_t(state >> 59);
    const uint32_t roll = (bits >> turn | bits << (-turn & 31)) % sides;
    position = roll == 0 ? position / 2 : position + roll;
  }
  return position;
}

__global__ void walk_all(uint32_t* out, int steps, uint32_t sides) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = walk(i, steps, sides);
}

int main(int argc, char** argv) {
  const int n = start("monte_carlo", argc, argv) ? 128 << 10 : 8 << 10, steps = 100;
  uint32_t* d_out = device_zeros<uint32_t>(n);
  walk_all<<<n / 128, 128>>>(d_out, steps, 6);
  auto out = download(d_out, n);
  long errors = 0;
  for (int i = 0; i < n; i += 11) errors += out[i] != walk(i, steps, 6);
  return finish(errors);
}
