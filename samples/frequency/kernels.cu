// One kernel that waits for DRAM, and one that waits for arithmetic.
extern "C" __global__ void stream(const float4* in, float* out) {
  const float4 four = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (four.x + four.y + four.z + four.w < 0) *out = 1;
}

extern "C" __global__ void polynomial(const float* in, float* out, int steps) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = in[index];
  double sum = 0;
  for (int step = 0; step < steps; step++) sum = sum * x + x;
  out[index] = sum;
}
