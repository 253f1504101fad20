#include <gtest/gtest.h>

#include "engine/config/load.h"
#include "tests/helpers/files.h"

namespace warpsight::testing {
namespace {

using config::load;

constexpr const char* round_card = R"(
[clock]
core_mhz = 2000
l2_mhz = 1000
[l1]
latency = 30
[xbar]
latency = 100
cluster_read_bytes = 600
[l2]
latency = 40
[dram]
latency = 300
)";

class Clocks : public ::testing::Test {
 protected:
  config::GpuConfig with(const std::vector<std::string>& overrides, std::string_view second_file = "") {
    std::vector<std::string> sources{folder_.write("card.toml", round_card)};
    if (!second_file.empty()) sources.push_back(folder_.write("more.toml", second_file));
    return load(sources, overrides);
  }

  /// Of L1, the crossbar, L2 and DRAM.
  using Latencies = std::array<Cycles, 4>;
  static Latencies latencies_of(const config::GpuConfig& gpu) {
    return {gpu.l1.latency, gpu.xbar.latency, gpu.l2.latency, gpu.dram.latency};
  }

  ScratchFolder folder_;
};

TEST_F(Clocks, WhatLiesOutsideTheSmsKeepsItsTimeWhenTheirClockFalls) {
  const config::GpuConfig slow = with({"clock.core_mhz=1000"});
  EXPECT_EQ(latencies_of(slow), (Latencies{30, 75, 20, 150}));
  EXPECT_EQ(slow.xbar.cluster_read_bytes, 1200);
  EXPECT_EQ(latencies_of(with({}, "clock.core_mhz = 1000")), latencies_of(slow));
}

TEST_F(Clocks, L2AndHalfOfTheCrossbarFollowTheClockOfL2) {
  const config::GpuConfig slow = with({"clock.l2_mhz=500"});
  EXPECT_EQ(latencies_of(slow), (Latencies{30, 150, 80, 300}));
  EXPECT_EQ(slow.xbar.cluster_read_bytes, 300);
}

TEST_F(Clocks, AFileThatDescribesACardIsInItsOwnCyclesThroughout) {
  EXPECT_EQ(with({}).l2.partition_latency, load().l2.partition_latency);
  EXPECT_EQ(latencies_of(with({}, "clock.core_mhz = 1000\ndram.latency = 7")), (Latencies{30, 100, 40, 7}));
  EXPECT_EQ(latencies_of(with({}, "clock.core_mhz = 1000\ndevice.name = 'mine'")), (Latencies{30, 100, 40, 300}));
}

TEST_F(Clocks, ALatencyOnTheCommandLineIsInTheCyclesOfTheRunInAnyOrder) {
  EXPECT_EQ(latencies_of(with({"dram.latency=7", "clock.core_mhz=1000"})), (Latencies{30, 75, 20, 7}));
  EXPECT_EQ(latencies_of(with({"clock.core_mhz=1000", "dram.latency=7"})), (Latencies{30, 75, 20, 7}));
}

TEST_F(Clocks, StatingTheClockSaysWhatAllCyclesMean) {
  EXPECT_EQ(latencies_of(with({"clock.core_mhz=1000", "clock.stated_core_mhz=1000"})), (Latencies{30, 100, 40, 300}));
  EXPECT_EQ(with({"clock.core_mhz=1000", "clock.stated_core_mhz=2000", "dram.latency=500"}).dram.latency, 250);
}

TEST_F(Clocks, AWrittenFileLoadsAsItWasAndItsClockCanBeEdited) {
  std::string text = config::to_toml(with({"clock.core_mhz=1000"}));
  EXPECT_EQ(latencies_of(with({}, text)), (Latencies{30, 75, 20, 150}));
  const std::string old_clock = "\ncore_mhz = 1000.0";
  text.replace(text.find(old_clock), old_clock.size(), "\ncore_mhz = 500");
  EXPECT_EQ(with({}, text).dram.latency, 75);
}

TEST_F(Clocks, NoLatencyLeavesItsRange) { EXPECT_EQ(with({"clock.core_mhz=1"}).dram.latency, 1); }

}  // namespace
}  // namespace warpsight::testing
