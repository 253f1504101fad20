// Four orders in which one block can read a matrix of 512 x 512 floats. Each has a look of its own in an address map.
constexpr int side = 512, threads = 256;

extern "C" __global__ void rows(const float* matrix, float* out) {
  float sum = 0;
#pragma unroll 16
  for (int index = threadIdx.x; index < side * side; index += threads) sum += matrix[index];
  out[threadIdx.x] = sum;
}

// Down a strip of 32 columns, and then down the next, through the left half.
extern "C" __global__ void strips(const float* matrix, float* out) {
  float sum = 0;
  for (int column = threadIdx.x % 32; column < side / 2; column += 32) {
#pragma unroll 8
    for (int row = threadIdx.x / 32; row < side; row += threads / 32) sum += matrix[row * side + column];
  }
  out[threadIdx.x] = sum;
}

// Four passes over each tile of so many rows. They hit in L1 only if the tile fits there.
__device__ void pass_over_tiles(const float* matrix, float* out, int tile_rows) {
  float sum = 0;
  for (int first = 0; first < side * side; first += tile_rows * side) {
#pragma unroll 1
    for (int pass = 0; pass < 4; ++pass) {
#pragma unroll 16
      for (int index = threadIdx.x; index < tile_rows * side; index += threads)
        sum = sum / 2 + matrix[first + index];
    }
  }
  out[threadIdx.x] = sum;
}

extern "C" __global__ void small_tiles(const float* matrix, float* out) { pass_over_tiles(matrix, out, 64); }
extern "C" __global__ void large_tiles(const float* matrix, float* out) { pass_over_tiles(matrix, out, 256); }
