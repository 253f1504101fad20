#include <array>
#include <cmath>
#include <random>

#include "logformat/tables.h"
#include "logformat/tracks.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

using Rows = TrackQuery::Rows;
using Values = std::vector<float>;

/// Two kernels of 100 cycles each, in streams 0 and 1.
class TwoKernels : public ::testing::Test {
 protected:
  TwoKernels() {
    rig.launch("first");
    rig.count("sm.warp_instructions", 400, {0, 0});
    rig.count("l1.load_sectors", 80, {1, 1, 0});
    rig.count("l1.load_hits", 20, {1, 1, 0});
    rig.count("sm.warp_states:barrier", 300, {2, 1});
    rig.count("sm.active_lanes:1-16", 5);
    rig.count("sm.flops", 51'200);
    rig.count("dram.read_bytes", 2500);
    rig.end_sample(100);
    rig.end_kernel();
    rig.launch("second", {.stream = 1});
    rig.count("sm.warp_instructions", 200, {3, 2});
    rig.count("l1.load_sectors", 20, {3, 1, 1});
    rig.end_sample(100);
    rig.end_kernel();
    reader = &rig.finish();
  }

  Values values(const std::string& formula, Rows rows = Rows::Single, const Scope& scope = {}) {
    return read_track(*reader, {formula, {0, 100, 200}, rows, scope}).values;
  }
  double total(const std::string& formula) {
    return Formula{formula, reader->layout(), 1e9}.total_of_columns(reader->totals().counts, 200);
  }
  std::string marked(const std::string& formula) {
    try {
      total(formula);
    } catch (const FormulaError& error) {
      return formula.substr(error.position, error.length) + " | " + error.what();
    }
    return "no error";
  }

  LogRig rig;
  Reader* reader;
};

TEST_F(TwoKernels, ACounterIsARateAndARatioIsFormedAfterSumming) {
  EXPECT_EQ(values("sm.warp_instructions"), (Values{4, 2}));
  EXPECT_EQ(values("sm.ipc"), (Values{1, 0.5}));
  EXPECT_EQ(values("dram.bandwidth"), (Values{25e9, 0}));
  EXPECT_DOUBLE_EQ(total("l1.hit_rate"), 0.2);
}

TEST_F(TwoKernels, AHeatmapGivesEachUnitItsOwnRatio) {
  EXPECT_EQ(values("sm.ipc", Rows::Units), (Values{4, 0, 0, 0, 0, 0, 0, 2}));
  const std::vector<double> hits = rate_by_unit(*reader, "l1.hit_rate", {40, 41});
  EXPECT_TRUE(std::isnan(hits[0]));
  EXPECT_EQ(hits[1], 0.25);
  EXPECT_EQ(values("sm.active_lanes", Rows::UnitCategories)[0], 0.05F);
}

TEST_F(TwoKernels, TracksSplitByCategoryStreamLineAndBuffer) {
  EXPECT_EQ(values("sm.warp_states", Rows::Categories), (Values{0, 0, 0, 0, 3, 0, 0, 0, 0, 0}));
  EXPECT_EQ(values("sm.warp_instructions", Rows::Streams), (Values{4, 0, 0, 2}));
  EXPECT_EQ(values("l1.load_sectors", Rows::Buffers), (Values{0.8F, 0, 0, 0.2F}));
  const Track lines =
      read_track(*reader, {.formula = "sm.warp_instructions", .edges = {0, 200}, .rows = Rows::Lines, .max_rows = 1});
  ASSERT_EQ(lines.rows.size(), 1);
  EXPECT_EQ(lines.rows[0].label, "k.cu:1");
  EXPECT_EQ(lines.values, Values{2});
}

TEST_F(TwoKernels, AScopeShowsWhenALineBufferOrUnitWasActive) {
  EXPECT_EQ(values("sm.warp_instructions", Rows::Single, {Scope::Kind::Line, 3, "/src/k.cu"}), (Values{0, 2}));
  EXPECT_EQ(values("sm.warp_instructions", Rows::Single, {Scope::Kind::Line, 101, "k.ptx"}), (Values{4, 0}));
  EXPECT_EQ(values("l1.load_sectors", Rows::Single, {Scope::Kind::Buffer, 1}), (Values{0, 0.2F}));
  EXPECT_EQ(values("sm.ipc", Rows::Single, {Scope::Kind::Unit, 3}), (Values{0, 2}));
  EXPECT_TRUE(contains(input_error_of([&] { values("dram.read_bytes", Rows::Lines); }),
                       "does not count dram.read_bytes by line"));
}

TEST_F(TwoKernels, ACumulativeTrackCountsEachSampleOnceAtAnyZoom) {
  EXPECT_EQ(
      read_track(*reader, {.formula = "sm.warp_instructions", .edges = {0, 50, 100, 150, 200}, .cumulative = true})
          .values,
      (Values{400, 400, 600, 600}));
  EXPECT_EQ(read_track(*reader, {.formula = "sm.warp_instructions", .edges = {120, 130}, .cumulative = true}).values,
            Values{600});
}

TEST_F(TwoKernels, FormulasCombineCountersRatiosCategoriesAndTime) {
  EXPECT_DOUBLE_EQ(total("1.2e3 * l1.load_sectors / sm.warp_instructions"), 200);
  EXPECT_DOUBLE_EQ(total("max(sm.ipc, 0.5) * sms * cycles"), 600);
  EXPECT_DOUBLE_EQ(total("sm.warp_states.barrier + sm.active_lanes[1-16]"), 305);
  EXPECT_DOUBLE_EQ(total("dram.read_bytes / seconds"), 12.5e9);
  EXPECT_EQ(total("sm.ipc <= 0.75 && l1.hit_rate != 1"), 1);
  EXPECT_TRUE(std::isnan(total("1 / dram.write_bytes")));
  EXPECT_EQ(values("l1.load_sectors - l1.load_hits"), (Values{0.6F, 0.2F}));
}

TEST_F(TwoKernels, ABadFormulaIsMarkedWhereItIsWrong) {
  EXPECT_EQ(marked("2 * sm.icp + 1"), "sm.icp | this log has no metric \"sm.icp\"; did you mean \"sm.ipc\"?");
  EXPECT_TRUE(marked("sm.ipc sm.flops").starts_with("sm.flops |")) << marked("sm.ipc sm.flops");
  EXPECT_TRUE(marked("sm.ipc * ) 2").starts_with(") |")) << marked("sm.ipc * ) 2");
  EXPECT_TRUE(marked("sm.ipc = 2").starts_with("= |"));
  EXPECT_TRUE(contains(marked("(sm.ipc"), "not closed"));
  EXPECT_TRUE(contains(marked("sm.ipc +"), "ends too soon"));
  EXPECT_TRUE(contains(marked("1, 2"), "one value"));
  EXPECT_TRUE(contains(marked(std::string(4097, '1')), "4,096"));
  EXPECT_EQ(total(std::string(2000, '(') + "cycles" + std::string(2000, ')')), 200);
}

TEST_F(TwoKernels, TheKernelTableGivesSharesOfThePeaks) {
  const std::vector<KernelRow> rows = kernel_table(*reader);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_DOUBLE_EQ(rows[0].compute_share, 0.5);
  EXPECT_DOUBLE_EQ(rows[0].memory_share, 0.25);
  EXPECT_DOUBLE_EQ(rows[0].flops_per_second, 512e9);
  EXPECT_DOUBLE_EQ(rows[0].flops_per_dram_byte, 20.48);
  EXPECT_TRUE(std::isnan(rows[0].tensor_share));
  ASSERT_EQ(kernel_table(*reader, {100, 200}).size(), 1);
  EXPECT_DOUBLE_EQ(kernel_table(*reader, {100, 200})[0].ipc, 0.5);
}

TEST_F(TwoKernels, LinesSumOverLaunchesAndLeadToTheirPtx) {
  const std::vector<LineRow> lines = line_table(*reader);
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(reader->layout().sum(lines[1].counts, "l1.load_sectors"), 100);
  EXPECT_EQ(lines[1].other_line, 102);
  EXPECT_EQ(line_table(*reader, {.each_kernel = true}).size(), 4);
  EXPECT_EQ(line_table(*reader, {.ptx = true, .kernel = 1})[1].line, 103);
}

TEST(Tracks, ASpikeOfOneSampleShowsAtEveryZoom) {
  LogRig rig;
  rig.launch("k");
  for (int index = 0; index < 5000; ++index) {
    rig.count("sm.warp_instructions", index == 2777 ? 160 : 10);
    rig.end_sample(10);
  }
  Reader& reader = rig.finish();
  for (const std::size_t bins : {1, 7, 100, 1920, 20'000}) {
    const Track track = read_track(reader, {"sm.ipc", even_edges({0, 50'000}, bins)});
    EXPECT_EQ(track.band[0].low, 0.25) << bins;
    EXPECT_GE(std::max(track.band[27'775 * bins / 50'000].high,
                       track.band[std::min(27'775 * bins / 50'000 + 1, bins - 1)].high),
              4)
        << bins;
  }
}

TEST(Tracks, TheExtremesOfAnyFormulaAndUnitAreThoseOfItsSingleSamples) {
  LogRig rig;
  rig.launch("k");
  std::mt19937 random{3};
  std::vector<std::array<float, 4>> ratios(4700);  // Enough for a page of the second level.
  for (std::size_t index = 0; index < ratios.size(); ++index) {
    const bool idle = index >= 1000 && index < 1300;
    for (std::uint32_t sm = 0; sm < 4; ++sm) {
      const std::uint64_t loads = idle ? 0 : random() % 1000, issues = idle ? 0 : random() % 50;
      rig.count("l1.load_sectors", loads, {sm});
      rig.count("sm.warp_instructions", issues, {sm});
      ratios[index][sm] = static_cast<float>(quotient(static_cast<double>(loads), static_cast<double>(issues)));
    }
    rig.end_sample(16);
  }
  Reader& reader = rig.finish();
  // Twice, since the second search finds what the first remembered.
  for (const std::size_t bins : {3, 40, 900, 40}) {
    const TrackQuery query{"l1.load_sectors / sm.warp_instructions", even_edges({160, 75'000}, bins), Rows::Units};
    const Track track = read_track(reader, query);
    ExtremesSearch search{reader, query, track.bins};
    std::size_t steps = 1;
    while (!search.advance(reader, 0)) ++steps;
    EXPECT_EQ(steps, bins);
    for (std::size_t cell = 0; cell < bins * 4; ++cell) {
      Extremes expected;
      for (std::uint64_t cycle = track.bins[cell / 4].from; cycle < track.bins[cell / 4].to; cycle += 16) {
        expected.add(ratios[cycle / 16][cell % 4]);
      }
      ASSERT_EQ(search.found()[cell].low, expected.low) << bins << ' ' << cell;
      ASSERT_EQ(search.found()[cell].high, expected.high) << bins << ' ' << cell;
    }
  }
}

}  // namespace
}  // namespace warpsight::log
