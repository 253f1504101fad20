#include "engine/device/sample_plan.h"

#include <bit>

namespace warpsight::device {
namespace {

constexpr double wanted_margin = 0.02;
/// A launch this long costs much to time, and what ran before it hardly matters, so it gets fewer samples.
constexpr double long_launch_cycles = 50'000;

struct Rule {
  std::uint64_t least_samples, first_epoch, checks_per_epoch;
};
constexpr Rule short_rule{3, 8, 2}, long_rule{2, 64, 1};

}  // namespace

// The generator's first numbers are much alike for neighbouring seeds.
SamplePlan::SamplePlan(std::uint64_t seed) : random_((seed + 1) * 0x9e3779b97f4a7c15 >> 33) {}

bool SamplePlan::times_next() {
  const Rule& rule = cycles_.mean() < long_launch_cycles ? short_rule : long_rule;
  const std::uint64_t number = launches_++;
  if (number >= rule.first_epoch && number >= stratum_end_) {
    const std::uint64_t length = std::bit_floor(number) / rule.checks_per_epoch;
    stratum_end_ = number + length;
    next_check_ = number + random_() % length;
  }
  return number == next_check_ || cycles_.count() < rule.least_samples ||
         cycles_.margin_of_mean() > wanted_margin * cycles_.mean();
}

}  // namespace warpsight::device
