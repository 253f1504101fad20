#include <gtest/gtest.h>

#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

using PipelinedGemm = CudaTest;

TEST_F(PipelinedGemm, IsRightHoweverLateOneWarpIs) {
  for (const std::string nanoseconds : {"0", "3000"}) {
    EXPECT_EQ(run({cuda_program("pipelined_gemm"), nanoseconds}).out, "PASS\n") << nanoseconds;
    EXPECT_EQ(run({"--functional", cuda_program("pipelined_gemm"), nanoseconds}).out, "PASS\n") << nanoseconds;
  }
}

TEST_F(PipelinedGemm, CountsTheWaitsForItsTiles) {
  ASSERT_EQ(run({cuda_program("pipelined_gemm")}).out, "PASS\n");
  // Each consumer's first tile comes from L2 at best, which takes over 200 cycles.
  EXPECT_GT(total("shared.mbarrier_waits"), 0);
  EXPECT_GT(total("shared.mbarrier_wait_cycles"), 200);
}

TEST_F(PipelinedGemm, WritesEachTileOnceThoughAWholeWarpStoresIt) {
  ASSERT_EQ(run({cuda_program("pipelined_gemm")}).out, "PASS\n");
  constexpr std::uint64_t result_bytes = 512 * 192 * sizeof(float), sector_bytes = 32;
  EXPECT_EQ(total("l1.bulk_store_sectors"), result_bytes / sector_bytes);
}

using WarpgroupProduct = UserTest;

TEST_F(WarpgroupProduct, ThatOneWarpNeverReachesIsAProvedHang) {
  folder.write("a.ptx", R"(.version 8.0
      .target sm_90a
      .address_size 64
      .entry k() {
        .reg .pred last; .reg .u32 thread;
        mov.u32 thread, %tid.x;
        setp.ge.u32 last, thread, 96;
        @last bar.sync 0;
        wgmma.fence.sync.aligned;
      })");
  const Outcome outcome = run({folder.write("a.toml", "ptx = 'a.ptx'\n[[launch]]\ngrid = 1\nblock = 128\n")});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.err, "a.ptx:9"));
  EXPECT_TRUE(contains(outcome.err, "waits for the other warps of its warpgroup"));
}

}  // namespace
}  // namespace warpsight::testing
