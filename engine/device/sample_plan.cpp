#include "engine/device/sample_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpsight::device {
namespace {

constexpr double margin_of_run = 0.02, widest_margin_of_group = 0.1;
/// A launch with more costs much to time, and what ran before it matters less, so it gets fewer samples.
constexpr std::uint64_t instructions_of_cheap_launch = 1 << 16;

}  // namespace

SamplePlan::SamplePlan(std::uint64_t seed, std::uint64_t instructions)
    : least_samples_(instructions <= instructions_of_cheap_launch ? 3 : 2),
      first_epoch_(8 * std::clamp<std::uint64_t>(std::bit_ceil(instructions) / instructions_of_cheap_launch, 1, 8)),
      random_((seed + 1) * 0x9e3779b97f4a7c15 >> 33) {}  // Its first numbers are much alike for neighbouring seeds.

bool SamplePlan::is_check(std::uint64_t number) {
  if (number >= first_epoch_ && number >= epoch_end_) {
    epoch_end_ = 2 * number;
    next_check_ = number + random_() % number;
  }
  return number == next_check_;
}

bool SamplePlan::times_next(double run_cycles) {
  if (is_check(launches_++) || cycles_.count() < least_samples_) return true;
  const double own_cycles = cycles_.mean() * static_cast<double>(launches_);
  const double error = cycles_.margin_of_mean() * static_cast<double>(launches_ - cycles_.count());
  // Groups' errors add up as squares, so these bounds add up to the run's.
  return error > margin_of_run * std::sqrt(own_cycles * std::max(run_cycles, own_cycles)) ||
         error > widest_margin_of_group * own_cycles;
}

}  // namespace warpsight::device
