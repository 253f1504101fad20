// Moves particles along x. Each has 8 properties, of which this step needs 2.

struct Particle {
  float x, y, z, mass, vx, vy, vz, charge;
};

// Before: a warp's loads are 32 bytes apart, so each thread gets a sector to itself.
__global__ void move_structures(Particle* particles, float step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  particles[i].x += step * particles[i].vx;
}

// After: with an array for each property, 8 threads share each sector.
__global__ void move_arrays(float* x, const float* vx, float step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] += step * vx[i];
}
