// Video coding: a block for each 16 x 16 patch, and a thread for each shift, which sums absolute differences of bytes.
#include "../workloads/common.h"

constexpr int PATCH = 16, REACH = 16;

__global__ void search(const uint8_t* now, const uint8_t* before, uint32_t* best, int pitch) {
  __shared__ uint8_t patch[PATCH][PATCH], window[PATCH + REACH][PATCH + REACH];
  __shared__ uint32_t least;
  const int x = threadIdx.x, y = threadIdx.y, corner = blockIdx.y * PATCH * pitch + blockIdx.x * PATCH;
  patch[y][x] = now[corner + y * pitch + x];
  for (int j = y; j < PATCH + REACH; j += REACH)
    for (int i = x; i < PATCH + REACH; i += REACH) window[j][i] = before[corner + j * pitch + i];
  if (x + y == 0) least = ~0u;
  __syncthreads();
  uint32_t sum = 0;
  for (int j = 0; j < PATCH; j++)
    for (int i = 0; i < PATCH; i++) sum += abs(patch[j][i] - window[y + j][x + i]);
  atomicMin(&least, sum << 8 | y * REACH + x);
  __syncthreads();
  if (x + y == 0) best[blockIdx.y * gridDim.x + blockIdx.x] = least;
}

int main(int argc, char** argv) {
  const int side = start("motion_search", argc, argv) ? 32 : 8, pitch = side * PATCH + REACH, down = 5, across = 11;
  Rng rng;
  std::vector<uint8_t> before(pitch * pitch), now(pitch * pitch);
  for (uint8_t& pixel : before) pixel = rng.below(256);
  for (int i = 0; i + down * pitch + across < pitch * pitch; i++) now[i] = before[i + down * pitch + across];
  uint32_t* d_best = device_zeros<uint32_t>(side * side);
  search<<<dim3(side, side), dim3(REACH, REACH)>>>(upload(now), upload(before), d_best, pitch);
  long errors = 0;
  for (const uint32_t best : download(d_best, side * side)) errors += best != down * REACH + across;
  return finish(errors);
}
