#include "engine/device/like_groups.h"

#include <gtest/gtest.h>

namespace warpsight::device {
namespace {

sys::Workload work_of(std::uint64_t instructions, std::uint64_t lines) {
  return {{.instructions = instructions, .longest_warp = 10, .requests = 10}, lines};
}

/// Two groups that differ in their lines by a fifth, and have been timed.
LikeGroups timed_pair(Cycle first, Cycle second) {
  LikeGroups groups;
  groups.add_sample(groups.group_for(work_of(1000, 800), 0).number, first, 0);
  groups.add_sample(groups.group_for(work_of(1000, 1000), 1).number, second, 0);
  return groups;
}

TEST(LikeGroups, AtFirstOnlyWorkWithinAFewPercentIsAlike) {
  LikeGroups groups;
  EXPECT_EQ(groups.group_for(work_of(1000, 100), 0).number, 0);
  EXPECT_EQ(groups.group_for(work_of(1020, 100), 1).number, 0);
  EXPECT_EQ(groups.group_for(work_of(1040, 100), 1).number, 1);
  EXPECT_EQ(groups.group_for(work_of(1000, 104), 2).number, 2);
}

TEST(LikeGroups, AMeasureThatLeftTheTimeAloneMayDifferMoreButNoOther) {
  LikeGroups groups = timed_pair(5000, 5010);
  EXPECT_EQ(groups.group_for(work_of(1000, 1300), 2).number, 1);
  EXPECT_EQ(groups.group_for(work_of(1000, 2100), 2).number, 2);
  EXPECT_EQ(groups.group_for(work_of(1040, 1000), 3).number, 3);
}

TEST(LikeGroups, AMeasureThatTheTimeFollowedMayNot) {
  LikeGroups groups = timed_pair(4000, 5000);
  EXPECT_EQ(groups.group_for(work_of(1000, 1040), 2).number, 2);
}

}  // namespace
}  // namespace warpsight::device
