#include <fmt/core.h>

#include "logformat/profile/correlate.h"
#include "logformat/profile/measured_log.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

using Steps = std::vector<double>;

/// A launch of ten samples of 1,000 cycles, or nanoseconds. It computes, and later writes.
class Timelines : public ::testing::Test {
 protected:
  Timelines() {
    rig.end_sample(3000);
    rig.launch("k(int)");
    for (std::size_t index = 0; index < instructions.size(); ++index) {
      rig.count("sm.warp_instructions", static_cast<std::uint64_t>(instructions[index]));
      rig.count("dram.write_bytes", static_cast<std::uint64_t>(writes[index]));
      rig.end_sample(1000);
    }
    rig.end_kernel();
    reader = &rig.finish();
  }

  /// A table's rows for a pass that is sampled for `lead` idle microseconds before the launch.
  static std::string pass(const std::string& metric, const Steps& counts, int lead, std::int64_t first = 0) {
    std::string rows;
    for (int index = 0; index < lead + std::ssize(counts) + 5; ++index) {
      const bool inside = index >= lead && index < lead + std::ssize(counts);
      rows += fmt::format("pmsampling:{},{},{:g}\n", metric, first + 1000 * index, inside ? counts[index - lead] : 0);
    }
    return rows;
  }

  /// The same with the profiler's stamps, which lie 500 ns after the start and 400 before the end.
  std::string stamped(const std::string& metric, const Steps& counts, int lead) {
    const std::int64_t first = 1'798'691'898'000'000'000 + 1'000'000 * ++passes, start = first + 1000 * lead;
    return pass(metric, counts, lead, first) +
           fmt::format("profiler__timestamp_workload_start_{0},{1},0\nprofiler__timestamp_workload_end_{0},{2},0\n",
                       passes, start + 500, start + 1000 * std::ssize(counts) - 400);
  }

  std::string file(const std::string& rows) { return rig.folder.write("card.csv", "metric,ns,value\n" + rows); }
  Correlation correlate(const std::string& path) {
    Correlation correlation;
    correlation.add(*reader, read_profile(path), path);
    return correlation;
  }

  const Steps instructions{0, 7000, 8000, 8000, 8000, 4000, 4000, 4000, 3600, 0};
  const Steps writes{0, 0, 0, 0, 0, 50'000, 50'000, 50'000, 0, 0};
  std::int64_t passes = 0;
  LogRig rig;
  Reader* reader;
};

TEST_F(Timelines, PassesThatStartAtOtherTimesAreLinedUp) {
  const std::string rows = stamped("sm__inst_executed_realtime.sum", instructions, 3);
  const Correlation result = correlate(file(rows + stamped("dram__bytes_write.sum", writes, 17)));
  ASSERT_EQ(result.timelines.size(), 2);
  for (const Correlation::Timeline& timeline : result.timelines) EXPECT_NEAR(timeline.error(), 0, 1e-9);
  EXPECT_TRUE(result.notes.empty());
}

TEST_F(Timelines, TheRightTotalAtTheWrongTimeIsAnError) {
  const auto error = [&](const Steps& card) {
    return correlate(file(stamped("dram__bytes_write.sum", card, 4))).timelines.at(0).error();
  };
  EXPECT_NEAR(error({0, 0, 0, 0, 50'000, 50'000, 50'000, 0, 0, 0}), 2.0 / 3, 1e-9);
  EXPECT_NEAR(error({0, 50'000, 50'000, 50'000, 0, 0, 0, 0, 0, 0}), 2, 1e-9);
  EXPECT_NEAR(error({0, 50'000, 50'000, 50'000}), 2, 1e-9);  // Ours go on after the card's launch has ended.
}

TEST_F(Timelines, StretchingTellsAWrongLengthFromAWrongShape) {
  Steps slow;
  for (const double count : writes) slow.insert(slow.end(), 2, count / 2);
  const Correlation result = correlate(file(stamped("dram__bytes_write.sum", slow, 4)));
  EXPECT_NEAR(result.timelines.at(0).error(), 2, 1e-9);
  EXPECT_NEAR(result.timelines.at(0).stretched_error(), 0, 1e-9);
}

TEST_F(Timelines, AShareOfThePeakIsACount) {
  const Steps percents{0, 0, 0, 0, 0, 50, 50, 50, 0, 0};
  const std::string rows =
      stamped("FBSP.TriageCompute.dramc__write_throughput.avg.pct_of_peak_sustained_elapsed", percents, 2);
  EXPECT_NEAR(correlate(file(rows)).timelines.at(0).error(), 0, 1e-9);
}

TEST_F(Timelines, WithoutStampsAPassThatHasRoomIsFittedAndSaysSo) {
  const Correlation result = correlate(
      file(pass("sm__inst_executed_realtime.sum", instructions, 3) + pass("dram__bytes_write.sum", writes, 17)));
  // Half a sample's shift moves half of each rise and fall. Placed at the launch's start, the writes would be 200% off.
  EXPECT_LT(result.timelines.at(0).error(), 0.5 * 16'000 / 46'600);
  EXPECT_LT(result.timelines.at(1).stretched_error(), 0.5 * 100'000 / 150'000);
  EXPECT_TRUE(result.notes.at(0).ends_with("may be too low: dram.write_bytes")) << result.notes[0];
}

TEST_F(Timelines, TheProfilersOwnCellsGiveTheSameInAnyUnitAndLocale) {
  const auto samples = [&](const std::string& text) {
    return read_profile(rig.folder.write("ncu.csv", text)).at(0).samples.at("dram__bytes_read.sum");
  };
  const std::vector<PmSample> expected{{1'798'691'898'902'600'256, 0}, {1'798'691'898'902'601'760, 2.5e6}};
  EXPECT_EQ(samples("ID,Kernel Name,pmsampling:dram__bytes_read.sum\n,,byte\n"
                    "0,k,\"2,500,000 (1798691898902600256 (+0): 0; 1798691898902601760 (+1,504): 2,500,000)\"\n"),
            expected);
  EXPECT_EQ(samples("ID;Kernel Name;pmsampling:dram__bytes_read.sum\n;;Mbyte\n"
                    "0;k;\"2,50 (1798691898902600256 (+0): 0; 1798691898902601760 (+1504): 2,50)\"\n"),
            expected);
}

TEST_F(Timelines, TimesMayBeWrittenAsSpreadsheetsDo) {
  const auto samples = read_profile(file("m,992.0,1\nm,\"1,504\",2\nm,3008.000,3\n")).at(0).samples.at("m");
  EXPECT_EQ(samples, (std::vector<PmSample>{{992, 1}, {1504, 2}, {3008, 3}}));
}

TEST_F(Timelines, WhatCannotBeReadSaysWhy) {
  const std::string raw = "ID,Kernel Name,pmsampling:dram__bytes_read.sum\n0,k,";
  const std::string table = "metric,ns,value\npmsampling:dram__bytes_read.sum,";
  const std::pair<std::string, std::string> mistakes[] = {
      {raw + "5\n", "--print-metric-instances details"},
      {raw + "5 (2; 3)\n", "--print-metric-instances details"},
      {raw + "5 (10 (+0): 2; 20 (+10): 3\n", "bad.csv:2: the samples of dram__bytes_read.sum are cut off"},
      {table + "soon,1\n", "bad.csv:2: the time of a sample"},
      {table + "1504.5,1\n", "bad.csv:2: the time of a sample"},
      {table + "0,much\n", "bad.csv:2: the value of dram__bytes_read.sum is not a number"},
      {table + "0\n", "bad.csv:2: this row has no value"},
      {table + "0,1\npmsampling:dram__bytes_read.sum,0,2\n", "two samples at one time"}};
  for (const auto& mistake : mistakes)
    EXPECT_TRUE(
        contains(input_error_of([&] { correlate(rig.folder.write("bad.csv", mistake.first)); }), mistake.second));
}

TEST_F(Timelines, SamplesBecomeALogWithTheirCountsInTheirPlaces) {
  const std::string rows = stamped("sm__inst_executed_realtime.sum", instructions, 3);
  const std::string path = file(rows + stamped("dram__bytes_write.sum", writes, 17)), log = rig.folder / "card.h5";
  EXPECT_TRUE(contains(input_error_of([&] { import_profile(path, log); }), "only with a simulated log"));
  import_profile(path, log, [&] { return reader; });
  Reader card{log};
  EXPECT_TRUE(is_measured(card.catalog()));
  EXPECT_FALSE(is_measured(reader->catalog()));
  EXPECT_EQ(measured_rates(card.layout()), (std::vector<std::string>{"sm.ipc", "dram.write_bytes"}));
  EXPECT_EQ(card.catalog().kernels.at(0).name, "k(int)");
  EXPECT_EQ(card.catalog().cycles, 10'000);
  EXPECT_EQ(card.layout().sum(card.totals({5000, 8000}).counts, "dram.write_bytes"), 150'000);
  EXPECT_DOUBLE_EQ(card.layout().signal("sm.ipc", card.totals({2000, 5000}).counts, 3000), 2);
}

}  // namespace
}  // namespace warpsight::log
