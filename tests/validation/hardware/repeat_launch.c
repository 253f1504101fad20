// Loaded with LD_PRELOAD into a program that is linked with -cudart shared, it repeats the program's first launch and
// then ends it. With REPEAT_SECONDS it loops for so long and prints what samples/energy/card.py reads. Otherwise it
// launches twice.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
  unsigned x, y, z;
} Size;
typedef int Launch(void* kernel, Size grid, Size block, void** arguments, size_t shared_bytes, void* stream);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int __cudaLaunchKernel(void* kernel, Size grid, Size block, void** arguments, size_t shared_bytes, void* stream) {
  Launch* launch = (Launch*)dlsym(RTLD_NEXT, "__cudaLaunchKernel");
  int (*synchronize)(void) = (int (*)(void))dlsym(RTLD_NEXT, "cudaDeviceSynchronize");
  const char* seconds = getenv("REPEAT_SECONDS");
  int failed = launch(kernel, grid, block, arguments, shared_bytes, stream) || synchronize();
  const double start = now(), end = seconds ? start + atof(seconds) : 0;
  long launches = 0;
  for (; !failed && (launches == 0 || now() < end); launches++)
    failed = launch(kernel, grid, block, arguments, shared_bytes, stream);
  if (failed || synchronize()) exit(1);
  if (seconds) printf("%s %.6f %.6f %ld\n", program_invocation_short_name, start, now(), launches);
  exit(0);
}
