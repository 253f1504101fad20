// One short kernel between long copies.
__global__ void twice(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

int main() {
  constexpr int count = 1 << 18;
  static float host[count];
  float* values;
  cudaMalloc(&values, sizeof host);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  twice<<<count / 256, 256>>>(values);
  return cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
}
