// The timing model alone, on scripted kernels that each lean on one component.

#include <benchmark/benchmark.h>

#include "engine/base/bits.h"
#include "engine/timing/sm/coalescer.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

void run_script(benchmark::State& state, const Script& script) {
  Rig rig({}, {.cold_caches = true}, 1 << 20);
  rig.gpu.set_detail({}, {});
  for ([[maybe_unused]] auto round : state) rig.run(script);
  state.SetItemsProcessed(static_cast<std::int64_t>(rig.gpu.warp_instructions()));
}

void issue(benchmark::State& state) {
  Script script{.blocks = 1056, .warps = 8};
  for (isa::Register index = 0; index < 200; ++index)
    script.compute(index % 3 == 0 ? "IADD3" : "FFMA", {index}, {static_cast<isa::Register>(index / 2)});
  run_script(state, script);
}

void stream_from_dram(benchmark::State& state) {
  run_script(state, Script{.blocks = 8192, .warps = 32}.load(1, own(data)).use(1));
}

void gather_from_l2(benchmark::State& state) {
  const Addresses scattered = [](const Thread& thread) {
    return data + 128 * Address{scatter(thread.block << 10 | thread.warp << 5 | thread.lane, 1 << 15)};
  };
  run_script(state, Script{.blocks = 1056, .warps = 8}.load(1, scattered).use(1));
}

isa::Access access_with(std::int64_t stride) {
  isa::Access access{isa::Space::Global, all_lanes, 4};
  for (unsigned lane = 0; lane < warp_size; ++lane) access.addresses[lane] = lane * static_cast<Address>(stride);
  return access;
}

void coalesce(benchmark::State& state) {
  timing::Coalescer coalescer;
  const isa::Access access = access_with(state.range());
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(coalescer.plain(access));
}

void banks(benchmark::State& state) {
  const isa::Access access = access_with(state.range());
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(timing::bank_use(access, 32, true));
}

BENCHMARK(issue);
BENCHMARK(stream_from_dram);
BENCHMARK(gather_from_l2);
BENCHMARK(coalesce)->Arg(4)->Arg(132);
BENCHMARK(banks)->Arg(4)->Arg(128);

}  // namespace
}  // namespace warpsight::testing
