#include <random>
#include <utility>

#include "logformat/remote/control.h"
#include "logformat/store/repair.h"
#include "support/files.h"
#include "tests/logformat/live_rig.h"

namespace warpsight::log {
namespace {

// This writer commits so often that most kills land in the middle of a commit.
TEST(Crash, AKillDuringACommitLosesNoEarlierSampleAndShowsNoWrongOne) {
  std::mt19937 random{4};
  for (int trial = 0; trial < kills_wanted(12); ++trial) {
    FakeRun run{{.commit_every = 1 + random() % 90}};
    std::uint64_t seen = 0;
    {
      Reader attached{run.path()};
      const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds{random() % 60'000};
      while (std::chrono::steady_clock::now() < end) {
        attached.refresh();
        ASSERT_EQ(attached.catalog().status, Status::Running);
        ASSERT_GE(attached.catalog().samples, std::exchange(seen, attached.catalog().samples));
        ASSERT_TRUE(holds_numbered_samples(attached));
      }
      run.kill();
      ASSERT_TRUE(attached.refresh());
      ASSERT_TRUE(attached.catalog().crashed);
      ASSERT_EQ(attached.catalog().status, Status::Interrupted);
      ASSERT_GE(attached.catalog().samples, seen);
      ASSERT_TRUE(holds_numbered_samples(attached));
      seen = attached.catalog().samples;
    }
    ASSERT_TRUE(repair(run.path()));
    Reader repaired{run.path()};
    ASSERT_FALSE(repaired.catalog().crashed);
    ASSERT_EQ(repaired.catalog().samples, seen);
    ASSERT_TRUE(holds_numbered_samples(repaired, seen));
  }
}

TEST(Crash, RepairKeepsEverythingAndMakesAnOrdinaryFile) {
  FakeRun run{{.paused = true}};
  send_control(run.path(), "detail on");
  send_control(run.path(), "step 1005");
  EXPECT_TRUE(contains(input_error_of([&] { repair(run.path()); }), "still writing"));
  run.kill();
  EXPECT_TRUE(list_runs().empty());
  EXPECT_TRUE(std::filesystem::is_empty(run.folder / "runs"));
  EXPECT_TRUE(repair(run.path()));
  EXPECT_FALSE(repair(run.path()));

  Reader reader{run.path()};
  EXPECT_EQ(reader.catalog().cycles, 1005);
  EXPECT_EQ(reader.catalog().kernels.size(), 1);
  EXPECT_EQ(reader.detail({}, none).issues.size(), 100);
  EXPECT_EQ(reader.snapshot(reader.catalog().snapshots.size() - 1).queues.at(0).name, "L1 MSHRs");
  const ShellResult sum =
      python(run.folder, "import h5py\nprint(h5py.File('live.h5')['metrics/sm.warp_instructions'][:].sum())");
  if (contains(sum.output, "No module named")) GTEST_SKIP() << "needs h5py";
  EXPECT_EQ(sum.output, std::to_string(reader.totals().counts[0]) + '\n');
}

TEST(Crash, AFullDiskStopsTheRunAndWhatWasWrittenOpens) {
  for (const std::uint64_t limit : {300'000, 333'333, 600'001}) {
    FakeRun run{{.commit_every = 50, .file_limit = limit}};
    EXPECT_EQ(run.exit_status(), 1);
    EXPECT_TRUE(contains(read_file(run.folder / "error", 1000), run.path() + ": cannot write the log: File too large"));
    Reader reader{run.path()};
    EXPECT_GT(reader.catalog().samples, 0);
    EXPECT_TRUE(holds_numbered_samples(reader));
  }
}

TEST(Crash, ALogWhoseHeartBeatsOnAnotherHostIsNeitherRepairedNorReplaced) {
  FakeRun run{{.paused = true, .host = "elsewhere"}};
  run.kill();  // Its lock is gone, as if it had never crossed the network.
  EXPECT_TRUE(contains(input_error_of([&] { repair(run.path()); }), "a run on elsewhere is still writing"));
  EXPECT_TRUE(contains(input_error_of([&] { check_replaceable(run.path()); }), "a run on elsewhere is still writing"));
}

}  // namespace
}  // namespace warpsight::log
