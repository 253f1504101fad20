#include "logformat/remote/control.h"

#include <csignal>
#include <random>

#include "support/socket.h"
#include "tests/logformat/live_rig.h"

namespace warpsight::log {
namespace {

class Control : public ::testing::Test {
 protected:
  std::string send(const std::string& command) {
    const std::string answer = send_control(run.path(), command);
    reader.refresh();
    return answer;
  }

  std::uint64_t resume_until_paused() {
    send("resume");
    EXPECT_TRUE(eventually([&] { return list_runs().at(0).status == Status::Paused; }));
    reader.refresh();
    return reader.catalog().cycles;
  }

  std::string socket_path() const {
    for (const auto& file : std::filesystem::directory_iterator{run.folder / "runs"}) {
      if (file.is_socket()) return file.path();
    }
    return {};
  }

  FakeRun run{{.paused = true}};
  Reader reader{run.path()};
};

TEST_F(Control, EachCommandReturnsOnceTheLogShowsIt) {
  EXPECT_EQ(send("step 37"), "paused at cycle 37");
  EXPECT_EQ(reader.catalog().status, Status::Paused);
  EXPECT_EQ(reader.catalog().cycles, 37);
  send("step 1");
  EXPECT_EQ(reader.catalog().cycles, 38);
  EXPECT_EQ(reader.catalog().snapshots.back().first_cycle, 38);
  EXPECT_EQ(send("next"), "paused at cycle 1,000 (launch 1, k1)");
  send("resume");
  EXPECT_EQ(reader.catalog().status, Status::Running);
  send("pause");
  EXPECT_EQ(reader.catalog().status, Status::Paused);
  EXPECT_TRUE(holds_numbered_samples(reader));
  send("stop");
  EXPECT_EQ(reader.catalog().status, Status::Interrupted);
  EXPECT_FALSE(reader.catalog().crashed);
  EXPECT_TRUE(list_runs().empty());
  EXPECT_TRUE(contains(input_error_of([&] { send("pause"); }), "no run on this machine is writing it"));
}

TEST_F(Control, TheLogListsBreaksSaysWhichFiredAndWarnsOfAnUnknownKernel) {
  send("next");
  EXPECT_TRUE(contains(send("break kernel kk1"), "warning: no kernel so far is named \"kk1\""));
  EXPECT_TRUE(contains(send("break kernel 1"), "launch 1 has started already"));
  send("clear kernel 1");
  EXPECT_TRUE(contains(input_error_of([&] { send("clear 5"); }), "there is no break \"5\"; there are: kernel kk1"));
  send("break 1500");
  const std::vector<BreakInfo>& breaks = reader.catalog().steering.breaks;
  ASSERT_EQ(breaks.size(), 2);
  EXPECT_EQ(breaks[1], BreakInfo{"1500"});
  EXPECT_EQ(resume_until_paused(), 1500);
  EXPECT_EQ(reader.catalog().steering.pause_reason, "break 1500");
  ASSERT_EQ(breaks.size(), 1);
  EXPECT_FALSE(breaks[0].warning.empty());
  send("step 1");
  EXPECT_EQ(reader.catalog().steering.pause_reason, "");
}

TEST_F(Control, BreaksPauseOnceAtACycleAKernelOrAFormula) {
  send("break sm.ipc >= 0");  // True of every sample, but only one has a warp.
  send("break kernel k3");
  send("break kernel 4");
  EXPECT_TRUE(contains(send("break 1234"), "breaks: sm.ipc >= 0, kernel k3, kernel 4, 1234"));
  EXPECT_EQ(resume_until_paused(), 1234);
  EXPECT_EQ(resume_until_paused(), 3000);
  EXPECT_EQ(resume_until_paused(), 4000);
  EXPECT_EQ(resume_until_paused(), 7770);
  EXPECT_EQ(list_runs().at(0).pause_reason, "break sm.ipc >= 0");
  send("break 7800");
  send("clear");
  EXPECT_EQ(send("step 100"), "paused at cycle 7,870");
}

TEST_F(Control, CyclesMayBeTypedAsTheyArePrinted) {
  EXPECT_EQ(send("Step 1,000"), "paused at cycle 1,000");
  send("break 2e3");
  EXPECT_EQ(resume_until_paused(), 2000);
}

TEST_F(Control, DetailIsRecordedOnlyWhileItIsOn) {
  for (const char* command : {"step 100", "detail on", "step 30", "detail off", "step 100"}) send(command);
  EXPECT_EQ(reader.detail({}, none).issues.size(), 3);
}

TEST_F(Control, PsListsARunEvenWhileItIsSuspended) {
  send("step 2500");
  kill(run.process(), SIGSTOP);
  const std::vector<RunStatus> runs = list_runs();
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(std::tuple(runs[0].log, runs[0].cycle, runs[0].kernel_name, runs[0].blocks_done),
            std::tuple(run.path(), 2500, "k2", 500));
  EXPECT_TRUE(contains(run_tool("ps").output, run.path()));
  EXPECT_TRUE(contains(run_tool("ps --json").output, "\"status\": \"paused\""));
}

TEST_F(Control, WrongCommandsAreRefusedAndChangeNothing) {
  for (const char* command : {"jump", "step", "step -1", "step 1x", "step 1,5", "break kernel", "pause now", "detail",
                              "break", "break sm.icp"}) {
    EXPECT_EQ(run_tool("ctl " + run.path() + ' ' + command).status, 2) << command;
  }
  EXPECT_EQ(run_tool("ctl " + run.path() + " step 5").output, "paused at cycle 5\n");
}

TEST_F(Control, SilentNoisyAndVanishingClientsDoNotHoldUpTheRun) {
  std::mt19937 random{5};
  std::vector<Socket> clients;
  for (int client = 0; client < 100; ++client) {
    std::string noise(client % 3 == 0 ? 0 : random() % 20'000, '\0');
    for (char& letter : noise) letter = static_cast<char>(client % 3 == 1 ? random() : 'a');
    clients.push_back(Socket::connect(socket_path()));
    clients.back().send(noise);
    if (client % 5 == 0) clients.pop_back();
  }
  EXPECT_EQ(send("step 500"), "paused at cycle 500");
}

TEST_F(Control, OnlyItsUserCanReachTheSocket) {
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(socket_path()).permissions(), perms::owner_read | perms::owner_write);
  EXPECT_EQ(std::filesystem::status(run.folder / "runs").permissions(), perms::owner_all);
  std::filesystem::permissions(run.folder / "runs", perms::all);
  EXPECT_THROW(list_runs(), std::runtime_error);
}

}  // namespace
}  // namespace warpsight::log
