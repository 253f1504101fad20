#include <gtest/gtest.h>

#include "logformat/tables.h"
#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

Words programs_in(const std::string& folder) {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator{source_dir() / "tests/validation/workloads" / folder}) {
    if (entry.path().extension() == ".cu") names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string own_name(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

class Workload : public CudaTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(Workload, GivesTheRightResult) {
  const Outcome outcome = run({cuda_program(GetParam()), "small"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(contains(outcome.out, GetParam() + ": PASS"));
  EXPECT_EQ(catalog().status, log::Status::Finished);
  EXPECT_GT(total("sm.warp_instructions"), 0U);
}
INSTANTIATE_TEST_SUITE_P(Benchmarks, Workload, ::testing::ValuesIn(programs_in("")), own_name);
INSTANTIATE_TEST_SUITE_P(Features, Workload, ::testing::ValuesIn(programs_in("features")), own_name);

class WrongProgram : public CudaTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(WrongProgram, IsStoppedAtItsLine) {
  const Outcome outcome = run({cuda_program(GetParam())});
  EXPECT_EQ(outcome.status, 1) << "the program reports CUDA's error";
  const std::string source = "tests/validation/workloads/features/faults/" + GetParam() + ".cu";
  EXPECT_TRUE(contains(outcome.err, line_marked(source, "// the fault")));
  EXPECT_EQ(catalog().status, log::Status::Failed);
}
INSTANTIATE_TEST_SUITE_P(Faults, WrongProgram, ::testing::ValuesIn(programs_in("features/faults")), own_name);

using Workloads = CudaTest;

TEST_F(Workloads, VecaddFromItsSourceLoadsAsManySectorsAsOnTheCard) {
  const Outcome outcome = run({source_dir() / "tests/validation/workloads/vecadd.cu", "small"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "vecadd: PASS\n");
  EXPECT_EQ(total("l1.load_sectors"), 196'608U);
}

TEST_F(Workloads, FeaturesWorkWithoutTiming) {
  for (const char* name : {"dynamic_parallelism", "streams", "independent_threads", "texture_rebind"}) {
    const Outcome outcome = run({"--functional", cuda_program(name)});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(total("sm.warp_instructions"), 0U);
  }
}

TEST_F(Workloads, AParentEndsAfterItsChildrenAndATailLaunchStartsAfterTheRest) {
  ASSERT_EQ(run({cuda_program("dynamic_parallelism")}).status, 0);
  const log::Catalog run = catalog();
  ASSERT_EQ(run.kernels.size(), 1U + 1 + 7 + 3);  // The parent, its tail, a tree of three levels and three others.
  const log::LaunchRecord& tail = run.kernels[1];
  ASSERT_EQ(tail.short_name(), "summarize");
  for (const log::LaunchRecord& kernel : run.kernels) {
    if (kernel.id == 0) continue;
    ASSERT_NE(run.kernel(kernel.parent), nullptr);
    EXPECT_LE(kernel.end.end_cycle, run.kernel(kernel.parent)->end.end_cycle);
    EXPECT_TRUE(kernel.id == tail.id || kernel.end.end_cycle <= tail.start_cycle);
  }
}

// On the H100 the first launch hits 94% of the time, and the second never.
TEST_F(Workloads, SharedMemoryTakesTheRoomThatATableHadInL1) {
  ASSERT_EQ(run({cuda_program("carveout")}).status, 0);
  log::Reader reader{log_path()};
  std::vector<double> hit_rates;
  for (const log::KernelRow& kernel : log::kernel_table(reader)) {
    hit_rates.push_back(reader.layout().sum(kernel.counts, "l1.load_hits") /
                        reader.layout().sum(kernel.counts, "l1.load_sectors"));
  }
  ASSERT_EQ(hit_rates.size(), 2U);
  EXPECT_GT(hit_rates[0], 0.9);
  EXPECT_LT(hit_rates[1], 0.1);
}

TEST_F(Workloads, KernelsInTwoStreamsOverlapAndBuffersTakeTheirParametersNames) {
  ASSERT_EQ(run({cuda_program("streams")}).status, 0);
  const log::Catalog run = catalog();
  ASSERT_EQ(run.kernels.size(), 3U);
  EXPECT_EQ(run.kernels[0].stream, 1U);
  EXPECT_EQ(run.kernels[1].stream, 2U);
  EXPECT_EQ(run.kernels[0].start_cycle, run.kernels[1].start_cycle);
  EXPECT_EQ(run.kernels[2].start_cycle, std::max(run.kernels[0].end.end_cycle, run.kernels[1].end.end_cycle));
  EXPECT_EQ(run.buffers[0].name, "in");
  EXPECT_TRUE(repeatable());
}

}  // namespace
}  // namespace warpsight::testing
