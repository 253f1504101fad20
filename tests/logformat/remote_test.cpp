#include "logformat/remote/remote.h"

#include <csignal>
#include <cstdlib>

#include "logformat/remote/control.h"
#include "logformat/report/stats.h"
#include "support/files.h"
#include "tests/logformat/live_rig.h"

namespace warpsight::log {
namespace {

/// In place of ssh, a script runs the command here, and leaves its process id.
class Remote : public ::testing::Test {
 protected:
  Remote() {
    use_script("echo Welcome to the lab; echo $$ > " + (run.folder / "pid").string() + "; shift; exec \"$@\"");
    setenv("WARPSIGHT_REMOTE", (testing::binary_dir() / "bin/warpsight").c_str(), 1);
  }

  void use_script(const std::string& script) {
    setenv("WARPSIGHT_SSH", ("sh " + run.folder.write("login", script).string()).c_str(), 1);
  }

  FakeRun run{{.paused = true}};
  std::string remote_path = "lab:" + run.path();
};

TEST_F(Remote, ARunIsWatchedAndSteeredAsIfItWereHere) {
  Reader reader{remote_path};
  EXPECT_EQ(list_runs("lab").at(0).log, remote_path);
  send_control(run.path(), "detail on");
  EXPECT_TRUE(contains(send_control(remote_path, "step 6000"), "paused at cycle 6,000"));
  EXPECT_TRUE(reader.refresh());
  EXPECT_FALSE(reader.refresh());
  EXPECT_TRUE(holds_numbered_samples(reader));
  EXPECT_EQ(reader.detail({0, 100}, none).issues.size(), 10);
  EXPECT_EQ(reader.snapshot(0).warps.at(0).sm, 3);
  Reader local{run.path()};
  EXPECT_EQ(stats_text(reader, {}), stats_text(local, {}));
  run.kill();
  EXPECT_TRUE(reader.refresh());
  EXPECT_TRUE(reader.catalog().crashed);
}

TEST_F(Remote, ADroppedConnectionIsReportedAndThenMadeAgain) {
  Reader reader{remote_path};
  kill(std::stoi(read_file(run.folder / "pid", 100)), SIGKILL);
  send_control(run.path(), "step 2000");
  EXPECT_THROW(reader.refresh(), ConnectionError);
  EXPECT_TRUE(reader.refresh());
  EXPECT_EQ(reader.catalog().kernels.size(), 2);
  EXPECT_TRUE(holds_numbered_samples(reader));
}

TEST_F(Remote, ErrorsNameTheHostAndTheCause) {
  EXPECT_TRUE(contains(input_error_of([] { Reader reader{"lab:/no/such.h5"}; }), "lab: /no/such.h5: cannot open it"));
  EXPECT_TRUE(contains(input_error_of([] { Reader reader{"-oOption:x"}; }), "cannot start with a dash"));
  use_script("echo 'warpsight: not found' >&2");
  const ShellResult result = run_tool("ps lab");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.output, "(warpsight: not found); name warpsight's path there in WARPSIGHT_REMOTE"));
}

TEST(RemotePaths, OnlyAColonBeforeAnySlashNamesAHost) {
  EXPECT_EQ(split_remote("me@lab:runs/a:b.h5")->host, "me@lab");
  EXPECT_EQ(split_remote("me@lab:runs/a:b.h5")->path, "runs/a:b.h5");
  EXPECT_FALSE(split_remote("./a:b.h5"));
  EXPECT_FALSE(split_remote("a.h5"));
}

}  // namespace
}  // namespace warpsight::log
