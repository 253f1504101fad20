#include <gtest/gtest.h>

#include "logformat/analysis/findings.h"
#include "logformat/tables.h"
#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

class HostMemory : public CudaTest {
 protected:
  using Each = std::vector<double>;
  static constexpr double all = 256 << 10, unit = 64 << 10;

  void play(const std::string& scenario, Words options = {}) {
    options.insert(options.end(), {cuda_program("host_memory"), scenario});
    const Outcome outcome = run(options);
    ASSERT_EQ(outcome.status, 0) << outcome;
    if (scenario.starts_with("copy_")) return;
    EXPECT_EQ(outcome.out, scenario.ends_with("writes") ? "7\n" : "0\n");
  }

  /// By launch.
  Each counted(const std::string& metric = "memory.migrated_in_bytes") const {
    log::Reader reader{log_path()};
    Each each;
    for (const log::KernelRow& row : log::kernel_table(reader)) each.push_back(reader.layout().sum(row.counts, metric));
    return each;
  }

  log::Finding first_finding() const {
    log::Reader reader{log_path()};
    return log::find_findings(reader).at(0);
  }
};

TEST_F(HostMemory, ManagedPagesComeOnceAndAgainWhereTheHostHasUsedThem) {
  play("left_alone");
  EXPECT_EQ(counted(), (Each{all, 0}));
  for (const char* scenario : {"host_reads", "host_writes", "system_writes", "mostly_writes"}) {
    play(scenario);
    EXPECT_EQ(counted(), (Each{all, unit})) << scenario;
  }
  play("mostly_reads");
  EXPECT_EQ(counted(), (Each{all, 0}));
}

TEST_F(HostMemory, UntouchedPagesFaultButDoNotCrossTheLink) {
  play("untouched");
  EXPECT_GT(total("memory.page_faults"), 0);
  EXPECT_EQ(total("memory.migrated_in_bytes"), 0);
}

TEST_F(HostMemory, APrefetchTakesItsTurnInTheStreamAndSparesTheFaults) {
  play("prefetched");
  EXPECT_EQ(total("memory.page_faults"), 0);
  EXPECT_EQ(total("memory.migrated_in_bytes"), all);
  const log::Catalog log = catalog();
  EXPECT_EQ(log.copies.at(0).direction, log::CopyInfo::Direction::PrefetchToDevice);
  EXPECT_EQ(log.copies.at(0).end_cycle, log.kernels.at(0).start_cycle);
}

TEST_F(HostMemory, ThatStaysOnTheHostIsReadOverTheLinkEachTime) {
  for (const char* scenario : {"mapped", "accessed_by"}) {
    play(scenario);
    EXPECT_EQ(counted("link.read_bytes"), (Each{all, all})) << scenario;
    EXPECT_EQ(first_finding().rule, "host_memory");
  }
}

TEST_F(HostMemory, AnUntimedLaunchBringsItsPagesToo) {
  for (const Words& options : {Words{"--kernels", "1"}, Words{"--kernels", "1", "--cold-caches"}}) {
    play("host_writes", options);
    EXPECT_EQ(total("memory.migrated_in_bytes"), unit);
  }
}

TEST_F(HostMemory, ACaptureKnowsWhereThePagesWere) {
  const std::string capture = folder / "capture";
  play("host_writes", {"--capture", "0,1=" + capture});
  ASSERT_EQ(run({capture}).status, 0);
  EXPECT_EQ(counted(), (Each{all, unit}));
}

TEST_F(HostMemory, TheFindingsShareIsWhatItsCureSaves) {
  const auto kernel_cycles = [&] {
    const log::Catalog log = catalog();
    return static_cast<double>(log.kernels.at(0).cycles() + log.kernels.at(1).cycles());
  };
  play("left_alone");
  const log::Finding finding = first_finding();
  const double before = kernel_cycles();
  EXPECT_EQ(finding.rule, "page_faults");
  play("left_alone", {"--ideal", finding.cure.ideals.at(0).text()});
  EXPECT_EQ(total("memory.page_faults"), 0);
  EXPECT_NEAR(finding.share, 1 - kernel_cycles() / before, 0.1);
}

TEST_F(HostMemory, ACopyIsSlowerFromPageableMemoryAndSlowerStillIfThatIsUntouched) {
  const auto cycles_of = [&](const char* scenario) {
    play(scenario);
    const log::CopyInfo copy = catalog().copies.at(0);
    return copy.end_cycle - copy.start_cycle;
  };
  const std::uint64_t pageable = cycles_of("copy_pageable");
  EXPECT_GT(pageable, 3 * cycles_of("copy_pinned"));
  EXPECT_GT(cycles_of("copy_untouched"), 3 * pageable / 2);
}

}  // namespace
}  // namespace warpsight::testing
