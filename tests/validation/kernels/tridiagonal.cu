// Thomas's algorithm with a thread for each system: a chain of divisions forwards, and a sweep back.
#include "../workloads/common.h"

__host__ __device__ void solve(const double* side, double* middle, double* right, int length, int stride) {
  for (int i = 1; i < length; i++) {
    const double factor = side[i * stride] / middle[(i - 1) * stride];
    middle[i * stride] -= factor * side[(i - 1) * stride];
    right[i * stride] -= factor * right[(i - 1) * stride];
  }
  right[(length - 1) * stride] /= middle[(length - 1) * stride];
  for (int i = length - 2; i >= 0; i--) right[i * stride] = (right[i * stride] - side[i * stride] * right[(i + 1) * stride]) / middle[i * stride];
}

__global__ void solve_all(const double* side, double* middle, double* right, int length, int systems) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  solve(side + i, middle + i, right + i, length, systems);
}

int main(int argc, char** argv) {
  const int systems = start("tridiagonal", argc, argv) ? 8192 : 1024, length = 64;
  Rng rng;
  const auto doubles = [&](float low, float high) {
    const auto values = rng.floats(systems * length, low, high);
    return std::vector<double>(values.begin(), values.end());
  };
  auto side = doubles(-1, 1), middle = doubles(3, 4), right = doubles(-1, 1);
  double* d_right = upload(right);
  solve_all<<<systems / 64, 64>>>(upload(side), upload(middle), d_right, length, systems);
  const auto out = download(d_right, right.size());
  for (int i = 0; i < systems; i++) solve(&side[i], &middle[i], &right[i], length, systems);
  long errors = 0;
  for (size_t i = 0; i < right.size(); i++) errors += differs(out[i], right[i], 1e-10);
  return finish(errors);
}
