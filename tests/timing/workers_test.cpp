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

TEST(Workers, AJobsExceptionReachesTheCaller) {
  Workers workers(2);
  const std::vector<unsigned> bounds{0, 2, 4};
  const auto work = [&](unsigned, unsigned job) {
    if (job == 2) throw std::runtime_error("the disk is full");
  };
  EXPECT_THROW(workers.run(bounds, work), std::runtime_error);
}

TEST(Workers, AnErrandRunsOnceWithOrWithoutRoundsBesideIt) {
  Workers workers(3);
  const std::vector<unsigned> bounds{0, 1, 2, 3};
  unsigned runs = 0;
  for (unsigned errand = 1; errand <= 300; ++errand) {
    workers.start_errand([&] { ++runs; });
    for (unsigned round = 0; round < errand % 3; ++round) workers.run(bounds, [](unsigned, unsigned) {});
    workers.finish_errand();
    ASSERT_EQ(runs, errand);
  }
  workers.start_errand([] { throw std::runtime_error("the disk is full"); });
  workers.run(bounds, [](unsigned, unsigned) {});
  EXPECT_THROW(workers.finish_errand(), std::runtime_error);
  EXPECT_NO_THROW(workers.finish_errand());
}

TEST(Contention, OnlyWaitsThatTakeMuchOfTheTimeAdviseOneThreadAndThenForAWhile) {
  using namespace std::chrono_literals;
  const Contention::Clock::time_point start{1h};
  Contention rare, frequent;
  for (int turn = 0; turn < 8; ++turn) {
    rare.waited(start + turn * 30ms, start + turn * 30ms + 3ms);
    frequent.waited(start + turn * 4ms, start + turn * 4ms + 3ms);
  }
  EXPECT_FALSE(rare.advises_one_thread(start + 214ms));
  EXPECT_TRUE(frequent.advises_one_thread(start + 214ms));
  EXPECT_FALSE(frequent.advises_one_thread(start + 2s));
}

}  // namespace
}  // namespace warpsight::timing
