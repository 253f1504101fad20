// Radix-2 transforms of 512 points in shared memory, with twiddle factors from the special-function unit.
#include "../workloads/common.h"

constexpr int BITS = 9, POINTS = 1 << BITS;

__global__ void transform(const float2* in, float2* out) {
  __shared__ float2 s[POINTS];
  for (int i = threadIdx.x; i < POINTS; i += POINTS / 2) s[__brev(i) >> (32 - BITS)] = in[blockIdx.x * POINTS + i];
  for (int half = 1; half < POINTS; half *= 2) {
    __syncthreads();
    const int k = threadIdx.x & (half - 1), i = 2 * threadIdx.x - k;
    float sine, cosine;
    __sincosf(-3.14159265f * k / half, &sine, &cosine);
    const float2 a = s[i], b = s[i + half], t = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    s[i] = {a.x + t.x, a.y + t.y};
    s[i + half] = {a.x - t.x, a.y - t.y};
  }
  __syncthreads();
  for (int i = threadIdx.x; i < POINTS; i += POINTS / 2) out[blockIdx.x * POINTS + i] = s[i];
}

int main(int argc, char** argv) {
  const int batches = start("fft", argc, argv) ? 2048 : 128;
  auto in = Rng().floats(2 * batches * POINTS);
  float2* d_out = device_zeros<float2>(batches * POINTS);
  transform<<<batches, POINTS / 2>>>((float2*)upload(in), d_out);
  auto out = download(d_out, batches * POINTS);
  long errors = 0;
  for (int b = 0; b < batches; b++) {
    double real = 0;
    for (int i = 0; i < POINTS; i++) {
      const double angle = 2 * M_PI * i * (b % POINTS) / POINTS;
      real += in[2 * (b * POINTS + i)] * std::cos(angle) + in[2 * (b * POINTS + i) + 1] * std::sin(angle);
    }
    errors += differs(out[b * POINTS + b % POINTS].x, real, 2e-3);
  }
  return finish(errors);
}
