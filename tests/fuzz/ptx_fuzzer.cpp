// Any text either lowers, or is refused with an InputError.

#include <cstddef>
#include <cstdint>
#include <string>

#include "engine/lower/lower.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight;
  try {
    const ptx::Module module = ptx::link({ptx::parse({data, data + size}, "fuzz.ptx")});
    const lower::Options options{.optimize = size % 8 != 0, .architecture = size % 3 == 0 ? 80U : 90U};
    for (const std::string& name : module.kernel_names()) lower::listing(lower::lower_kernel(module, name, options));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
