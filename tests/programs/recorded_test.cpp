#include <gtest/gtest.h>

#include <iterator>
#include <sstream>

#include "support/files.h"
#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

class Recorded : public CudaTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(Recorded, ResultsAreThoseOfAnH100) {
  const std::string expected =
      read_text_file(source_dir() / "tests/programs/cuda/recorded" / (GetParam() + ".h100"), 1 << 20);
  EXPECT_EQ(run({"--functional", cuda_program(GetParam())}).out, expected);
  EXPECT_EQ(run({"--set", "sm.count=32", cuda_program(GetParam())}).out, expected);
}
INSTANTIATE_TEST_SUITE_P(, Recorded,
                         ::testing::Values("products", "images", "tensors", "turns", "dialects", "kernel_traits"),
                         [](const auto& test) { return test.param; });

using AsynchronousCopies = CudaTest;

TEST_F(AsynchronousCopies, KeepTheirMbarrierWaitingUntilTheirDataHaveComeFromL2) {
  std::istringstream printed{run({"--set", "l2.latency=5000", cuda_program("async_waits")}).out};
  const std::vector<int> cycles{std::istream_iterator<int>{printed}, {}};
  ASSERT_EQ(cycles.size(), 4U);
  EXPECT_LT(cycles[0], 1000) << "with no copy to wait for";
  for (std::size_t copy = 1; copy < cycles.size(); ++copy) EXPECT_GT(cycles[copy], 5000) << copy;
}

}  // namespace
}  // namespace warpsight::testing
