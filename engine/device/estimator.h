#pragma once

#include <map>
#include <memory>

#include "engine/device/launch_policy.h"
#include "engine/device/like_groups.h"

namespace warpsight::device {

/// `--estimate`. Of the launches that another policy would time, it times a sample of each group of like ones. They are
/// alike if they have one kernel and one shape, and a rehearsal shows that they do the same work.
class Estimator final : public LaunchPolicy {
 public:
  Estimator(std::unique_ptr<LaunchPolicy> chooser, unsigned sms) : chooser_(std::move(chooser)), sms_(sms) {}

  LaunchMode at_start(const StartingLaunch& launch) override;
  sys::Likeness likeness() const override { return likeness_; }
  void at_end(std::uint32_t group, Cycle cycles, double steady_cycles) override;

  bool rehearses() const override { return true; }
  bool heeds_profiler() const override { return chooser_->heeds_profiler(); }
  std::vector<std::string> final_warnings() const override;
  void serialize(Archive& archive) override;

 private:
  /// The address of its code, then its shape and route.
  using Key = std::array<std::uint64_t, 8>;

  struct Kernel {
    LikeGroups groups;
    std::uint32_t refusals = 0;  ///< Rehearsals in a row that could not be finished.

    void serialize(Archive& archive) { archive(groups, refusals); }
  };

  Key key_of(const StartingLaunch& launch) const;

  std::unique_ptr<LaunchPolicy> chooser_;
  unsigned sms_;
  std::map<Key, Kernel> kernels_;
  std::vector<Key> keys_;  ///< By group.
  double cycles_ = 0;      ///< Of all groups' launches.
  sys::Likeness likeness_;
  std::uint64_t wanted_ = 0, traced_ = 0, accompanied_ = 0, refused_ = 0;  ///< Launches, for the warnings.
};

}  // namespace warpsight::device
