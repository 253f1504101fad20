#include <gtest/gtest.h>
#include <algorithm>
#include <fstream>
#include <sstream>

#include "engine/config/load.h"
#include "engine/config/occupancy.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::testing {
namespace {

using config::load;

std::string error_in_file(std::string_view text) {
  const ScratchFolder folder;
  return input_error_of([&] { load({folder.write("my.toml", text)}); });
}

TEST(Presets, TheH100HasTheRealCardsPeaks) {
  const auto h100 = load({"H100"});
  EXPECT_EQ(h100.name, "h100");
  EXPECT_EQ(h100.sm.count, 132);
  EXPECT_EQ(h100.max_shared_per_block(), 232448);
  EXPECT_NEAR(h100.dram_peak_bytes_per_second(), 5120.0 / 8 * 2 * 2619e6, 1);
}

TEST(Presets, TheH200IsTheH100sChipWithOtherMemory) {
  const auto h200 = load({"h200"});
  EXPECT_TRUE(h200.device.validated);
  EXPECT_EQ(h200.sm.count, 132);
  EXPECT_EQ(h200.l2.size, 60_MiB);
  EXPECT_NEAR(h200.dram_peak_bytes_per_second(), 6016.0 / 8 * 2 * 3201e6, 1);
}

TEST(Presets, TheOthersHaveTheirCardsPeaksAndSayThatTheyAreNotValidated) {
  const std::pair<const char*, double> gb_per_second[] = {
      {"a100", 2039}, {"v100", 898}, {"rtx3070", 448}, {"rtx2060", 336}, {"titanx", 480}};
  for (const auto& [name, peak] : gb_per_second) {
    EXPECT_NEAR(load({name}).dram_peak_bytes_per_second() / 1e9, peak, 0.5) << name;
    EXPECT_FALSE(load({name}).device.validated) << name;
  }
  EXPECT_TRUE(load().device.validated);
  EXPECT_FALSE(load({}, {"sm.count=64"}).device.validated);
}

TEST(Presets, ALaterOneKeepsNothingOfAnEarlierOne) {
  EXPECT_EQ(config::to_toml(load({"titanx", "rtx3070"})), config::to_toml(load({"rtx3070"})));
}

TEST(Presets, EachLoadsAgainFromItsOwnPrintout) {
  for (const std::string& name : config::preset_names()) {
    const ScratchFolder folder;
    const std::string printed = config::to_toml(load({name}));
    EXPECT_EQ(config::to_toml(load({folder.write("copy.toml", printed)})), printed) << name;
  }
}

TEST(GpuFiles, LaterSourcesOverrideEarlierOnes) {
  const ScratchFolder folder;
  folder.write("parent.toml", "base = 'h100'\r\n[sm]\r\ncount = 64\r\nscheduler = 'LRR'\r\n");
  const auto gpu = load({folder.write("child.toml", "base = 'parent.toml'\n[l2]\nsize = '25MB'\n[l1]\nlatency = 40"),
                         folder.write("extra.toml", "l1.latency = 50")},
                        {"sm.count=4", "dram.scheduler=fcfs", "l1.size=512 KiB"});
  EXPECT_EQ(gpu.name, "extra");
  EXPECT_EQ(gpu.sm.count, 4);
  EXPECT_EQ(gpu.sm.scheduler.name, "lrr");
  EXPECT_EQ(gpu.dram.scheduler.name, "fcfs");
  EXPECT_EQ(gpu.l1.latency, 50);
  EXPECT_EQ(gpu.l1.size, 512_KiB);
  EXPECT_EQ(gpu.l2.size, 25_MiB);
}

TEST(GpuFiles, ANewUnitTakesItsOpcodesFromTheOldOnes) {
  const auto gpu = load({}, {"sm.units.root.opcodes=['mufu']", "sm.units.root.latency=200"});
  for (const auto& unit : gpu.sm.units) {
    EXPECT_EQ(std::ranges::count(unit.opcodes, "MUFU"), unit.name == "root" ? 1 : 0) << unit.name;
  }
  EXPECT_EQ(gpu.sm.units.back().latency, 200);
}

TEST(GpuFiles, ErrorsSayWhereAndWhy) {
  const std::pair<const char*, const char*> cases[] = {
      {"[sm]\ncuont = 4", "my.toml:2: there is no setting \"sm.cuont\"; did you mean \"sm.count\"?"},
      {"\n\n[sm\n", "my.toml:3: "},
      {"sm.count = 5000", "my.toml:1: sm.count must be between 1 and 4096, not 5000"},
      {"sm.count = 1.5", "sm.count must be a whole number"},
      {"sm.count = 'many'", "sm.count must be a number"},
      {"l2.size = 'big'", "l2.size must be a size"},
      {"l2.size = -1", "l2.size must be a size"},
      {"\nl2.size = '4 KiB'", "my.toml:2: l2.size must be at least 160 KiB"},
      {"l1.size = '64 KiB'", "my.toml:1: l1.size must hold the largest carve-out"},
      {"sm.schedulers = 3", "my.toml:1: sm.max_warps (64) must divide evenly"},
      {"sm.units.fp46.latency = 3", "my.toml:1: the new unit sm.units.fp46 needs opcodes; did you mean"},
      {"sm.units.sfu.pipe = 'none'", "sm.units.sfu.pipe must name a unit"},
      {"base = 'h1000'", "my.toml:1: \"h1000\" is neither a file nor a preset"},
      {"base = 'my.toml'", "leads in a circle"},
  };
  for (const auto& [text, message] : cases) EXPECT_TRUE(contains(error_in_file(text), message));
  EXPECT_TRUE(contains(error_in_file(std::string(2_MiB, '\n')), "limit of 1 MiB"));
  EXPECT_TRUE(contains(input_error_of([] { load({}, {"sm.count"}); }), "--set sm.count: write KEY=VALUE"));
}

TEST(GpuFiles, AnEmptyOneDoesNotPassForTheDefault) {
  const ScratchFolder folder;
  EXPECT_TRUE(
      contains(input_error_of([&] { config::load({folder.write("a.toml", "\n")}); }), "a.toml: this file is empty"));
}

TEST(GpuFiles, AnEndlessDottedKeyIsRefused) {
  std::string text = "\n";
  while (text.size() < 900'000) text += "a.";
  const ScratchFolder folder;
  EXPECT_TRUE(contains(input_error_of([&] { config::load({folder.write("deep.toml", text + "a = 1")}); }),
                       "deep.toml:2: the limit is 1,024 parts in a dotted key"));
}

TEST(Occupancy, NamesTheScarcestResource) {
  const auto h100 = load();
  const auto limit = [&](const config::BlockRequest& block) {
    const auto fit = config::occupancy(h100, block);
    return std::to_string(fit.blocks_per_sm) + ' ' + std::string(fit.limited_by);
  };
  EXPECT_EQ(limit({32, 16}), "32 blocks");
  EXPECT_EQ(limit({256, 32}), "8 warps");
  EXPECT_EQ(limit({128, 96}), "5 registers");  // 16,384 / (96 x 32) = 5 warps for each scheduler
  EXPECT_EQ(limit({128, 16, 100_KiB}), "2 shared memory");
  EXPECT_EQ(limit({128, 16, 228_KiB}), "0 shared memory");  // The reserved KiB no longer fits.
  EXPECT_EQ(limit({1025, 16}), "0 threads");
}

TEST(Occupancy, TheCarveoutAndTheResidentBlocksAreTheDrivers) {
  const auto h100 = load();
  std::ifstream table{source_dir() / "tests/validation/hardware/h200-carveouts.csv"};
  std::string row;
  std::getline(table, row);
  int rows = 0;
  for (; std::getline(table, row); ++rows) {
    std::ranges::replace(row, ',', ' ');
    config::BlockRequest block;
    std::uint64_t grid = 0, dynamic_bytes = 0, resident = 0, carveout = 0;
    int percent = 0;
    std::istringstream{row} >> grid >> block.threads >> block.registers_per_thread >> block.shared_bytes >>
        dynamic_bytes >> percent >> resident >> carveout;
    block.shared_bytes += dynamic_bytes;
    if (percent >= 0) block.preferred_carveout_percent = percent;
    const config::Occupancy fit = config::occupancy(h100, block);
    EXPECT_EQ(fit.carveout, carveout) << row;
    EXPECT_EQ(fit.blocks_per_sm, resident) << row;
  }
  EXPECT_GT(rows, 1000);
}

TEST(Occupancy, TheCarveoutCanBeTheSmallestThatFitsOrAFixedOne) {
  const auto tight = load({}, {"l1.roomy_carveout=0"});
  EXPECT_EQ(config::occupancy(tight, {256, 16}).carveout, 8_KiB);
  EXPECT_EQ(config::occupancy(tight, {256, 16, 4_KiB}).carveout, 64_KiB);  // 8 blocks of 5 KiB
  EXPECT_EQ(config::occupancy(load({}, {"l1.adaptive_carveout=false"}), {256, 16}).carveout, 228_KiB);
}

}  // namespace
}  // namespace warpsight::testing
