// Launches that keep tensor cores busy while they stream through memory, and launches that only stream. Prints the
// microseconds between events round each kind, and then the clock in MHz that a kernel of each kind sees.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

template <bool Multiplies> __device__ float step(float value) {
  float d[4] = {value};
  if (Multiplies)
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(0));
  return d[0];
}

template <bool Multiplies> __global__ void stream(const float4* data, int count, float* out) {
  float sum = 0;
#pragma unroll 8
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    sum += step<Multiplies>(data[i].x);
  if (sum != 0) *out = sum;
}

template <bool Multiplies> __global__ void measure(float* mhz) {
  uint64_t first, last;
  float value = step<Multiplies>(0);
  for (const long long begin = clock64(); clock64() - begin < 200;) {}
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(first));
  const long long begin = clock64();
  while (clock64() - begin < 20000) value = step<Multiplies>(value);
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(last));
  *mhz = value + 1e3f * (clock64() - begin) / (last - first);
}

int main(int, char** argv) {
  constexpr int count = 1 << 16;
  const int launches = atoi(argv[1]);
  float4* data;
  float *out, mhz;
  cudaMalloc(&data, count * sizeof *data);
  cudaMalloc(&out, sizeof *out);
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  for (const auto kernel : {stream<false>, stream<true>}) {
    cudaEventRecord(start);
    for (int i = 0; i < launches; i++) kernel<<<8, 1024>>>(data, count, out);
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, end);
    printf("%.4f\n", 1e3 * milliseconds);
  }
  for (const auto kernel : {measure<true>, measure<false>, measure<false>}) {
    kernel<<<1, 32>>>(out);
    cudaMemcpy(&mhz, out, sizeof mhz, cudaMemcpyDeviceToHost);
    printf("%.1f\n", mhz);
  }
}
