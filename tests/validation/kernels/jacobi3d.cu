// A seven-point stencil in double precision; each thread marches along z.
#include "../workloads/common.h"

__host__ __device__ double relax(const double* u, int i, int n) {
  return (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) / 6;
}

__global__ void sweep(const double* in, double* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  for (int z = 1; z < n - 1; z++) out[(z * n + y) * n + x] = relax(in, (z * n + y) * n + x, n);
}

int main(int argc, char** argv) {
  const int n = start("jacobi3d", argc, argv) ? 160 : 64;
  auto values = Rng().floats(n * n * n);
  std::vector<double> in(values.begin(), values.end());
  double* d_out = device_zeros<double>(in.size());
  sweep<<<dim3(n / 32, n / 4), dim3(32, 4)>>>(upload(in), d_out, n);
  auto out = download(d_out, in.size());
  long errors = 0;
  for (int z = 1; z < n - 1; z++)
    for (int x = 1; x < n - 1; x++) errors += differs(out[(z * n + z) * n + x], relax(in.data(), (z * n + z) * n + x, n), 1e-12);
  return finish(errors);
}
