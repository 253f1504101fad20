// A warp for each pair of strings, moving along the diagonals of the table with shuffles.
#include "../workloads/common.h"

#include <algorithm>

__global__ void distances(const uint8_t* patterns, const uint8_t* text, int length, int* out) {
  const int pair = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  const uint8_t letter = patterns[pair * 32 + lane];
  int left = lane + 1, diagonal = lane;
  for (int step = 0; step < length + 31; step++) {
    const int column = step - lane;
    int above = __shfl_up_sync(~0u, left, 1);
    if (lane == 0) above = column + 1;
    if (column < 0 || column >= length) continue;
    left = min(min(left, above) + 1, diagonal + (letter != text[column]));
    diagonal = above;
  }
  if (lane == 31) out[pair] = left;
}

int main(int argc, char** argv) {
  const int pairs = start("edit_distance", argc, argv) ? 1024 : 64, length = 300;
  Rng rng;
  std::vector<uint8_t> patterns(pairs * 32), text(length);
  for (uint8_t& letter : patterns) letter = rng.below(40);
  for (uint8_t& letter : text) letter = rng.below(40);
  int* d_out = device_zeros<int>(pairs);
  distances<<<pairs / 2, 64>>>(upload(patterns), upload(text), length, d_out);
  auto out = download(d_out, pairs);
  long errors = 0;
  for (int pair = 0; pair < pairs; pair += 5) {
    std::vector<int> row(length + 1);
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 0; i < 32; i++)
      for (int j = 0, diagonal = row[0]++; j < length; j++) {
        const int cost = std::min(std::min(row[j], row[j + 1]) + 1, diagonal + (patterns[pair * 32 + i] != text[j]));
        diagonal = row[j + 1];
        row[j + 1] = cost;
      }
    errors += out[pair] != row[length];
  }
  return finish(errors);
}
