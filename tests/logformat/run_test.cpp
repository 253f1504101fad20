// The real simulator, watched, steered and killed. Under tests/live/with_sshd.sh, all that goes through ssh.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>
#include <utility>

#include "logformat/remote/control.h"
#include "logformat/report/stats.h"
#include "logformat/store/repair.h"
#include "support/files.h"
#include "support/shell_word.h"
#include "tests/logformat/live_rig.h"

namespace warpsight::log {
namespace {

std::string tool_in_shell() { return shell_word((testing::binary_dir() / "bin/warpsight").string()); }
std::string source_in_shell(const char* path) { return shell_word((testing::source_dir() / path).string()); }

pid_t start_in_shell(const std::string& command) {
  const char* words[] = {"sh", "-c", command.c_str(), nullptr};
  pid_t process = 0;
  if (posix_spawnp(&process, "sh", nullptr, nullptr, const_cast<char**>(words), environ) != 0) std::abort();
  return process;
}

/// Whether `log` has the same totals as the start of `whole`, and the same counts by SM in its `last` samples.
::testing::AssertionResult is_start_of(Reader& log, Reader& whole, std::uint64_t interval, std::uint64_t last) {
  if (log.catalog().samples == 0) return ::testing::AssertionSuccess();
  const Totals totals = log.totals();
  if (totals.counts != whole.totals(totals.range).counts) return ::testing::AssertionFailure() << "a total differs";
  SeriesQuery query{{}, {{log.layout().find_metric("sm.warp_states")}}, SeriesQuery::Split::Units};
  const std::uint64_t end = totals.range.to / interval;
  for (std::uint64_t edge = end - std::min(end, last); edge <= end; ++edge) query.edges.push_back(edge * interval);
  if (log.series(query).counts == whole.series(query).counts) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "a sample before cycle " << totals.range.to << " differs";
}

class LiveRun : public ::testing::Test {
 protected:
  LiveRun() { setenv("WARPSIGHT_RUNTIME_DIR", (folder / "runs").c_str(), 1); }
  ~LiveRun() override {
    reader.reset();
    if (process != 0) end(SIGKILL);
  }

  std::string run_arguments(const std::string& options, const std::string& log) const {
    return "run --quiet " + options + " -o " + log + " --gpu " + source_in_shell("tests/compatibility/v1/gpu.toml") +
           ' ' + target;
  }

  void launch(const std::string& options) {
    process = start_in_shell("exec " + tool_in_shell() + ' ' + run_arguments(options, path));
  }

  bool is_paused() const {
    const std::vector<RunStatus> runs = list_runs(host);
    return !runs.empty() && runs[0].status == Status::Paused && runs[0].log == name;
  }

  void start(const std::string& options) {
    launch(options);
    ASSERT_TRUE(eventually([&] { return is_paused(); }));
    reader.emplace(name);
  }

  const Catalog& send(const std::string& command) {
    send_control(name, command);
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

  void expect_counters_of_unwatched_run() {
    ASSERT_EQ(run_tool(run_arguments("", folder / "alone.h5")).status, 0);
    Reader alone{folder / "alone.h5"};
    for (const auto by : {StatsQuery::By::Run, StatsQuery::By::Kernel, StatsQuery::By::Line, StatsQuery::By::Buffer}) {
      EXPECT_EQ(stats_csv(*reader, {.by = by}), stats_csv(alone, {.by = by}));
    }
  }

  /// Pauses a run of a program that only sleeps, and returns that program's process.
  pid_t pause_sleeper() {
    const std::filesystem::path id = folder / "id";
    target = "sh -c 'echo $$ >" + id.string() + "; exec sleep 100'";
    launch("");
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(id) && !std::filesystem::is_empty(id); }));
    reader.emplace(name);
    EXPECT_EQ(send("pause").status, Status::Paused);
    return std::stoi(read_file(id, 100));
  }

  static bool is_gone(pid_t program) {
    return !contains(shell("cat /proc/" + std::to_string(program) + "/cmdline").output, "sleep");
  }

  testing::ScratchFolder folder;
  const std::string path = folder / "live.h5";
  const std::string host = std::getenv("WARPSIGHT_TEST_HOST") != nullptr ? std::getenv("WARPSIGHT_TEST_HOST") : "";
  const std::string name = host.empty() ? path : host + ':' + path;
  const std::string long_target = source_in_shell("samples/transpose/before.toml");
  std::string target =
      "--save-to " + folder.path().string() + ' ' + source_in_shell("tests/compatibility/v1/launch.toml");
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
  expect_counters_of_unwatched_run();
}

TEST_F(LiveRun, AStuckAndThenKilledViewerChangesNothing) {
  if (!std::filesystem::exists(testing::binary_dir() / "bin/warpsight-gui")) GTEST_SKIP() << "needs the viewer";
  ASSERT_NO_FATAL_FAILURE(start("--break 500"));
  const pid_t viewer = start_in_shell("export QT_QPA_PLATFORM=offscreen XDG_CONFIG_HOME=" + folder.path().string() +
                                      "; exec " + tool_in_shell() + " view " + path);
  EXPECT_TRUE(eventually(
      [&] { return shell("ls -l /proc/" + std::to_string(viewer) + "/fd | grep -qF " + path).status == 0; }));
  kill(viewer, SIGSTOP);
  EXPECT_EQ(send("step 500").cycles, 1000);
  kill(viewer, SIGKILL);
  waitpid(viewer, nullptr, 0);
  send("resume");
  EXPECT_EQ(end(), 0);
  expect_counters_of_unwatched_run();
}

TEST_F(LiveRun, AKillAtAnyMomentLosesNoCommittedSampleAndShowsNoWrongOne) {
  constexpr std::uint64_t interval = 16;
  const std::string options = "--sample-interval " + std::to_string(interval);
  target = long_target;
  ASSERT_EQ(run_tool(run_arguments(options, folder / "whole.h5")).status, 0);
  Reader whole{folder / "whole.h5"};

  std::mt19937 random{6};
  for (int trial = 0; trial < kills_wanted(3); ++trial) {
    SCOPED_TRACE(trial);
    std::filesystem::remove(path);
    launch(options);
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path); }));
    reader.emplace(name);
    std::uint64_t seen = 0;
    const auto look = [&] {
      reader->refresh();
      EXPECT_GE(reader->catalog().samples, std::exchange(seen, reader->catalog().samples));
      EXPECT_TRUE(is_start_of(*reader, whole, interval, 200));
    };
    // The killer keeps its own time, so that the reader too is caught at any point.
    const std::chrono::microseconds delay{random() % 700'000};
    std::thread killer{[&] {
      std::this_thread::sleep_for(delay);
      kill(process, SIGKILL);
    }};
    for (look(); reader->catalog().live(); look()) std::this_thread::sleep_for(std::chrono::milliseconds{10});
    killer.join();
    end();
    const bool crashed = reader->catalog().crashed;
    EXPECT_EQ(reader->catalog().status, crashed ? Status::Interrupted : Status::Finished);

    reader.reset();
    EXPECT_TRUE(repair(path) || !crashed);
    Reader repaired{path};
    EXPECT_FALSE(repaired.catalog().crashed);
    EXPECT_EQ(repaired.catalog().samples, seen);
    ASSERT_TRUE(is_start_of(repaired, whole, interval, seen));
  }
}

TEST_F(LiveRun, AFullDiskEndsItWithTheLogsNameAndWhatWasWrittenOpens) {
  target = long_target;
  const ShellResult result =
      shell("ulimit -f 4000; " + tool_in_shell() + ' ' + run_arguments("--sample-interval 4", path));
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.output, path + ": cannot write the log"));
  EXPECT_EQ(Reader{name}.catalog().status, Status::Interrupted);
}

TEST_F(LiveRun, APauseEndsWhenTheProgramDies) {
  const pid_t program = pause_sleeper();
  send("break 1");
  kill(program, SIGKILL);
  ASSERT_TRUE(eventually([&] { return reader->refresh() && !reader->catalog().live(); }));
  EXPECT_EQ(end(), 128 + SIGKILL);
  EXPECT_EQ(reader->catalog().status, Status::Interrupted);
  EXPECT_FALSE(reader->catalog().crashed);
}

TEST_F(LiveRun, NoSignalToAPausedRunLeavesItsProgramBehind) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    std::filesystem::remove(folder / "id");
    const pid_t program = pause_sleeper();
    EXPECT_EQ(end(signal), signal == SIGKILL ? -1 : 3);
    EXPECT_EQ(reader->catalog().status, Status::Interrupted);
    EXPECT_EQ(reader->catalog().crashed, signal == SIGKILL);
    EXPECT_TRUE(eventually([&] { return is_gone(program); }));
    reader.reset();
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
