#include "logformat/analysis/findings.h"

#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

constexpr std::uint64_t kernel_cycles = 20'000;

Schema schema_for_findings() {
  Schema schema = small_schema();
  for (const char* name : {"sm.active_cycles", "l1.extra_lookups", "memory.page_faults", "memory.fault_cycles"})
    schema.metrics.push_back({name, "events", "A count", "", domains::sm, 4});
  for (MetricInfo& metric : schema.metrics) metric.by_instruction = true;
  return schema;
}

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
    rig.count("sm.active_cycles", 4 * kernel_cycles);
    rig.count("sm.warp_states:selected", (100 - waiting) * 1000, {0, 0});
    rig.count("sm.warp_states:lg_throttle", waiting * 10'000, {0, 0});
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

  /// One that keeps L2 busy for most of the kernel's time.
  void scattered_load(std::uint32_t instruction) {
    access("l1.load_sectors", instruction, 32);
    rig.count("l1.extra_lookups", 31'000, {0, instruction});
    for (std::uint32_t slice = 0; slice < 4; ++slice) rig.count("l2.read_sectors", 8000, {slice, instruction});
  }

  void from_dram(std::uint32_t instruction, double share) {
    for (std::uint32_t channel = 0; channel < 4; ++channel)
      rig.count("dram.read_bytes", static_cast<std::uint64_t>(share * 25 * kernel_cycles), {channel, instruction, 0});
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

  LogRig rig{"", small_run(), {}, schema_for_findings()};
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
  scattered_load(1);
  access("l1.load_sectors", 3, 4);
  ASSERT_EQ(verdict(), "uncoalesced:2");
  EXPECT_EQ(found[0].title, "Scattered loads at k.cu:2");
  EXPECT_TRUE(contains(found[0].text, "32.0 sectors per request, where 4.0 would do"));
  EXPECT_EQ(found[0].cure.ideals.at(0).text(), "coalesced@/src/k.cu:2");
}

TEST_F(Findings, LinesWithOnePatternShareAFindingAndItsCure) {
  start(0.05, 0.3, "long_scoreboard", 90);
  scattered_load(1);
  scattered_load(4);
  ASSERT_EQ(verdict(), "uncoalesced:2");
  EXPECT_EQ(found[0].title, "Scattered loads at k.cu:2 and 1 more line");
  EXPECT_EQ(found[0].cure.description(), "perfect coalescing at k.cu:2, 5");
}

TEST_F(Findings, ScatteredLoadsThatHitCostNothingBesideBusySchedulers) {
  start(0.9, 0.1);
  access("l1.load_sectors", 1, 32);
  rig.count("l1.load_hits", 32'000, {0, 1});
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, BankConflictsCostWhatNoOtherLimitWouldTake) {
  start(0.25, 0.1, "short_scoreboard", 70);
  // They hold the four SMs' banks for all of the kernel's time, and the schedulers need a quarter of it.
  rig.count("shared.accesses", 2500, {0, 1});
  rig.count("shared.bank_conflicts", 77'500, {0, 1});
  ASSERT_EQ(verdict(), "bank_conflicts:2");
  EXPECT_NEAR(found[0].share, 0.75, 0.1);
}

TEST_F(Findings, ASmallBlockIsNotDivergence) {
  start(0.7, 0.1, "barrier", 10, {.block = {8, 1, 1}}, 8);
  EXPECT_FALSE(contains(verdict(), "divergence"));
}

TEST_F(Findings, LowOccupancyNamesItsLimit) {
  start(0.1, 0.1, "short_scoreboard", 0, {.registers = 200, .blocks_per_sm = 1, .occupancy_limit = "registers"});
  ASSERT_EQ(verdict(), "low_occupancy:0");
  EXPECT_TRUE(contains(found[0].text, "8 of an SM's 64"));
  EXPECT_TRUE(contains(found[0].advice, "200 registers"));
}

TEST_F(Findings, FewWarpsThatKeepTheChipBusyAreHealthy) {
  start(0.95, 0.1, "short_scoreboard", 55, {.blocks_per_sm = 1});
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, OneWarpThatLoopsOverMemoryIsCalledOne) {
  start(0.01, 0, "short_scoreboard", 0, {.grid = {1, 1, 1}, .block = {32, 1, 1}});
  access("l1.load_sectors", 1, 4);
  ASSERT_EQ(verdict(), "low_occupancy:0");
  EXPECT_TRUE(contains(found[0].text, "Its one warp fills 0.4% of the chip's slots"));
}

TEST_F(Findings, OneWarpWithOneItemWouldGainNothingFromMore) {
  start(0.01, 0, "short_scoreboard", 0, {.grid = {1, 1, 1}, .block = {32, 1, 1}});
  EXPECT_EQ(verdict(), "");
}

TEST_F(Findings, ATailCountsInAllLaunchesThoughFewAreRead) {
  for (std::uint64_t launch = 0; launch < 40; ++launch) {
    rig.launch("k");
    // Eight warps go on alone for three quarters of the time.
    rig.count("sm.warp_states:selected", 256 * 5000 + 8 * 15'000, {0, 0});
    for (std::uint32_t sm = 0; sm < 4; ++sm)
      rig.block(sm, launch * kernel_cycles, launch * kernel_cycles + (sm == 2 ? kernel_cycles : 5000));
    rig.end_sample(kernel_cycles);
    rig.end_kernel();
  }
  found = find_findings(rig.finish());
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].rule, "tail");
  EXPECT_EQ(found[0].range, (Range{5000, kernel_cycles}));
  EXPECT_NEAR(found[0].share, 0.75 - 0.75 * 8 / 256, 0.02);
}

TEST_F(Findings, ManyShortLaunchesShareOneFindingThatLeavesOneOfThem) {
  for (int launch = 0; launch < 10; ++launch) {
    rig.launch("step", {}, 4000);
    rig.end_sample(5000);
    rig.end_kernel();
  }
  start(0.7, 0.1);
  ASSERT_EQ(verdict(), "launch_overhead:0");
  EXPECT_EQ(found[0].cycles, 9 * 4000);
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
  EXPECT_EQ(found[0].cycles, 9 * 4000);
}

TEST_F(Findings, CopiesCountOnlyBetweenLaunches) {
  std::uint64_t now = 0;
  for (int step = 0; step < 6; ++step, now += 3000) {
    rig.writer().add_copy({.bytes = 1024, .start_cycle = now, .end_cycle = now + 2000});
    rig.end_sample(2000);
    rig.launch("step");
    rig.end_sample(1000);
    rig.end_kernel();
  }
  found = find_findings(rig.finish());
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].rule, "copies");
  EXPECT_EQ(found[0].cycles, 5 * 2000);
  EXPECT_EQ(found[0].share, 10.0 / 16);
}

TEST_F(Findings, SaturatedDramIsNamedWithItsBufferAndHalfTheBytesSaveHalf) {
  start(0.05, 0, "long_scoreboard", 99);
  access("l1.load_sectors", 1, 4);
  from_dram(1, 0.9);
  ASSERT_EQ(verdict(), "dram_bound:0");
  EXPECT_TRUE(contains(found[0].text, "90 GB/s, 90% of the peak, 100% of it for x"));
  EXPECT_NEAR(found[0].share, 0.5, 0.05);
}

TEST_F(Findings, ALimitThatGoesWithItsCauseIsLeftOut) {
  start(0.05, 0, "long_scoreboard", 99);
  scattered_load(1);
  from_dram(1, 0.9);
  EXPECT_EQ(verdict(), "uncoalesced:2");
}

TEST_F(Findings, PageFaultsAreBlamedForTheDriversTime) {
  start(0.05, 0, "long_scoreboard", 99);
  access("l1.load_sectors", 1, 4);
  rig.count("sm.stalls_caused", 5'000'000, {0, 1});
  rig.count("memory.page_faults", 12, {0, 1});
  rig.count("memory.fault_cycles", kernel_cycles * 3 / 5);
  ASSERT_TRUE(verdict().starts_with("page_faults:2"));
  EXPECT_DOUBLE_EQ(found[0].share, 0.6);
  EXPECT_TRUE(found[0].cure.has(Ideal::Kind::Resident));
}

TEST(Ideals, AreReadAsTheyAreWritten) {
  for (const char* text : {"fused", "more_warps=2.5", "free@a,b.cu:3,4,/c/d.h:9"})
    EXPECT_EQ(parse_ideal(text).text(), text);
  EXPECT_EQ(parse_ideal("free@a,b.cu:3,4").places, (std::vector<Ideal::Place>{{"a,b.cu", 3}, {"a,b.cu", 4}}));
  for (const char* wrong : {"", "free@", "free@3", "free@k.cu:3,", "free@k.cu:x", "free=2", "more_warps=nan"})
    EXPECT_THROW(parse_ideal(wrong), InputError) << wrong;
}

}  // namespace
}  // namespace warpsight::log
