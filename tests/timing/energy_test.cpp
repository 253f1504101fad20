#include <gtest/gtest.h>

#include "engine/config/load.h"
#include "tests/helpers/errors.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

constexpr std::uint64_t picojoule = 100, nanojoule = 1000 * picojoule;  // In the log's units.

/// A GPU at 1 GHz, so that a watt is a nanojoule in each cycle, on which only `settings` cost anything.
std::vector<std::string> priced(const std::vector<std::string>& settings) {
  std::vector<std::string> all{"clock.core_mhz=1000", "energy.core_mhz=1000",   "energy.base_watts=0",
                               "energy.sm_watts=0",   "energy.channel_watts=0", "sm.count=2"};
  for (const auto& cost : config::load().energy.picojoules) all.push_back("energy.picojoules." + cost.first + "=0");
  all.insert(all.end(), settings.begin(), settings.end());
  return all;
}

Script one_product_and_one_load() {
  Script script{.warps = 3};
  script.compute("FFMA", {1}, {2, 3}).last().operands = {2, 3};
  script.lines.back().lanes = 0xff;
  script.load(4, own(data)).use(4);
  return script;
}

TEST(Energy, EachEventIsPaidByItsComponentAndItsInstruction) {
  Rig rig(priced({"energy.picojoules.sm.warp_instructions=10", "energy.picojoules.sm.unit_lanes.fp32=2.5",
                  "energy.picojoules.sm.register_lanes.read=0.25", "energy.picojoules.sm.register_writes=7",
                  "energy.picojoules.l2.read_sectors=100"}));
  rig.run(one_product_and_one_load());
  const std::uint64_t warps = 3, lanes = 8;
  EXPECT_EQ(rig.total("energy.joules:issue"), warps * 4 * 10 * picojoule);
  EXPECT_EQ(rig.total("energy.joules:units"), warps * lanes * 250);
  EXPECT_EQ(rig.total("energy.joules:registers"), warps * (lanes * 2 * 25 + 2 * 7 * picojoule));
  EXPECT_EQ(rig.by_instruction[0]["energy.joules"], warps * ((10 + 20 + 4 + 7) * picojoule));
  EXPECT_EQ(rig.by_instruction[1]["energy.joules"], warps * ((10 + 7 + 4 * 100) * picojoule));
  EXPECT_EQ(rig.by_kernel[0]["energy.joules"], rig.total("energy.joules"));
}

TEST(Energy, ACategorysCostGoesBeforeItsCounters) {
  Rig rig(priced({"energy.picojoules.sm.unit_instructions=1", "energy.picojoules.sm.unit_instructions.lsu=50"}));
  rig.run(one_product_and_one_load());
  EXPECT_EQ(rig.total("energy.joules:units"), 3 * ((3 + 50) * picojoule));
}

TEST(Energy, StaticPowerIsPaidOnlyWhileWorkIsUnderWay) {
  Rig rig(priced({"energy.base_watts=3", "energy.sm_watts=2", "dram.channels=4", "energy.channel_watts=0.25"}));
  rig.gpu.run(Moment{1000});
  rig.run(one_product_and_one_load());
  rig.gpu.run(Moment{rig.gpu.now() + 5000});
  rig.gpu.flush_sample();
  EXPECT_EQ(rig.by_kernel[0]["energy.joules:static"], (rig.end_cycles[0] - 1000) * (3 + 2 * 2 + 1) * nanojoule);
  EXPECT_EQ(rig.total("energy.joules"), rig.by_kernel[0]["energy.joules:static"]);
}

TEST(Energy, LaunchesThatOverlapShareStaticPower) {
  Rig rig(priced({"energy.base_watts=2"}));
  Script brief, lasting{.stream = 1};
  rig.launch(brief.compute("FFMA"));
  rig.launch(lasting.load(1, own(data)).use(1));
  rig.finish();
  const Cycle together = rig.end_cycles[0], alone = rig.end_cycles[1] - together;
  EXPECT_EQ(rig.by_kernel[0]["energy.joules"], together * nanojoule);
  EXPECT_EQ(rig.by_kernel[1]["energy.joules"], (together + 2 * alone) * nanojoule);
}

TEST(Energy, ACopyPaysStaticPowerButNoKernelDoesForIt) {
  Rig rig(priced({"energy.base_watts=2"}));
  rig.gpu.copy({.destination = DeviceAddress{data}, .bytes = ByteCount{64_KiB}});
  while (rig.gpu.run(end_of_time).copies.empty()) {
  }
  const Cycle copied = rig.gpu.now();
  rig.run(one_product_and_one_load());
  EXPECT_EQ(rig.by_kernel[log::none]["energy.joules"], copied * 2 * nanojoule);
  EXPECT_EQ(rig.by_kernel[0]["energy.joules"], (rig.end_cycles[0] - copied) * 2 * nanojoule);
}

TEST(Energy, CostsFollowTheSquareOfTheirOwnVoltage) {
  const auto energy_with = [](std::vector<std::string> settings) {
    settings.insert(settings.begin(),
                    {"energy.picojoules.sm.warp_instructions=16", "energy.picojoules.l2.read_sectors=16",
                     "energy.sm_watts=8", "energy.voltage_slope=0.5", "energy.least_voltage=0.1"});
    Rig rig(priced(settings));
    rig.run(one_product_and_one_load());
    // For an instruction, a sector and an SM's cycle.
    return std::array{rig.total("energy.joules:issue") / 12 / picojoule, rig.total("energy.joules:l2") / 12 / picojoule,
                      rig.total("energy.joules:static") / rig.end_cycles[0] / 2 / picojoule};
  };
  using Costs = std::array<std::uint64_t, 3>;
  EXPECT_EQ(energy_with({}), (Costs{16, 16, 8000}));
  // Three quarters of the voltage. A cycle is twice as long, and the clock switches half as often.
  EXPECT_EQ(energy_with({"clock.core_mhz=500"}), (Costs{9, 16, 4500}));
  EXPECT_EQ(energy_with({"clock.core_mhz=500", "energy.core_voltage=1"}), (Costs{16, 16, 8000}));
  EXPECT_EQ(energy_with({"clock.core_mhz=500", "energy.least_voltage=1"}), (Costs{16, 16, 8000}));
  EXPECT_EQ(energy_with({"energy.l2_voltage=0.5"}), (Costs{16, 4, 8000}));
}

TEST(Energy, ACostForNoCounterIsRefusedWhereItIsGiven) {
  EXPECT_EQ(input_error_of([] { Rig({"energy.picojoules.l2.read_sector=1"}); }),
            "--set energy.picojoules.l2.read_sector=1: energy.picojoules names no counter with \"l2.read_sector\"; did "
            "you mean \"l2.read_sectors\"?");
}

}  // namespace
}  // namespace warpsight::testing
