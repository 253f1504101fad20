// An array of structures, updated in place with a square root, a division and a branch for each bounce.
#include "../workloads/common.h"

struct Particle {
  float position[3], velocity[3], mass;
};

__host__ __device__ void advance(Particle& p, float dt) {
  const float speed = sqrtf(p.velocity[0] * p.velocity[0] + p.velocity[1] * p.velocity[1] + p.velocity[2] * p.velocity[2]);
  const float drag = 1 - dt * speed / (p.mass + 2);
  for (int axis = 0; axis < 3; axis++) {
    p.velocity[axis] *= drag;
    if (fabsf(p.position[axis]) > 0.9f) p.velocity[axis] = -p.velocity[axis];
    p.position[axis] += dt * p.velocity[axis];
  }
}

__global__ void step(Particle* particles, int n, float dt) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) advance(particles[i], dt);
}

int main(int argc, char** argv) {
  const int n = start("particles", argc, argv) ? 1500000 : 100000;
  auto values = Rng().floats(n * 7);
  float* d_values = upload(values);
  step<<<528, 256>>>((Particle*)d_values, n, 0.01f);
  auto out = download(d_values, values.size());
  long errors = 0;
  for (int i = 0; i < n; i++) advance(((Particle*)values.data())[i], 0.01f);
  for (int i = 0; i < n * 7; i++) errors += differs(out[i], values[i], 1e-5);
  return finish(errors);
}
