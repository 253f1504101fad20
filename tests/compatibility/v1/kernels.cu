__global__ void scale(float* x, float factor) { x[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

__global__ void mirror(const float* in, float* out) {
  __shared__ float tile[64 * 32];
  tile[threadIdx.x * 32] = in[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = tile[(63 - threadIdx.x) * 32];
}
