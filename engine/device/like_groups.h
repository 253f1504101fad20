#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "engine/base/archive.h"
#include "engine/device/sample_plan.h"
#include "engine/system/workload.h"

namespace warpsight::device {

/// The launches of one kernel and shape, in groups whose work is so alike that their time should be too.
///
/// At first, a measure of work that differs by 1% is taken to change the time by 1%. Once groups that differ in it have
/// been timed, it counts for only as much as their times did differ.
class LikeGroups {
 public:
  static constexpr std::size_t measures = 6;
  using Shares = std::array<double, measures>;

  struct Group {
    std::uint32_t number = 0;
    sys::Workload first;  ///< Each member is like this one, so a slow drift cannot carry the group along.
    Shares weights{};
    SamplePlan plan;
    double timed_cycles = 0, steady_cycles = 0;  ///< Of its samples.

    /// To four places, so that rounding errors do not pass for a change of the clock.
    double slowness() const { return timed_cycles == 0 ? 1 : std::round(1e4 * steady_cycles / timed_cycles) / 1e4; }

    /// The share by which a launch's time may differ from the first's.
    double unlikeness(const sys::Workload& work) const;
  };

  /// The nearest that is near enough, or else a new one with this number.
  Group& group_for(const sys::Workload& work, std::uint32_t new_number);
  void add_sample(std::uint32_t number, Cycle cycles, double steady_cycles);

  void serialize(Archive& archive) { archive(groups_); }

 private:
  std::vector<Group> groups_;  ///< By number.
};

}  // namespace warpsight::device
