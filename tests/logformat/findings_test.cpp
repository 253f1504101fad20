#include "logformat/analysis/findings.h"

#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t kernel_cycles = 20'000;

/// One kernel. Each test adds what makes it sick, or stays just on the healthy side.
class Findings : public ::testing::Test {
 protected:
  /// `issued` and `dram` are shares of the peak. Warps spend `waiting` percent of their time on line 3, in `state`.
  void start(double issued, double dram, const std::string& state = "long_scoreboard", std::uint64_t waiting = 30,
             const KernelInfo& kernel = {}, std::uint64_t lanes = 32) {
    rig.launch("k(int*)", kernel);
    const auto instructions = static_cast<std::uint64_t>(issued * 16 * kernel_cycles);
    rig.count("sm.warp_instructions", instructions, {0, 0});
    rig.count("sm.thread_instructions", instructions * lanes, {0, 0});
    rig.count("sm.warp_states:selected", (100 - waiting) * 1000, {0, 0});
    rig.count("sm.warp_states:" + state, waiting * 1000, {0, 2});
    for (std::uint32_t channel = 0; channel < 4; ++channel)
      rig.count("dram.read_bytes", static_cast<std::uint64_t>(dram * 25 * kernel_cycles), {channel, none, 0});
  }

  void access(const char* metric, std::uint32_t instruction, std::uint64_t sectors_each, std::uint64_t ideal = 4) {
    rig.count("sm.warp_instructions", 1000, {0, instruction});
    rig.count("sm.thread_instructions", 32'000, {0, instruction});
    rig.count("l1.load_requests", 1000, {0, instruction});
    rig.count(metric, 1000 * sectors_each, {0, instruction});
    rig.count("l1.ideal_sectors", 1000 * ideal, {0, instruction});
  }

  /// Such as "uncoalesced:2 tail:0", by rule and line.
  std::string verdict() {
    rig.end_sample(kernel_cycles);
    rig.end_kernel();
    found = find_findings(rig.finish());
    std::string text;
    for (const Finding& finding : found)
      text += (text.empty() ? "" : " ") + finding.rule + ':' + std::to_string(finding.line);
    return text;
  }

  LogRig rig;
  std::vector<Finding> found;
};

TEST_F(Findings, HealthyCodeWithMisalignedRowsAndAnUnevenEndGetsNone) {
  start(0.7, 0.5);
  access("l1.load_sectors", 1, 5);
  rig.count("shared.accesses", 50'000, {0, 3});
  rig.count("shared.bank_conflicts", 500, {0, 3});
  for (std::uint32_t unit = 0; unit < 4; ++unit) {
    rig.block(unit, 0, kernel_cycles - 900 * unit);
    rig.count("l2.read_sectors", 9000 + 2000 * unit, {unit});
  }
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, ReadingAByteOfEachWordIsNotScattered) {
  start(0.5, 0.3, "long_scoreboard", 90);
  access("l1.load_sectors", 1, 4, 1);
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, ScatteredLoadsBlameTheLoadAndNotTheLineThatWaits) {
  start(0.05, 0.3, "long_scoreboard", 90);
  access("l1.load_sectors", 1, 32);
  access("l1.load_sectors", 3, 4);
  ASSERT_EQ(verdict(), "uncoalesced:2");
  EXPECT_EQ(found[0].title, "Scattered loads at k.cu:2");
  EXPECT_TRUE(contains(found[0].text, "32.0 sectors per request, where 4.0 would do"));
  EXPECT_NEAR(found[0].share, 0.9 * 32 / 36 * 7 / 8, 1e-9);
}

TEST_F(Findings, ScatteredStoresAreBlamedThoughNoWarpWaitsForThem) {
  start(0.05, 0.3, "lg_throttle", 90);
  access("l1.store_sectors", 4, 32);
  ASSERT_EQ(verdict(), "uncoalesced:5");
  EXPECT_TRUE(contains(found[0].title, "Scattered stores"));
}

TEST_F(Findings, BankConflictsCostTheCyclesThatTheyHoldSharedMemory) {
  start(0.5, 0.1, "short_scoreboard", 70);
  rig.count("shared.accesses", 1000, {0, 1});
  rig.count("shared.bank_conflicts", 31'000, {0, 1});
  ASSERT_EQ(verdict(), "bank_conflicts:2");
  EXPECT_EQ(found[0].cycles, 31'000 / 4);
}

TEST_F(Findings, MostlyEmptyWarpsAreDivergent) {
  start(0.7, 0.1, "barrier", 10, {}, 8);
  EXPECT_EQ(verdict(), "divergence:1");
}

TEST_F(Findings, ASmallBlockIsNotDivergence) {
  start(0.7, 0.1, "barrier", 10, {.block = {8, 1, 1}}, 8);
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, LowOccupancyNamesItsLimit) {
  start(0.1, 0.1, "short_scoreboard", 80, {.registers = 200, .blocks_per_sm = 1, .occupancy_limit = "registers"});
  ASSERT_EQ(verdict(), "low_occupancy:0");
  EXPECT_TRUE(contains(found[0].text, "8 of an SM's 64"));
  EXPECT_TRUE(contains(found[0].advice, "200 registers"));
}

TEST_F(Findings, FewWarpsThatKeepTheChipBusyAreHealthy) {
  start(0.8, 0.1, "short_scoreboard", 55, {.blocks_per_sm = 1});
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, OneLateBlockIsATail) {
  start(0.5, 0.1);
  for (std::uint32_t sm = 0; sm < 4; ++sm) rig.block(sm, 0, sm == 2 ? kernel_cycles : 8000);
  ASSERT_EQ(verdict(), "tail:0");
  EXPECT_EQ(found[0].range, (Range{8000, kernel_cycles}));
  EXPECT_EQ(found[0].cycles, 12'000 * 3 / 4);
}

TEST_F(Findings, AtomicsOnOneSliceAreAHotPartition) {
  start(0.05, 0.05, "long_scoreboard", 90);
  rig.count("l2.atomic_sectors", 15'000, {2});
  ASSERT_EQ(verdict(), "hot_partition:0");
  EXPECT_TRUE(contains(found[0].title, "L2 slice 2"));
  EXPECT_EQ(found[0].metric, "l2.atomic_sectors");
}

TEST_F(Findings, ManyShortLaunchesShareOneFinding) {
  for (int launch = 0; launch < 10; ++launch) {
    rig.launch("step", {}, 4000);
    rig.end_sample(5000);
    rig.end_kernel();
  }
  start(0.7, 0.1);
  ASSERT_EQ(verdict(), "launch_overhead:0");
  EXPECT_EQ(found[0].cycles, 40'000);
}

TEST_F(Findings, ManyShortKernelsThatEachRunOnceShareOneToo) {
  for (int launch = 0; launch < 10; ++launch) {
    rig.launch("layer" + std::to_string(launch), {}, 4000);
    rig.end_sample(5000);
    rig.end_kernel();
  }
  found = find_findings(rig.finish());
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].title, "Launch overhead in many short kernels");
  EXPECT_EQ(found[0].cycles, 40'000);
}

TEST_F(Findings, SaturatedDramIsNamedWithItsBuffer) {
  start(0.1, 0.9, "long_scoreboard", 90);
  ASSERT_EQ(verdict(), "dram_bound:0");
  EXPECT_TRUE(contains(found[0].text, "90 GB/s, 90% of the peak, 100% of it for x"));
}

TEST_F(Findings, ACauseRanksAboveTheLimitThatItLeadsTo) {
  start(0.1, 0.95, "long_scoreboard", 90);
  access("l1.load_sectors", 1, 32);
  EXPECT_EQ(verdict(), "uncoalesced:2 dram_bound:0");
}

TEST_F(Findings, WaitingIsHealthyWhileOtherWarpsKeepIssuing) {
  start(0.3, 0.2, "long_scoreboard", 80);
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, WaitingWithIdleDramBlamesTheLoadThatIsWaitedFor) {
  start(0.05, 0.05, "long_scoreboard", 90);
  rig.count("sm.stalls_caused", 85'000, {0, 5});
  rig.count("sm.stalls_caused", 5000, {0, 1});
  EXPECT_EQ(verdict(), "latency_bound:6");
}

}  // namespace
}  // namespace warpsight::log
