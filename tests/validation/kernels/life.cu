// Conway's game of life on a tile with a halo in shared memory, in blocks of 1024 threads.
#include "../workloads/common.h"

__global__ void generation(const int* from, int* to, int n) {
  __shared__ int tile[32][32];
  const int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 30 + tx - 1, y = blockIdx.y * 30 + ty - 1;
  tile[ty][tx] = x >= 0 && y >= 0 && x < n && y < n ? from[y * n + x] : 0;
  __syncthreads();
  if (tx == 0 || ty == 0 || tx == 31 || ty == 31 || x >= n || y >= n) return;
  int around = -tile[ty][tx];
  for (int i = 0; i < 9; i++) around += tile[ty + i / 3 - 1][tx + i % 3 - 1];
  to[y * n + x] = around == 3 || (around == 2 && tile[ty][tx]);
}

int main(int argc, char** argv) {
  const int n = start("life", argc, argv) ? 1200 : 300;
  Rng rng;
  std::vector<int> cells(n * n);
  for (int& cell : cells) cell = rng.below(2);
  int* d_next = device_zeros<int>(n * n);
  generation<<<dim3(n / 30, n / 30), dim3(32, 32)>>>(upload(cells), d_next, n);
  const auto out = download(d_next, n * n);
  long errors = 0;
  for (int at = 0; at < n * n; at++) {
    int around = -cells[at];
    for (int i = 0; i < 9; i++) {
      const int x = at % n + i % 3 - 1, y = at / n + i / 3 - 1;
      around += x >= 0 && y >= 0 && x < n && y < n && cells[y * n + x];
    }
    errors += out[at] != (around == 3 || (around == 2 && cells[at]));
  }
  return finish(errors);
}
