// Reads its input as a GPU file, in TOML or GPGPU-Sim's form, or after a first "=" as a --set.

#include <cstdio>

#include "engine/config/load.h"
#include "engine/config/occupancy.h"
#include "tests/fuzz/scratch_file.h"

namespace {

void expect_to_load(const std::string& printed) try {
  warpsight::config::load({warpsight::testing::file_holding(printed)});
} catch (const warpsight::InputError& error) {
  std::fprintf(stderr, "%s\n", error.what());
  std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight;
  const std::string text(data, data + size);
  // These would have it open files of the machine that it runs on.
  if (text.find("-config") != std::string::npos || text.find('/') != std::string::npos) return 0;
  try {
    config::ImportReport ignored;
    const config::GpuConfig gpu = text.starts_with('=') ? config::load({}, {text.substr(1)}, &ignored)
                                                        : config::load({testing::file_holding(text)}, {}, &ignored);
    config::occupancy(gpu, {256, 32, 1024});
    ignored.notice();
    // What `gpus FILE` prints must load again. That is slow, so only some inputs try it.
    if (size % 8 == 0) expect_to_load(ignored.comment() + config::to_toml(gpu));
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
