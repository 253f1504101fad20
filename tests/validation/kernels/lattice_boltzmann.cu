// One step of a D2Q9 fluid in double precision: nine streams in, nine out, and divisions.
#include "../workloads/common.h"

__host__ __device__ void collide(const double* from, double* to, int x, int y, int n) {
  double f[9], density = 0, u = 0, v = 0;
  for (int q = 0; q < 9; q++) {
    const int dx = q % 3 - 1, dy = q / 3 - 1;
    f[q] = from[(q * n + (y - dy + n) % n) * n + (x - dx + n) % n];
    density += f[q], u += dx * f[q], v += dy * f[q];
  }
  u /= density, v /= density;
  for (int q = 0; q < 9; q++) {
    const double along = (q % 3 - 1) * u + (q / 3 - 1) * v, weight = q == 4 ? 4.0 / 9 : q % 2 ? 1.0 / 9 : 1.0 / 36;
    const double rest = weight * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
    to[(q * n + y) * n + x] = f[q] + 1.2 * (rest - f[q]);
  }
}

__global__ void step(const double* __restrict__ from, double* __restrict__ to, int n) {
  collide(from, to, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y, n);
}

int main(int argc, char** argv) {
  const int n = start("lattice_boltzmann", argc, argv) ? 512 : 128;
  const auto seed = Rng().floats(9 * n * n, 0.5, 1);
  std::vector<double> from(seed.begin(), seed.end()), to(from.size());
  double* d_to = device_zeros<double>(to.size());
  step<<<dim3(n / 128, n), 128>>>(upload(from), d_to, n);
  const auto out = download(d_to, to.size());
  for (int i = 0; i < n * n; i++) collide(from.data(), to.data(), i % n, i / n, n);
  long errors = 0;
  for (size_t i = 0; i < to.size(); i++) errors += differs(out[i], to[i], 1e-12);
  return finish(errors);
}
