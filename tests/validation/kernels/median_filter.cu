// Each pixel sorts its 5 x 5 neighbourhood by insertion, in an array that lives in local memory.
#include "../workloads/common.h"

__host__ __device__ uint8_t median(const uint8_t* image, int x, int y, int n, int radius) {
  int window[49], count = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      const int value = image[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
      int at = count++;
      for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
      window[at] = value;
    }
  return window[count / 2];
}

__global__ void filter(const uint8_t* in, uint8_t* out, int n, int radius) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  out[y * n + x] = median(in, x, y, n, radius);
}

int main(int argc, char** argv) {
  const int n = start("median_filter", argc, argv) ? 256 : 64;
  auto words = Rng().words(n * n);
  std::vector<uint8_t> in(words.begin(), words.end());
  uint8_t* d_out = device_zeros<uint8_t>(n * n);
  filter<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(upload(in), d_out, n, 2);
  auto out = download(d_out, n * n);
  long errors = 0;
  for (int i = 0; i < n * n; i++) errors += out[i] != median(in.data(), i % n, i / n, n, 2);
  return finish(errors);
}
