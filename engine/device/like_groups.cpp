#include "engine/device/like_groups.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace warpsight::device {
namespace {

constexpr double most_unlikeness = 0.025;
/// The count of cold lines is rough, and only has to tell a warm start from a cold one.
constexpr LikeGroups::Shares first_weights{1, 1, 1, 1, 1, 0.25};
/// So a measure never differs by more than half within a group, nor by more than five times what has been seen.
constexpr double least_weight = 0.05, least_change = 0.005;
constexpr std::size_t groups_to_learn_from = 16;

double gap(double one, double other, double whole) { return one == other ? 0 : std::abs(one - other) / whole; }

LikeGroups::Shares differences(const sys::Workload& one, const sys::Workload& other) {
  const auto share = [](std::uint64_t a, std::uint64_t b, std::uint64_t whole = 0) {
    return gap(static_cast<double>(a), static_cast<double>(b), static_cast<double>(std::max({a, b, whole})));
  };
  return {share(one.instructions, other.instructions),
          share(one.longest_warp, other.longest_warp),
          share(one.requests, other.requests),
          share(one.lines, other.lines),
          share(one.atomic_repeats, other.atomic_repeats),
          share(one.cold_lines, other.cold_lines, std::max(one.lines, other.lines))};
}

}  // namespace

double LikeGroups::Group::unlikeness(const sys::Workload& work) const {
  const Shares shares = differences(first, work);
  double largest = 0;
  for (std::size_t measure = 0; measure < measures; ++measure)
    largest = std::max(largest, weights[measure] * shares[measure]);
  return largest;
}

LikeGroups::Group& LikeGroups::group_for(const sys::Workload& work, std::uint32_t new_number) {
  const auto nearest = std::ranges::min_element(groups_, {}, [&](const Group& one) { return one.unlikeness(work); });
  if (nearest != groups_.end() && nearest->unlikeness(work) <= most_unlikeness) return *nearest;
  return groups_.emplace_back(Group{new_number, work, first_weights, SamplePlan{new_number, work.instructions}});
}

/// Each measure gets the blame for all of a difference in time, as it is not known which one caused it.
void LikeGroups::add_sample(std::uint32_t number, Cycle cycles, double steady_cycles) {
  Group& group = *std::ranges::lower_bound(groups_, number, {}, &Group::number);
  group.plan.add(static_cast<double>(cycles));
  group.timed_cycles += static_cast<double>(cycles);
  group.steady_cycles += steady_cycles;
  const double own = group.plan.samples().mean();
  Shares work{}, time{};
  for (const Group& other : std::span{groups_}.last(std::min(groups_.size(), groups_to_learn_from))) {
    const double mean = other.plan.samples().mean();
    const Shares shares = differences(group.first, other.first);
    for (std::size_t measure = 0; measure < measures; ++measure) {
      if (mean == 0 || shares[measure] == 0) continue;
      work[measure] += shares[measure];
      time[measure] += gap(own, mean, std::max(own, mean)) + least_change;
    }
  }
  for (std::size_t measure = 0; measure < measures; ++measure) {
    if (work[measure] > 0)
      group.weights[measure] = std::clamp(time[measure] / work[measure], least_weight, first_weights[measure]);
  }
}

}  // namespace warpsight::device
