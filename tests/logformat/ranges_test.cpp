#include "logformat/analysis/ranges.h"

#include <nlohmann/json.hpp>
#include <set>

#include "logformat/analysis/diff.h"
#include "logformat/analysis/findings.h"
#include "logformat/report/stats.h"
#include "logformat/store/share.h"
#include "tests/logformat/rig.h"

namespace warpsight::log {
namespace {

/// Two steps, each with a product of 1,000 cycles and an addition of 100 in one layer. The last addition is untimed.
class Training : public ::testing::Test {
 protected:
  Training() {
    for (std::uint32_t first = 0; first < 8; first += 4) {
      rig.writer().add_range({first, none, RangeKind::Marked, "=step"});
      rig.writer().add_range({first + 1, first, RangeKind::Layer, "secret.mlp", "Mlp", "/home/model.py", 9});
      rig.writer().add_range({first + 2, first + 1, RangeKind::Operator, "aten::mm", "[8, 4]", "/home/model.py", 3});
      rig.writer().add_range({first + 3, first + 1, RangeKind::Operator, "aten::add", "[8]", "/home/model.py", 4});
      run("void stand_in::gemm<64>(float*)", {.range = first + 2}, 1000);
      run("void at::native::elementwise_kernel<4, Add>(int)", {.timed = first == 0, .range = first + 3}, 100);
    }
  }

  void run(const std::string& name, const KernelInfo& kernel, std::uint64_t cycles) {
    rig.launch(name, kernel);
    if (kernel.timed) rig.count("sm.warp_instructions", 2 * cycles);
    rig.end_sample(cycles);
    rig.end_kernel();
  }

  LogRig rig;
};

TEST_F(Training, CallsOfOneNameAndParentAreSummedWithAllThatTheyHold) {
  const auto ranges = nlohmann::json::parse(stats_json(rig.finish(), {.by = StatsQuery::By::NamedRange}))["ranges"];
  ASSERT_EQ(ranges.size(), 4);
  EXPECT_TRUE(ranges[0]["parent"].is_null());
  EXPECT_EQ(ranges[0]["calls"], 2);
  EXPECT_EQ(ranges[0]["cycles"], 2100);
  EXPECT_EQ(ranges[0]["metrics"]["sm.warp_instructions"], 4200);
  EXPECT_EQ(ranges[0]["untimed_launches"], 1);
  EXPECT_EQ(ranges[2]["name"], "aten::mm");
  EXPECT_EQ(ranges[2]["parent"], "secret.mlp");
  EXPECT_EQ(ranges[2]["stand_in"], true);
  EXPECT_EQ(ranges[3]["stand_in"], false);
}

TEST_F(Training, AStretchOfCyclesHasOnlyItsOwnCalls) {
  const std::vector<RangeRow> rows = range_table(rig.finish(), RangeGrouping::Operators, {1100, 2200});
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].calls, 1);
  EXPECT_EQ(rows[0].work.cycles(), 1000);
  EXPECT_EQ(rows[1].mark(), "untimed");
}

TEST_F(Training, TablesMarkStandInsAndKeepNamesAsText) {
  Reader& reader = rig.finish();
  EXPECT_TRUE(contains(stats_text(reader, {.by = StatsQuery::By::Layer}), "secret.mlp (partly timed, stand-in)"));
  EXPECT_TRUE(contains(stats_csv(reader, {.by = StatsQuery::By::NamedRange}), "\n'=step,"));
  EXPECT_EQ(reader.catalog().kernels[0].short_name(), "stand_in::gemm<64>");
  EXPECT_EQ(reader.catalog().kernels[1].short_name(), "aten::add (elementwise_kernel)");
}

TEST_F(Training, ASpanReachesFromTheFirstWorkToTheLast) {
  const std::vector<RangeSpan> spans = range_spans(rig.finish().catalog());
  EXPECT_EQ(spans[0].cycles, (Range{0, 1100}));
  EXPECT_EQ(spans[0].mark(), "");
  EXPECT_EQ(spans[5].cycles, (Range{1100, 2200}));
  EXPECT_EQ(spans[5].mark(), "not all timed");
}

TEST_F(Training, ASharedCopyKeepsTheOperatorsButNoOtherNames) {
  rig.finish();
  const std::string copy = rig.folder / "shared.h5";
  write_for_sharing(rig.path(), copy);
  Reader reader{copy};
  const std::string report = stats_json(reader, {.by = StatsQuery::By::NamedRange});
  EXPECT_TRUE(contains(report, "aten::mm"));
  for (const char* word : {"secret", "=step", "Mlp", "model.py"}) EXPECT_FALSE(contains(report, word)) << word;
  EXPECT_EQ(range_table(reader, RangeGrouping::Layers).at(0).work.kernel_cycles, 2100);
}

/// Four short launches of one kernel for each operator.
Reader& fill_for_each(LogRig& rig, const std::vector<std::string>& operators) {
  for (std::uint32_t id = 0; id < operators.size(); ++id) {
    rig.writer().add_range({id, none, RangeKind::Operator, operators[id]});
    for (int launch = 0; launch < 4; ++launch) {
      rig.launch("void at::native::fill<4>()", {.range = id}, 4000);
      rig.end_sample(5000);
      rig.end_kernel();
    }
  }
  return rig.finish();
}

TEST(SharedKernels, AreJudgedAndPairedByTheirOperators) {
  LogRig both, one;
  Reader& reader = fill_for_each(both, {"aten::zeros", "aten::ones"});
  std::set<std::string> titles;
  for (const Finding& finding : find_findings(reader)) titles.insert(finding.title);
  EXPECT_EQ(titles,
            (std::set<std::string>{"Launch overhead in aten::zeros (fill)", "Launch overhead in aten::ones (fill)"}));
  const KernelPair pair = pair_kernels(reader.catalog(), fill_for_each(one, {"aten::ones"}).catalog(), {}).at(0);
  EXPECT_EQ(pair.a.short_name, "aten::ones (fill)");
  EXPECT_EQ(pair.b.short_name, "aten::ones (fill)");
}

TEST(ShortNames, OfATemplateThatStaysMangledAreItsFunctions) {
  EXPECT_EQ(short_kernel_name("_ZN7cutlass13device_kernelINS_4gemm6kernelEEEvT_"), "device_kernel<...>");
  EXPECT_EQ(short_kernel_name("_Z4gemmILi4EEvv"), "gemm<...>");
  for (const char* other : {"_Z4gemmv", "_Z99gemm", "_ZN"}) EXPECT_EQ(short_kernel_name(other), other);
}

TEST(RangeEvents, ThatNameAParentWhichDoesNotExistAreRefused) {
  LogRig rig;
  rig.writer().add_range({0, 0, RangeKind::Marked, "its own parent"});
  EXPECT_TRUE(contains(input_error_of([&] { rig.finish(); }), "a range is out of order"));
}

}  // namespace
}  // namespace warpsight::log
