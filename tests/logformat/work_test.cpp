#include "logformat/analysis/work.h"

#include <cmath>

#include "logformat/analysis/diff.h"
#include "logformat/analysis/kernel_name.h"
#include "logformat/analysis/stretches.h"
#include "logformat/store/first_release.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

void launch_for(LogRig& rig, std::uint64_t cycles, bool timed = true) {
  rig.launch("k", {.grid = {1, 1, 1}, .timed = timed});
  if (timed) {
    rig.count("sm.warp_instructions", 400);
    rig.block(0, 0, 10);
  }
  rig.end_sample(cycles);
  rig.end_kernel();
}

TEST(Stretches, CyclesThatOverlapCountOnce) {
  const Stretches stretches{{{50, 60}, {0, 10}, {5, 20}, {8, 9}}};
  EXPECT_EQ(stretches.cycles_in(), 30);
  EXPECT_EQ(stretches.cycles_in({15, 55}), 10);
  EXPECT_EQ(stretches.cycles_in({20, 50}), 0);
}

TEST(Work, RatesLeaveOutIdleTimeAndUntimedLaunches) {
  LogRig rig;
  rig.end_sample(5000);
  launch_for(rig, 700, false);
  launch_for(rig, 100);
  Reader& reader = rig.finish();
  const Work work = run_totals(reader).work;
  EXPECT_EQ(std::tuple(work.kernel_cycles, work.timed, work.untimed), std::tuple(100, 1, 1));
  EXPECT_EQ(work.ratio(reader.layout(), "sm.ipc"), 1);
  EXPECT_TRUE(std::isnan(kernel_table(reader).at(0).cycles()));
}

TEST(Work, OnlyTheLaunchesThatBothRunsTimedAreCompared) {
  LogRig all, part;
  for (const std::uint64_t cycles : {100, 200, 400}) {
    launch_for(all, cycles);
    launch_for(part, 2 * cycles, cycles == 200);
  }
  const Comparison changes = compare(all.finish(), part.finish());
  EXPECT_FALSE(changes.same_work);
  EXPECT_EQ(std::pair(changes.kernels.at(0).a.cycles, changes.kernels.at(0).b.cycles), std::pair(200.0, 400.0));
}

TEST(FirstRelease, ALaunchThatALimitEndedIsKnownByItsMissingBlocks) {
  for (const std::uint32_t blocks : {1, 2}) {
    LogRig rig;
    launch_for(rig, 100);
    rig.launch("last", {.grid = {blocks, 1, 1}});
    rig.block(0, 100, 150);
    rig.end_sample(100);
    rig.end_kernel();
    rig.writer().finish(200, Status::Limited);
    const Reader reader{rig.path()};
    EXPECT_EQ(reader.catalog().mark_of(reader.catalog().kernels[0]), "");
    EXPECT_EQ(reader.catalog().mark_of(reader.catalog().kernels[1]), blocks == 2 ? "cut short" : "");
  }
}

TEST(FirstRelease, PeaksFollowFromTheConfiguration) {
  for (const int architecture : {80, 90}) {
    RunInfo run = small_run();
    run.configuration = "device.architecture = " + std::to_string(architecture) +
                        "\nsm.units.wide = { interval = 2, opcodes = ['DADD', 'DFMA'] }"
                        "\nsm.units.groups = { interval = 4, opcodes = ['HGMMA'] }";
    add_missing_peaks(run);
    EXPECT_EQ(run.chip.peak_tensor_flops_per_cycle, architecture == 90 ? 4 * 4096 : 4096);
    ASSERT_EQ(run.chip.flop_units.size(), 1);
    EXPECT_EQ(std::pair(run.chip.flop_units[0].name, run.chip.flop_units[0].interval),
              std::pair(std::string{"wide"}, 2U));
  }
}

TEST(Formula, AShareOrARateIsToldFromACountOrATime) {
  const Layout layout{small_schema()};
  for (const char* text : {"sm.ipc", "1 - l1.hit_rate", "l1.load_hits / sm.warp_instructions", "sm.flops / seconds"})
    EXPECT_TRUE(Formula(text, layout, 1e9).is_rate()) << text;
  for (const char* text : {"cycles", "1 / kernel_seconds", "l1.load_sectors - l1.load_hits", "sm.ipc * cycles"})
    EXPECT_FALSE(Formula(text, layout, 1e9).is_rate()) << text;
}

bool fits(const std::string& given, const std::string& full) {
  return KernelName{given}.match(KernelName{full}) != KernelName::Match::None;
}

TEST(KernelName, TheProfilersSpellingsFit) {
  const std::pair<const char*, const char*> cases[] = {
      {"<unnamed>::work()", "_ZN12_GLOBAL__N_14workEv"},
      {"unnamed>::work()", "(anonymous namespace)::work()"},
      {"work", "void a::b::work<float>(float*)"},
      {"b::work(const float *, int)", "a::b::work(float const*, int)"},
      {"void k<(unsigned int)8, (bool)1>(T1 *)", "void k<8u, true>(float*)"},
      {"void k<-1, Pair<int, 2>>(int)", "void k<-1, lib::Pair<int, 2> >(int)"},
      {"void k<main::[lambda(int) (instance 2)]>(T1)", "void k<main::{lambda(int)#2}>(main::{lambda(int)#2})"},
      {"void k<128, flo...", "void k<128, float>(float*)"}};
  for (const auto& [given, full] : cases) EXPECT_TRUE(fits(given, full)) << given;
}

TEST(KernelName, OtherInstancesOverloadsAndNamespacesDoNot) {
  const std::pair<const char*, const char*> cases[] = {
      {"void k<8, 0>(int *)", "void k<8, true>(int*)"},
      {"void k<double>(T1 *)", "void k<float>(float*)"},
      {"void k<1>()", "void k<-1>()"},
      {"k(float *)", "k(int*)"},
      {"a::k", "b::k()"},
      {"void k<main::[lambda(int) (instance 1)]>(T1)", "void k<main::{lambda(int)#2}>(main::{lambda(int)#2})"}};
  for (const auto& [given, full] : cases) EXPECT_FALSE(fits(given, full)) << given;
}

}  // namespace
}  // namespace warpsight::log
