#include "support/cores.h"

#include <gtest/gtest.h>

namespace warpsight {
namespace {

TEST(Cores, AContainersQuotaIsRoundedUp) {
  EXPECT_EQ(cores_of_quota("200000 100000"), 2);
  EXPECT_EQ(cores_of_quota("50000 100000"), 1);
  EXPECT_EQ(cores_of_quota("max 100000"), std::nullopt);
  EXPECT_EQ(cores_of_quota(""), std::nullopt);
}

}  // namespace
}  // namespace warpsight
