#include "engine/device/sample_plan.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "logformat/analysis/estimates.h"

namespace warpsight::device {
namespace {

using CyclesOf = std::function<double(std::mt19937&, unsigned launch)>;

struct Outcome {
  double truth = 0, estimate = 0, margin = 0;
  unsigned timed = 0;
};

/// Plays groups of launches through their plans, and reads the interval from the log that this would give.
Outcome play(const CyclesOf& cycles_of, unsigned groups, unsigned launches, unsigned seed,
             std::uint64_t instructions = 1'000) {
  std::mt19937 random{seed};
  std::vector<SamplePlan> plans;
  for (unsigned group = 0; group < groups; ++group) plans.emplace_back(seed * groups + group, instructions);
  log::Catalog catalog;
  std::vector<log::LaunchPart> parts;
  Outcome outcome;
  for (std::uint32_t id = 0; id < groups * launches; ++id) {
    SamplePlan& plan = plans[id % groups];
    const double truth = std::round(cycles_of(random, id / groups));
    const bool timed = plan.times_next(outcome.estimate);
    if (timed) plan.add(truth);
    const auto start = static_cast<std::uint64_t>(outcome.estimate);
    outcome.truth += truth;
    outcome.estimate += timed ? truth : std::round(plan.samples().mean());
    outcome.timed += timed;
    const auto end = static_cast<std::uint64_t>(outcome.estimate);
    catalog.kernels.push_back({{.id = id, .start_cycle = start, .timed = timed, .group = id % groups},
                               {.end_cycle = end, .ending = log::KernelEnd::Ending::Whole},
                               true});
    parts.push_back({id, {start, end}, catalog.kernels.back().timing()});
  }
  log::add_doubts(catalog, parts);
  std::vector<const log::LaunchPart*> all;
  for (const log::LaunchPart& part : parts) all.push_back(&part);
  outcome.margin = log::margin_of(all);
  return outcome;
}

CyclesOf normal(double mean, double deviation) {
  return [=](std::mt19937& random, unsigned) { return std::normal_distribution{mean, mean * deviation}(random); };
}

TEST(SamplePlan, TheIntervalHoldsTheTruthNineteenTimesInTwentyAndIsNarrow) {
  const std::vector<std::pair<const char*, CyclesOf>> kinds{
      {"steady", normal(5'000, 0.005)},
      {"noisy", normal(5'000, 0.03)},
      {"wild", normal(5'000, 0.1)},
      {"skewed", [](std::mt19937& random, unsigned) { return 5'000 + std::exponential_distribution{0.005}(random); }},
      {"in whole windows",
       [](std::mt19937& random, unsigned) { return 3'000.0 + static_cast<double>(random() % 2 * 64); }},
      {"periodic", [](std::mt19937&, unsigned launch) { return launch % 2 == 0 ? 5'000 : 5'500; }}};
  constexpr unsigned trials = 400;
  for (const auto& [name, cycles_of] : kinds) {
    for (const auto& [groups, instructions] : {std::pair{1U, 1'000U}, {1U, 5'000'000U}, {4U, 200'000U}}) {
      unsigned covered = 0;
      double margins = 0;
      for (unsigned seed = 0; seed < trials; ++seed) {
        const Outcome outcome = play(cycles_of, groups, 100, seed, instructions);
        covered += std::abs(outcome.estimate - outcome.truth) <= outcome.margin;
        margins += outcome.margin / outcome.truth;
      }
      // 95% of 400 is 380, with a standard deviation of 4.4.
      EXPECT_GE(covered, 371) << name << ", " << instructions;
      EXPECT_LT(margins / trials, 0.04) << name << ", " << instructions;
    }
  }
}

TEST(SamplePlan, TimesAFewMoreForEachDoublingOfSteadyLaunches) {
  // Five bring the margin's floor of 8% / sqrt(n (n - 1)) under 2%. There is a check in each epoch from 8 to 4,096, and
  // the first comes in time to be the fifth.
  EXPECT_EQ(play(normal(5'000, 1e-9), 1, 4'096, 1).timed, 4 + 9);
  // A costly launch's checks begin at 64.
  EXPECT_EQ(play(normal(100'000, 1e-9), 1, 4'096, 1, 5'000'000).timed, 5 + 6);
}

TEST(SamplePlan, ACheckThatDisagreesMakesItTimeMore) {
  const Outcome outcome = play([](std::mt19937&, unsigned launch) { return launch < 100 ? 5'000 : 8'000; }, 1, 400, 1);
  EXPECT_GT(outcome.timed, 50);
  EXPECT_LE(std::abs(outcome.estimate - outcome.truth), outcome.margin);
}

}  // namespace
}  // namespace warpsight::device
