// The double-precision library: sine, logarithm, power and the error function, each a long routine with branches.
#include "../workloads/common.h"

__host__ __device__ double mixture(double x) { return sin(3 * x) * log(2 + x) + pow(1.5 + x, x) - erf(x) / cosh(x); }

__global__ void evaluate(double* values, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) values[i] = mixture(values[i]);
}

int main(int argc, char** argv) {
  const int n = start("special_functions", argc, argv) ? 250000 : 20000;
  const auto seed = Rng().floats(n);
  const std::vector<double> values(seed.begin(), seed.end());
  double* d_values = upload(values);
  evaluate<<<512, 192>>>(d_values, n);
  const auto out = download(d_values, n);
  long errors = 0;
  for (int i = 0; i < n; i++) errors += differs(out[i], mixture(values[i]), 1e-12);
  return finish(errors);
}
