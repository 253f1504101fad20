// Pooling over a flat index, as frameworks write it: integer divisions to find the place, and loops with run-time bounds.
#include "../workloads/common.h"

struct Shape {
  int height, width, out_height, out_width, window, stride;
};

__host__ __device__ float pooled(const float* in, int index, Shape s) {
  const int x = index % s.out_width, y = index / s.out_width % s.out_height, plane = index / s.out_width / s.out_height;
  float best = -1e30f;
  for (int h = y * s.stride; h < min(y * s.stride + s.window, s.height); h++)
    for (int w = x * s.stride; w < min(x * s.stride + s.window, s.width); w++) best = fmaxf(best, in[(plane * s.height + h) * s.width + w]);
  return best;
}

__global__ void pool(const float* in, float* out, int count, Shape shape) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = pooled(in, i, shape);
}

int main(int argc, char** argv) {
  const int planes = start("max_pool", argc, argv) ? 160 : 16;
  const Shape shape{112, 112, 56, 56, 3, 2};
  const int count = planes * 56 * 56;
  const auto in = Rng().floats(planes * 112 * 112);
  float* d_out = device_zeros<float>(count);
  pool<<<(count + 511) / 512, 512>>>(upload(in), d_out, count, shape);
  const auto out = download(d_out, count);
  long errors = 0;
  for (int i = 0; i < count; i++) errors += out[i] != pooled(in.data(), i, shape);
  return finish(errors);
}
