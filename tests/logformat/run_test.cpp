// The real simulator, watched and steered.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "logformat/control.h"
#include "logformat/stats.h"
#include "tests/logformat/live_rig.h"

namespace warpsight::log {
namespace {

class LiveRun : public ::testing::Test {
 protected:
  LiveRun() { setenv("WARPSIGHT_RUNTIME_DIR", (folder / "runs").c_str(), 1); }
  ~LiveRun() override {
    if (process != 0) end(SIGKILL);
  }

  static std::string run_arguments(const std::string& options, const std::string& log) {
    const std::filesystem::path inputs = testing::source_dir() / "tests/compatibility/v1";
    return "run --quiet " + options + " -o " + log + " --gpu \"" + (inputs / "gpu.toml").string() + "\" \"" +
           (inputs / "launch.toml").string() + '"';
  }

  void start(const std::string& options) {
    const std::string command =
        "exec \"" + (testing::binary_dir() / "bin/warpsight").string() + "\" " + run_arguments(options, path);
    const char* words[] = {"sh", "-c", command.c_str(), nullptr};
    ASSERT_EQ(posix_spawnp(&process, "sh", nullptr, nullptr, const_cast<char**>(words), environ), 0);
    ASSERT_TRUE(eventually([&] { return !list_runs().empty() && list_runs()[0].status == Status::Paused; }));
    reader.emplace(path);
  }

  const Catalog& send(const std::string& command) {
    send_control(path, command);
    reader->refresh();
    return reader->catalog();
  }

  /// Returns the exit status.
  int end(int signal = 0) {
    int status = 0;
    kill(process, signal);
    waitpid(process, &status, 0);
    process = 0;
    if (reader) reader->refresh();
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  testing::ScratchFolder folder;
  std::string path = folder / "live.h5";
  pid_t process = 0;
  std::optional<Reader> reader;
};

TEST_F(LiveRun, PausesStepsAndDetailChangeNoCounter) {
  ASSERT_NO_FATAL_FAILURE(start("--paused"));
  EXPECT_EQ(reader->catalog().cycles, 0);
  std::uint64_t cycle = 0;
  std::size_t most_warps = 0;
  for (const int cycles : {1, 333, 700, 1, 63, 257}) {
    send(cycles == 700 ? "detail on" : "detail off");
    EXPECT_EQ(send("step " + std::to_string(cycles)).cycles, cycle += cycles);
    EXPECT_EQ(reader->totals().range.to, cycle);
    most_warps = std::max(most_warps, reader->snapshot(reader->catalog().snapshots.size() - 1).warps.size());
  }
  EXPECT_GT(most_warps, 0);
  EXPECT_FALSE(reader->detail({}, none).issues.empty());
  EXPECT_EQ(send("next").kernels.back().start_cycle, reader->catalog().cycles);
  send("resume");
  EXPECT_EQ(end(), 0);

  ASSERT_EQ(run_tool(run_arguments("", folder / "alone.h5")).status, 0);
  Reader alone{folder / "alone.h5"};
  for (const auto by : {StatsQuery::By::Run, StatsQuery::By::Kernel, StatsQuery::By::Line, StatsQuery::By::Buffer}) {
    EXPECT_EQ(stats_csv(*reader, {.by = by}), stats_csv(alone, {.by = by}));
  }
}

TEST_F(LiveRun, StopFinishesTheLogBeforeItAnswers) {
  ASSERT_NO_FATAL_FAILURE(start("--break 777"));
  EXPECT_EQ(send("stop").status, Status::Interrupted);
  EXPECT_EQ(reader->catalog().cycles, 777);
  EXPECT_FALSE(reader->catalog().crashed);
  EXPECT_EQ(end(), 3);
}

TEST_F(LiveRun, ASignalEndsAPauseAtAFormula) {
  ASSERT_NO_FATAL_FAILURE(start("--break 'shared.bank_conflicts > 0'"));
  EXPECT_EQ(end(SIGTERM), 3);
  EXPECT_EQ(reader->catalog().status, Status::Interrupted);
  EXPECT_FALSE(reader->catalog().crashed);
  const auto conflicts_before = [&](std::uint64_t cycle) {
    return reader->layout().sum(reader->totals({0, cycle}).counts, "shared.bank_conflicts");
  };
  EXPECT_GT(conflicts_before(reader->catalog().cycles), 0);
  EXPECT_EQ(conflicts_before(reader->catalog().cycles - 256), 0);
  EXPECT_TRUE(std::filesystem::is_empty(folder / "runs"));
}

TEST_F(LiveRun, AWrongBreakIsRefusedBeforeTheLogIsMade) {
  const ShellResult result = run_tool(run_arguments("--break 'sm.icp < 1'", path));
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.output, "did you mean \"sm.ipc\""));
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace warpsight::log
