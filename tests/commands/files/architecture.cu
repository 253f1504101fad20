// Prints the compute capability that the host is told, and the one that the kernel was compiled for.
// As a library it has `report`; a program that is given such a library calls that after its own.
#include <dlfcn.h>

#include <cstdio>

static __global__ void which(int* architecture) {
#ifdef __CUDA_ARCH__
  *architecture = __CUDA_ARCH__ / 10;
#endif
}

extern "C" void report() {
  int *device, architecture = 0;
  cudaDeviceProp card;
  cudaGetDeviceProperties(&card, 0);
  cudaMalloc(&device, 4);
  which<<<1, 1>>>(device);
  cudaMemcpy(&architecture, device, 4, cudaMemcpyDeviceToHost);
  printf("%d%d %d\n", card.major, card.minor, architecture);
}

int main(int count, char** words) {
  report();
  if (count > 1) reinterpret_cast<void (*)()>(dlsym(dlopen(words[1], RTLD_NOW), "report"))();
}
