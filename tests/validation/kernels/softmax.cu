// A warp for each row, in three passes over it: the maximum, the sum of exponentials, the quotients.
#include "../workloads/common.h"

__global__ void softmax(const float* in, float* out, int columns) {
  const int row = blockIdx.x * 4 + threadIdx.x / 32, lane = threadIdx.x % 32;
  in += size_t(row) * columns;
  out += size_t(row) * columns;
  float top = -INFINITY, sum = 0;
  for (int i = lane; i < columns; i += 32) top = fmaxf(top, in[i]);
  for (int d = 16; d > 0; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
  for (int i = lane; i < columns; i += 32) sum += expf(in[i] - top);
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  for (int i = lane; i < columns; i += 32) out[i] = expf(in[i] - top) / sum;
}

int main(int argc, char** argv) {
  const int rows = start("softmax", argc, argv) ? 4096 : 256, columns = 1000;
  auto in = Rng().floats(rows * columns, -4, 4);
  float* d_out = device_zeros<float>(rows * columns);
  softmax<<<rows / 4, 128>>>(upload(in), d_out, columns);
  auto out = download(d_out, rows * columns);
  long errors = 0;
  for (int row = 0; row < rows; row += 7) {
    double sum = 0;
    for (int i = 0; i < columns; i++) sum += std::exp(in[row * columns + i]);
    for (int i = 0; i < columns; i++) errors += differs(out[row * columns + i] * sum, std::exp(in[row * columns + i]), 1e-4);
  }
  return finish(errors);
}
