#include "logformat/analysis/ranges.h"

#include <gtest/gtest.h>

#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

class NamedRanges : public CudaTest {
 protected:
  /// "outer/inner" for each launch.
  Words paths() const {
    const log::Catalog log = catalog();
    Words all;
    for (const log::LaunchRecord& launch : log.kernels) {
      std::string path;
      for (const log::RangeInfo* range = log.range(launch.range); range != nullptr; range = log.range(range->parent))
        path.insert(0, range->name + (path.empty() ? "" : "/"));
      all.push_back(path);
    }
    return all;
  }

  /// "name calls launches" for each row.
  Words rows(log::RangeGrouping grouping) const {
    log::Reader reader{log_path()};
    Words all;
    for (const log::RangeRow& row : log::range_table(reader, grouping))
      all.push_back(row.name + ' ' + std::to_string(row.calls) + ' ' + std::to_string(row.work.timed));
    return all;
  }
};

TEST_F(NamedRanges, HoldTheWorkThatWasQueuedInThemThoughItRunsLater) {
  ASSERT_EQ(run({cuda_program("ranges"), "nested"}).status, 0);
  EXPECT_EQ(paths(), (Words{"step/forward", "step/forward", "step", "step/forward", "step/forward", "step", ""}));
  EXPECT_EQ(rows(log::RangeGrouping::Tree), (Words{"upload 1 0", "step 2 6", "forward 2 4"}));
}

TEST_F(NamedRanges, ChooseTheLaunchesThatAreTimed) {
  const auto timed_with = [&](const std::string& list) {
    EXPECT_EQ(run({"--kernels", list, cuda_program("ranges"), "nested"}).status, 0);
    std::string timed;
    for (const log::LaunchRecord& launch : catalog().kernels) timed += launch.timed ? 'T' : '-';
    return timed;
  };
  EXPECT_EQ(timed_with("range:forward"), "TT-TT--");
  EXPECT_EQ(timed_with("range:st*"), "TTTTTT-");
  EXPECT_EQ(timed_with("6,range:forward"), "TT-TT-T");
  EXPECT_TRUE(contains(run({"--kernels", "range:stop", cuda_program("ranges"), "nested"}).err,
                       "no launch matched \"range:stop\""));
  EXPECT_EQ(run({"--kernels", "range:", cuda_program("ranges"), "nested"}).status, 2);
}

TEST_F(NamedRanges, MayBeWideRegisteredOrInADomain) {
  EXPECT_EQ(run({cuda_program("ranges"), "forms"}).out, "-1 0 0 0\n");
  EXPECT_EQ(paths(), (Words{"größe/=kept, once", "=kept, once"}));
  EXPECT_EQ(rows(log::RangeGrouping::Tree).front(), "größe 1 1");
  EXPECT_EQ(catalog().ranges.back().detail, "solver");
}

TEST_F(NamedRanges, ThatAreStartedHoldEveryThreadsWorkUntilTheyEnd) {
  ASSERT_EQ(run({cuda_program("ranges"), "overlapping"}).status, 0);
  EXPECT_EQ(paths(), (Words{"early", "early/late", "late"}));
}

TEST_F(NamedRanges, OfACaptureAreCalledAgainByEachLaunchOfItsGraph) {
  ASSERT_EQ(run({cuda_program("ranges"), "graph"}).status, 0);
  EXPECT_EQ(paths(), Words(6, "replay/node"));
  EXPECT_EQ(rows(log::RangeGrouping::Tree), (Words{"replay 3 6", "node 3 6"}));
}

TEST_F(NamedRanges, HoldWhatAKernelLaunches) {
  ASSERT_EQ(run({cuda_program("ranges"), "child"}).status, 0);
  EXPECT_EQ(paths(), Words(2, "outer"));
}

TEST_F(NamedRanges, ThatAreNeverPoppedEndAtTheLimitWithAWarning) {
  const Outcome outcome = run({"--functional", cuda_program("ranges"), "unbalanced"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, "is a pop missing?"));
  EXPECT_EQ(catalog().ranges.size(), max_range_depth - 1);
}

TEST_F(NamedRanges, OfAFrameworkGiveOperatorsLayersLinesAndTensors) {
  ASSERT_EQ(run({cuda_program("ranges"), "framework"}).status, 0);
  EXPECT_EQ(paths(), (Words{"head/aten::linear", "head/aten::linear", "head/touch",
                            "backward/head (backward)/AddmmBackward0/aten::mm"}));
  EXPECT_EQ(rows(log::RangeGrouping::Layers), (Words{"head 1 3", "head (backward) 1 1"}));

  log::Reader reader{log_path()};
  const log::Catalog& log = reader.catalog();
  EXPECT_EQ(log.range(log.kernels[0].range)->detail, "[8, 4], [2, 4]");
  for (const log::LaunchRecord& launch : log.kernels) EXPECT_EQ(log.caller_of(launch)->line, 4);

  // A block loads four sectors, and the launches have 1, 2, 3 and 4 blocks.
  std::map<std::string, double> loads;
  for (const log::BufferRow& row : log::buffer_table(reader))
    loads[log.buffer(row.buffer)->name] = reader.layout().sum(row.counts, "l1.load_sectors");
  EXPECT_EQ(loads, (std::map<std::string, double>{{"head.weight", 4 * (1 + 3 + 4)}, {"head: aten::linear", 4 * 2}}));
}

}  // namespace
}  // namespace warpsight::testing
