// The study's benchmarks. In the first three a warp comes back to its own lines, and in the others it never does.

// The distance of each point from a centre. A thread walks along its point's row, so a warp uses 32 lines at a time.
__global__ void kmeans(const float* points, const float* centre, float* distances, int features) {
  const int point = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 2
  for (int feature = 0; feature < features; ++feature) {
    const float apart = points[point * features + feature] - centre[feature];
    sum += apart * apart;
  }
  distances[point] = sum;
}

// A sparse matrix times a vector, with a thread for each row.
__global__ void spmv(const int* columns, const float* values, const float* x, float* y, int per_row) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 2
  for (int entry = row * per_row; entry < (row + 1) * per_row; ++entry) {
    sum += values[entry] * x[columns[entry]];
  }
  y[row] = sum;
}

// Each warp follows chains through a table of its own.
__global__ void lookup(const int* tables, int* out, int entries, int hops) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int* table = tables + thread / 32 * entries;
  int at = thread % entries;
  for (int hop = 0; hop < hops; ++hop) {
    at = (table[at] + hop) & (entries - 1);
  }
  out[thread] = at;
}

__global__ void saxpy(const float* x, float* y, float a) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

// The mean of each element and its neighbours to the left and the right.
__global__ void blur(const float* in, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = (in[max(i - 1, 0)] + in[i] + in[min(i + 1, count - 1)]) / 3;
}
