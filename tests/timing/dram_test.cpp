#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/api/dram_policies.h"
#include "tests/timing/one_channel.h"

namespace warpsight::testing {
namespace {

TEST(Dram, ARowConflictCostsAPrechargeAndAnActivation) {
  Rig rig(one_channel({"dram.activate_ns=15", "dram.precharge_ns=12"}));
  rig.run(reads_in_turn({0, 1, next_row_of_bank / 128}));
  EXPECT_EQ(rig.gap(0, 1), rig.gap(2, 3) + 15);
  EXPECT_EQ(rig.gap(4, 5), rig.gap(2, 3) + 12 + 15);
  EXPECT_EQ(rig.total("dram.activates"), 2);
  EXPECT_EQ(rig.total("dram.row_hits"), 1);
  EXPECT_EQ(rig.total("dram.bank_accesses:0"), 3);
}

TEST(Dram, WritesWaitForABatchWhileReadsGoOn) {
  const auto turnarounds = [](const std::string& wait) {
    Rig rig(one_channel({"l2.size=1KiB", "l2.ways=8", "l2.dirty_ways=1", "dram.write_wait_ns=" + wait}));
    Script script;
    for (Address line = 0; line < 4; ++line) {
      script.load(1, strided(data + 4096 + 128 * line)).use(1).store(strided(data + 128 * line));
      script.special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = 300;
    }
    rig.run(script.load(1, strided(data + 8192)).use(1));
    rig.gpu.run(end_of_time);
    rig.gpu.flush_sample();
    EXPECT_EQ(rig.total("dram.writes"), 3);
    return rig.total("dram.turnarounds");
  };
  EXPECT_EQ(turnarounds("0"), 6);
  EXPECT_EQ(turnarounds("5000"), 1);
}

TEST(Dram, OneGroupIsSlowerThanTheBusButTwoFillIt) {
  const auto time_for_two_lines = [](const std::string& groups) {
    Rig rig(one_channel({"clock.dram_mhz=100", "dram.groups_to_fill_bus=2", "dram.bank_groups=" + groups}));
    Script script;
    for (isa::Register line = 0; line < 4; ++line) script.load(line, strided(data + Bytes{line} * 1024));
    rig.run(script.use(3));
    return rig.detail.requests[3].reply_cycle - rig.detail.requests[1].reply_cycle;
  };
  // A line takes the bus four clocks of ten cycles.
  EXPECT_EQ(time_for_two_lines("2"), 80);
  EXPECT_EQ(time_for_two_lines("1"), 160);
}

TEST(Dram, AnIdleRowIsClosedInTheBackground) {
  Rig rig(one_channel({"dram.row_idle_ns=50"}));
  rig.run(reads_in_turn({0, 1, next_row_of_bank / 128}));
  EXPECT_EQ(rig.gap(2, 3), rig.gap(0, 1));
  EXPECT_EQ(rig.gap(4, 5), rig.gap(0, 1));
}

TEST(Dram, FirstReadyGathersTheHitsOfARow) {
  const Addresses two_rows = [](const Thread& thread) {
    return data + thread.lane % 2 * next_row_of_bank + thread.lane / 2 % 8 * 128;
  };
  for (const auto& [scheduler, activates] : {std::pair{"frfcfs", 2}, {"fcfs", 16}}) {
    Rig rig(one_channel({std::string("dram.scheduler=") + scheduler}));
    rig.run(Script{}.load(1, two_rows));
    EXPECT_EQ(rig.total("dram.activates"), activates) << scheduler;
  }
}

TEST(Dram, RefreshClosesRows) {
  Rig rig(one_channel({"dram.refresh_ns=50", "dram.refresh_interval_ns=200"}));
  rig.run(reads_in_turn({0, 1, 2}));
  EXPECT_EQ(rig.total("dram.row_hits"), 0);
}

TEST(Dram, ChannelsRefreshDifferentBanksAtOneMoment) {
  Rig rig;
  rig.run(Script{}.load(1, strided(data)).use(1));
  std::map<std::uint32_t, std::uint32_t> first_banks;
  for (const log::DramCommand& command : rig.detail.commands) {
    if (command.kind == log::DramCommand::Kind::Refresh) first_banks.try_emplace(command.channel, command.bank);
  }
  ASSERT_EQ(first_banks.size(), 40);
  std::set<std::uint32_t> banks;
  for (const auto& [channel, bank] : first_banks) banks.insert(bank);
  // By chance, 40 draws from 64 give about 30 different ones.
  EXPECT_GT(banks.size(), 20);
}

TEST(Dram, RefreshingAllBanksAtOnceStopsTheBus) {
  const auto cycles = [](const std::string& together) {
    Rig rig(one_channel({"clock.dram_mhz=500", "dram.banks=16", "dram.refresh_ns=200", "dram.refresh_interval_ns=1000",
                         "dram.refresh_banks=" + together}));
    Script script{.warps = 32};
    for (isa::Register into = 0; into < 16; ++into) script.load(into, own(data + Bytes{into} * 16384, 512, 16), 16);
    return rig.run(script).active_cycles;
  };
  const Cycle on_bus = 256_KiB / 16;
  EXPECT_GT(cycles("16"), on_bus * 1000 / 800);
  EXPECT_LT(cycles("1"), on_bus * 1000 / 800);
}

TEST(Dram, AStreamRunsAtTheBusesRate) {
  Rig rig(one_channel({"clock.dram_mhz=500", "dram.bytes_per_clock=32", "dram.banks=16"}));
  Script script{.warps = 32};
  for (isa::Register into = 0; into < 16; ++into) script.load(into, own(data + Bytes{into} * 16384, 512, 16), 16);
  const Cycle cycles = rig.run(script).active_cycles;
  const Cycle on_bus = 256_KiB / 16;
  EXPECT_GT(cycles, on_bus);
  EXPECT_LT(cycles, on_bus + 1500);
}

TEST(Mapping, AnyNumberOfChannelsGetsAnEvenLoad) {
  for (const Bytes stride : {128, 4096, 7 * 2 * 128}) {
    Rig rig({"dram.channels=7", "sm.count=4", "l2.partitions=1"});
    rig.run(Script{.blocks = 8, .warps = 32}.load(1, own(data, 32 * stride, stride)));
    const auto [least, most] = std::ranges::minmax(rig.by_unit["l2.read_sectors"]);
    // Dealt at random, a slice would get 585 lines, give or take 24.
    EXPECT_GT(least, 585 * 3 / 4) << stride;
    EXPECT_LT(most, 585 * 5 / 4) << stride;
  }
}

TEST(Mapping, AColumnOfAMatrixLoadsTheSlicesMoreEvenlyThanChanceWould) {
  for (const Bytes stride : {2048, 4096, 6144, 8192}) {
    Rig rig({"l2.partitions=1"});
    rig.run(Script{.blocks = 2, .warps = 32}.load(1, own(data, 32 * stride, stride)));
    // Each of 80 slices gets 25.6 lines on average. Dealt at random, the fullest would get about 38.
    EXPECT_LE(std::ranges::max(rig.by_unit["l2.read_sectors"]), 33) << stride;
  }
}

}  // namespace
}  // namespace warpsight::testing
