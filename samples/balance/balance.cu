// Fills a table of 4,224 rows of 256 values. The first 256 rows need 32 times as many rounds as the others.

constexpr int ROWS_PER_BLOCK = 16;

__device__ void fill_row(float* table, int row) {
  float value = threadIdx.x;
  int rounds = row < 256 ? 256 : 8;
  for (int round = 0; round < rounds; ++round) value = value * 0.99f + row;
  table[row * blockDim.x + threadIdx.x] = value;
}

// Before: each block takes 16 rows in a run, so 16 blocks get all the heavy ones.
__global__ void in_runs(float* table) {
  for (int turn = 0; turn < ROWS_PER_BLOCK; ++turn) fill_row(table, blockIdx.x * ROWS_PER_BLOCK + turn);
}

// After: rows are dealt out like cards.
__global__ void dealt_out(float* table) {
  for (int turn = 0; turn < ROWS_PER_BLOCK; ++turn) fill_row(table, turn * gridDim.x + blockIdx.x);
}
