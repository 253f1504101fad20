// One transformer block, forwards, as somebody might first write it. Its products read the weights down their columns.
#include <vector>

constexpr int tokens = 32, width = 64, hidden = 256;

__device__ float warp_sum(float x) {
  for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0u, x, step);
  return x;
}

__global__ void layer_norm(const float* in, float* out) {
  const int at = blockIdx.x * width + threadIdx.x;
  const float a = in[at], b = in[at + 32], mean = warp_sum(a + b) / width;
  const float scale = rsqrtf(warp_sum((a - mean) * (a - mean) + (b - mean) * (b - mean)) / width + 1e-5f);
  out[at] = (a - mean) * scale;
  out[at + 32] = (b - mean) * scale;
}

__global__ void linear(const float* in, const float* weights, const float* residual, float* out, int inputs, bool relu) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = residual != nullptr ? residual[at] : 0;
  for (int k = 0; k < inputs; k++) sum += in[blockIdx.x * inputs + k] * weights[threadIdx.x * inputs + k];  // slowest
  out[at] = relu ? fmaxf(sum, 0) : sum;
}

__global__ void attention(const float* qkv, float* out) {
  const float* query = qkv + blockIdx.x * 3 * width;
  float total = 0, low = 0, high = 0;
  for (int other = 0; other <= blockIdx.x; other++) {
    const float* key = qkv + other * 3 * width + width + threadIdx.x;
    const float weight = __expf(warp_sum(query[threadIdx.x] * key[0] + query[threadIdx.x + 32] * key[32]) / 8);
    total += weight;
    low += weight * key[width];
    high += weight * key[width + 32];
  }
  out[blockIdx.x * width + threadIdx.x] = low / total;
  out[blockIdx.x * width + threadIdx.x + 32] = high / total;
}

float* array(int count) {
  std::vector<float> host(count);
  for (int i = 0; i < count; i++) host[i] = (i * 7 % 11 - 5) * 0.02f;
  float* device;
  cudaMalloc(&device, count * sizeof(float));
  cudaMemcpy(device, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  float *x = array(tokens * width), *narrow = array(tokens * width), *wide = array(tokens * hidden);
  float* weights[] = {array(3 * width * width), array(width * width), array(hidden * width), array(width * hidden)};
  layer_norm<<<tokens, 32>>>(x, narrow);
  linear<<<tokens, 3 * width>>>(narrow, weights[0], nullptr, wide, width, false);
  attention<<<tokens, 32>>>(wide, narrow);
  linear<<<tokens, width>>>(narrow, weights[1], x, x, width, false);
  layer_norm<<<tokens, 32>>>(x, narrow);
  linear<<<tokens, hidden>>>(narrow, weights[2], nullptr, wide, width, true);
  linear<<<tokens, width>>>(wide, weights[3], x, x, hidden, false);
  return cudaDeviceSynchronize();
}
