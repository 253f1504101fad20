// Sums random rows of a large table, then scatters gradients back into it with floating-point atomics.
#include "../workloads/common.h"

constexpr int WIDTH = 64, BAG = 8;

__global__ void look_up(const float* table, const int* rows, float* sums) {
  const int bag = blockIdx.x * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = 0; i < BAG; i++) sum += table[size_t(rows[bag * BAG + i]) * WIDTH + threadIdx.x];
  sums[bag * WIDTH + threadIdx.x] = sum;
}

__global__ void learn(float* table, const int* rows, const float* sums, float rate) {
  const int bag = blockIdx.x * blockDim.y + threadIdx.y;
  const float change = rate * sums[bag * WIDTH + threadIdx.x];
  for (int i = 0; i < BAG; i++) atomicAdd(&table[size_t(rows[bag * BAG + i]) * WIDTH + threadIdx.x], change);
}

int main(int argc, char** argv) {
  const int bags = start("embedding", argc, argv) ? 12288 : 1024, height = 100000;
  Rng rng;
  auto table = rng.floats(height * WIDTH);
  std::vector<int> rows(bags * BAG);
  for (int& row : rows) row = rng.below(height);
  float *d_table = upload(table), *d_sums = device_zeros<float>(bags * WIDTH);
  int* d_rows = upload(rows);
  look_up<<<bags / 4, dim3(WIDTH, 4)>>>(d_table, d_rows, d_sums);
  learn<<<bags / 4, dim3(WIDTH, 4)>>>(d_table, d_rows, d_sums, 0.125f);
  const auto out = download(d_table, table.size());
  std::vector<float> sums(bags * WIDTH);
  for (int i = 0; i < bags * BAG * WIDTH; i++) sums[i / (BAG * WIDTH) * WIDTH + i % WIDTH] += table[rows[i / WIDTH] * WIDTH + i % WIDTH];
  for (int i = 0; i < bags * BAG * WIDTH; i++) table[rows[i / WIDTH] * WIDTH + i % WIDTH] += 0.125f * sums[i / (BAG * WIDTH) * WIDTH + i % WIDTH];
  long errors = 0;
  for (size_t i = 0; i < table.size(); i++) errors += differs(out[i], table[i], 1e-4);
  return finish(errors);
}
