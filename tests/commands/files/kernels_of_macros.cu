// Kernels whose names are not on the lines where the compiler says that they begin.
#define MAKE(T) \
  __global__ void made_##T(T* p) { p[0] += 1; }
#define NAME add

MAKE(int)

__device__ int twice_add(int x) { return x + x; }

// add(p) doubles a word.
__global__ void NAME(int* p) { p[1] = twice_add(p[1]); }

int main() {
  int* p;
  cudaMalloc(&p, 8);
  made_int<<<1, 1>>>(p);
  add<<<1, 1>>>(p);
  return cudaDeviceSynchronize();
}
