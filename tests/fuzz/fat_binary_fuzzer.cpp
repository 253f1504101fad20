// Seed it with the output of `nvcc -fatbin` under each `--compress-mode`, and of `nvcc -cubin`.

#include "engine/cuda/image/image.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    warpsight::cuda::read_image({data, size}, 90, "input");
  } catch (const warpsight::InputError&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
