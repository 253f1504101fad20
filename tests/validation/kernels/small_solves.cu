// Many small systems in double precision: each thread factors one 6 x 6 matrix in its registers, and solves with it.
#include "../workloads/common.h"

constexpr int N = 6;

__global__ void solve(const double* matrices, double* vectors, int count) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t >= count) return;
  double m[N][N], v[N];
  for (int i = 0; i < N; i++) {
    v[i] = vectors[i * count + t];
    for (int j = 0; j < N; j++) m[i][j] = matrices[(i * N + j) * count + t];
  }
#pragma unroll
  for (int k = 0; k < N; k++)
#pragma unroll
    for (int i = k + 1; i < N; i++) {
      const double factor = m[i][k] / m[k][k];
      for (int j = k + 1; j < N; j++) m[i][j] -= factor * m[k][j];
      v[i] -= factor * v[k];
    }
#pragma unroll
  for (int i = N - 1; i >= 0; i--) {
    for (int j = i + 1; j < N; j++) v[i] -= m[i][j] * v[j];
    vectors[i * count + t] = v[i] /= m[i][i];
  }
}

int main(int argc, char** argv) {
  const int count = start("small_solves", argc, argv) ? 100000 : 5000;
  Rng rng;
  std::vector<double> matrices(N * N * count), vectors(N * count);
  for (int i = 0; i < N * N * count; i++) matrices[i] = rng.uniform(-1, 1) + (i / count % (N + 1) == 0 ? N : 0);
  for (double& value : vectors) value = rng.uniform(-1, 1);
  double* d_vectors = upload(vectors);
  solve<<<(count + 127) / 128, 128>>>(upload(matrices), d_vectors, count);
  const auto x = download(d_vectors, N * count);
  long errors = 0;
  for (int i = 0; i < N * count; i++) {
    double sum = 0;
    for (int j = 0; j < N; j++) sum += matrices[(i / count * N + j) * count + i % count] * x[j * count + i % count];
    errors += differs(sum, vectors[i], 1e-9);
  }
  return finish(errors);
}
