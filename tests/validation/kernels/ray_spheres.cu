// Rays bounce among spheres for as long as they hit one, so lanes drop out at different times.
#include "../workloads/common.h"

constexpr int SPHERES = 24;

__host__ __device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__host__ __device__ float3 along(float3 a, float t, float3 b) { return {a.x + t * b.x, a.y + t * b.y, a.z + t * b.z}; }

__host__ __device__ int bounces(const float4* spheres, int count, float u, float v) {
  float3 origin = {0, 0, -3}, ray = along({}, 1 / sqrtf(u * u + v * v + 4), {u, v, 2});
  for (int depth = 0; depth < 5; depth++) {
    float nearest = INFINITY;
    int hit = -1;
    for (int s = 0; s < count; s++) {
      const float3 to = along({spheres[s].x, spheres[s].y, spheres[s].z}, -1, origin);
      const float b = dot(to, ray), gap = b * b - dot(to, to) + spheres[s].w * spheres[s].w;
      if (gap < 0) continue;
      const float t = b - sqrtf(gap);
      if (t > 1e-3f && t < nearest) nearest = t, hit = s;
    }
    if (hit < 0) return depth;
    origin = along(origin, nearest, ray);
    const float3 normal = along({}, 1 / spheres[hit].w, along(origin, -1, {spheres[hit].x, spheres[hit].y, spheres[hit].z}));
    ray = along(ray, -2 * dot(ray, normal), normal);
  }
  return 5;
}

__global__ void render(const float4* spheres, int count, int* image, int n) {
  const int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  image[y * n + x] = bounces(spheres, count, 2.0f * x / n - 1, 2.0f * y / n - 1);
}

int main(int argc, char** argv) {
  const int n = start("ray_spheres", argc, argv) ? 512 : 128;
  Rng rng;
  std::vector<float4> spheres(SPHERES);
  for (float4& s : spheres) s = {rng.uniform(-1, 1), rng.uniform(-1, 1), rng.uniform(-1, 1), rng.uniform(0.1f, 0.3f)};
  int* d_image = device_zeros<int>(n * n);
  render<<<dim3(n / 8, n / 8), dim3(8, 8)>>>(upload(spheres), SPHERES, d_image, n);
  auto image = download(d_image, n * n);
  long differing = 0;
  for (int i = 0; i < n * n; i++) differing += image[i] != bounces(spheres.data(), SPHERES, 2.0f * (i % n) / n - 1, 2.0f * (i / n) / n - 1);
  return finish(differing > n * n / 500 ? differing : 0);  // rounding decides a few grazing rays
}
