// Counts the placings of queens by backtracking, with a stack in local memory and lanes that part at once.
#include "../workloads/common.h"

__host__ __device__ uint32_t placings(int n, int prefix) {
  uint32_t columns[16], left[16], right[16], untried[16], count = 0;
  const uint32_t board = (1u << n) - 1;
  columns[0] = left[0] = right[0] = 0;
  int row = 0;
  untried[0] = 1u << prefix % n;
  while (row >= 0) {
    if (untried[row] == 0) {
      row--;
      continue;
    }
    const uint32_t bit = untried[row] & -untried[row];
    untried[row] ^= bit;
    if (row == n - 1) {
      count++;
      continue;
    }
    columns[row + 1] = columns[row] | bit, left[row + 1] = (left[row] | bit) << 1, right[row + 1] = (right[row] | bit) >> 1;
    row++;
    untried[row] = board & ~(columns[row] | left[row] | right[row]);
    if (row < 5) untried[row] &= 1u << (prefix /= n) % n;
  }
  return count;
}

__global__ void search(uint32_t* total, int n, int prefixes) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= prefixes) return;
  if (const uint32_t count = placings(n, i)) atomicAdd(total, count);
}

int main(int argc, char** argv) {
  const int n = start("queens", argc, argv) ? 10 : 8, prefixes = n * n * n * n * n;
  uint32_t* d_total = device_zeros<uint32_t>(1);
  search<<<(prefixes + 127) / 128, 128>>>(d_total, n, prefixes);
  return finish(download(d_total, 1)[0] != (n == 10 ? 724 : 92));
}
