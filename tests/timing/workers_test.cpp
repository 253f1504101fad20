#include "engine/timing/workers.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace warpsight::timing {
namespace {

TEST(Workers, EveryJobRunsOnceInEveryRound) {
  Workers workers(3);
  std::vector<unsigned> runs(10);
  const std::vector<unsigned> bounds{0, 7, 7, 10};
  for (unsigned round = 0; round < 500; ++round) workers.run(bounds, [&](unsigned, unsigned job) { ++runs[job]; });
  EXPECT_EQ(runs, std::vector<unsigned>(10, 500));
}

TEST(Workers, AJobsExceptionReachesTheCallerAfterTheOthersHaveRun) {
  Workers workers(2);
  std::atomic<unsigned> runs = 0;
  const std::vector<unsigned> bounds{0, 2, 4};
  const auto work = [&](unsigned, unsigned job) {
    ++runs;
    if (job == 2) throw std::runtime_error("the disk is full");
  };
  EXPECT_THROW(workers.run(bounds, work), std::runtime_error);
  EXPECT_EQ(runs, 4);
}

}  // namespace
}  // namespace warpsight::timing
