// Reads its input as a list and as a kernel file. A kernel that is accepted must replay to its end.

#include "engine/config/load.h"
#include "engine/trace/command_list.h"
#include "engine/trace/replay.h"
#include "tests/fuzz/scratch_file.h"

namespace warpsight::testing {
namespace {

void replay_block(trace::Replay& replay, std::uint64_t index) {
  isa::Block& block = replay.start_block(index, 0);
  const std::size_t instructions = replay.program().instructions.size();
  isa::WarpMask running = 0, waiting = 0;
  for (unsigned warp = 0; warp < replay.shape().warps_per_block(); ++warp) {
    if (block.position(warp).instruction < instructions) running |= 1U << warp;
  }
  while (running != 0) {
    const auto warp = static_cast<unsigned>(__builtin_ctz(running));
    isa::Step step;
    block.issue(warp, 0, step);
    if (step.outcome == isa::Outcome::Continues && step.next.instruction >= instructions) std::abort();
    if (step.outcome != isa::Outcome::Continues) running &= ~(1U << warp);
    if (step.outcome == isa::Outcome::Waits) waiting |= 1U << warp;
    if ((step.woken & ~waiting) != 0) std::abort();
    running |= step.woken;
    waiting &= ~step.woken;
  }
  if (waiting != 0) std::abort();
  replay.end_block(block);
}

}  // namespace
}  // namespace warpsight::testing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpsight;
  static const config::GpuConfig gpu = config::load({}, {"sm.count=1"});
  const std::string path = testing::file_holding({reinterpret_cast<const char*>(data), size});
  try {
    if (size > 0 && (data[0] == 'M' || data[0] == 'k')) {
      for (trace::CommandList list{path}; list.next();) continue;
      return 0;
    }
    trace::TracedCode code{"kernel", 0};
    trace::Replay replay{path, gpu};
    replay.load(code);
    for (std::uint64_t block = 0; block < replay.shape().grid.volume(); ++block) testing::replay_block(replay, block);
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
