// Reads its input as a GPU file, in TOML or GPGPU-Sim's form, or after a first "=" as a --set.

#include "engine/config/load.h"
#include "engine/config/occupancy.h"
#include "tests/fuzz/scratch_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight;
  const std::string text(data, data + size);
  // These would have it open files of the machine that it runs on.
  if (text.find("-config") != std::string::npos || text.find('/') != std::string::npos) return 0;
  try {
    std::string notice;
    const config::GpuConfig gpu = text.starts_with('=')
                                      ? config::load({}, {text.substr(1)}, &notice)
                                      : config::load({testing::file_holding(data, size)}, {}, &notice);
    config::occupancy(gpu, {256, 32, 1024});
    config::to_toml(gpu);
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
