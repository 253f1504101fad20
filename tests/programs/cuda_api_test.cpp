#include <gtest/gtest.h>

#include <csignal>

#include "tests/programs/running.h"

namespace warpsight::testing {
namespace {

const std::filesystem::path scenarios_source = "tests/programs/cuda/scenarios.cu";

class Scenario : public CudaTest, public ::testing::WithParamInterface<std::string> {};

TEST_P(Scenario, BehavesAsCudaDocumentsWithEitherRuntime) {
  for (const char* program : {"scenarios", "scenarios_static"}) {
    const Outcome outcome = run({cuda_program(program), GetParam()});
    EXPECT_EQ(outcome.status, 0) << program << ": " << outcome;
    EXPECT_TRUE(contains(outcome.out, "scenario: PASS"));
  }
}
INSTANTIATE_TEST_SUITE_P(Runtime, Scenario,
                         ::testing::Values("properties", "refusals", "default_streams", "events", "threads",
                                           "host_memory", "late_helper", "graphs", "driver", "forked"),
                         [](const auto& test) { return test.param; });

using ExtraScenario = Scenario;

TEST_P(ExtraScenario, BehavesAsCudaDocuments) {
  const Outcome outcome = run({cuda_program("extras"), GetParam()});
  EXPECT_TRUE(contains(outcome.out, "scenario: PASS")) << outcome;
}
INSTANTIATE_TEST_SUITE_P(Runtime, ExtraScenario,
                         ::testing::Values("conditionals", "reset", "advice", "device_queries", "remapping", "pools",
                                           "vast", "updates"),
                         [](const auto& test) { return test.param; });

class Programs : public CudaTest {
 protected:
  Outcome scenario(const std::string& name, Words options = {}) const {
    options.insert(options.end(), {cuda_program("scenarios"), name});
    return run(options);
  }

  std::vector<bool> timed_kernels() const {
    std::vector<bool> timed;
    for (const log::LaunchRecord& kernel : catalog().kernels) timed.push_back(kernel.timed);
    return timed;
  }
};

TEST_F(Programs, SeeTheConfiguredGpu) {
  EXPECT_TRUE(contains(scenario("properties", {"--set", "sm.count=64", "--set", "l2.size=25MiB"}).out,
                       "9.0, 64 SMs, 26214400 bytes of L2"));
}

TEST_F(Programs, WorkThatIsQueuedAtExitStillRuns) {
  EXPECT_EQ(scenario("empty").status, 0);
  EXPECT_EQ(total("sm.blocks_completed"), 1U);
}

TEST_F(Programs, OneThatSkipsItsExitHandlersIsToldThatWorkMayBeMissing) {
  const Outcome outcome = scenario("vanish");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, "ended without waiting for its GPU work"));
  EXPECT_EQ(total("sm.blocks_completed"), 1U);
}

TEST_F(Programs, AnUntimedKernelThatIsStillEndingMayLeadToTheOneThatFreesATimedOne) {
  const Outcome outcome = scenario("late_helper", {"--kernels", "await"});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(Programs, TheLibraryRefusesASimulatorOfAnotherProtocol) {
  const Outcome outcome = run({"env", "WARPSIGHT_SOCKET=warpsight-cuda-v0-1", cuda_program("scenarios"), "empty"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.err, "from another build"));
}

TEST_F(Programs, ARefusedLaunchIsNotInTheLog) {
  scenario("refusals");
  EXPECT_EQ(catalog().kernels.size(), 1U);
}

TEST_F(Programs, AFaultIsStickyAndGivesStatusThreeEvenIfTheProgramSucceeds) {
  const Outcome outcome = scenario("sticky");
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_TRUE(contains(outcome.out, "PASS"));
  EXPECT_TRUE(contains(outcome.err, line_marked(scenarios_source, "// the store")));
}

TEST_F(Programs, AFaultOrAHangEndsOnlyTheProcessThatHadIt) {
  for (const char* mode : {"--cold-caches", "--functional"}) {
    const Outcome outcome = run(
        {mode, "sh", "-c", R"("$0" hang >/dev/null; "$0" sticky >/dev/null; "$0" graphs)", cuda_program("scenarios")});
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_EQ(outcome.out, "scenario: PASS\n") << outcome;
    EXPECT_TRUE(contains(outcome.err, line_marked(scenarios_source, "// the wait")));
    EXPECT_TRUE(contains(outcome.err, line_marked(scenarios_source, "// the store")));
    EXPECT_EQ(catalog().status, log::Status::Failed);
  }
}

TEST_F(Programs, EachProcessHasAHeapOfItsOwn) {
  EXPECT_EQ(run({"sh", "-c", R"("$0" reset && "$0" reset)", cuda_program("extras")}).status, 0);
}

TEST_F(Programs, AnOverrunIsAWarningUnlessStrict) {
  const Outcome outcome = scenario("overrun");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, line_marked(scenarios_source, "// the store")));
  EXPECT_TRUE(contains(outcome.err, "target"));
  EXPECT_EQ(scenario("overrun", {"--strict"}).status, 3);
}

TEST_F(Programs, AHangIsProvedWithOrWithoutTiming) {
  for (const Words& options : {Words{}, Words{"--functional"}}) {
    const Outcome outcome = scenario("hang", options);
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_TRUE(contains(outcome.err, line_marked(scenarios_source, "// the wait")));
  }
}

TEST_F(Programs, AKernelMayWaitForASilentHostAtTheCostOfRepeatability) {
  const Outcome outcome = scenario("conversation");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_FALSE(repeatable());
}

TEST_F(Programs, KernelsAndCallbacksPrintInOrder) {
  EXPECT_EQ(scenario("printing").out, "host 1\ndevice 2\ncallback 3\ndevice 4\nhost 5\nscenario: PASS\n");
}

TEST_F(Programs, AnUnsupportedCallIsNamedOnce) {
  const Outcome outcome = scenario("unsupported", {"--quiet"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "warpsight: warning: cudaIpcGetMemHandle is not supported; the program is told so\n");
}

TEST_F(Programs, ALimitOnFileSizesConcernsOnlyTheLog) {
  const auto under_limit = [&](const Words& arguments) {
    Words words = run_command(arguments);
    words.insert(words.begin(), {"sh", "-c", "ulimit -f 4096; exec \"$@\"", "sh"});
    return execute(words);
  };
  EXPECT_EQ(under_limit({cuda_program("scenarios"), "host_memory"}).status, 0);
  const Outcome outcome = under_limit({"--sample-interval", "1", cuda_program("scenarios"), "endless"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_TRUE(contains(outcome.err, log_path()));
}

TEST_F(Programs, ACrashLeavesAWholeLog) {
  EXPECT_EQ(scenario("crash").status, 128 + SIGABRT);
  EXPECT_FALSE(catalog().crashed);
  EXPECT_EQ(total("sm.blocks_completed"), 1U);
}

TEST_F(Programs, ALimitEndsAScriptAndKeepsWhatWasPrinted) {
  const Outcome outcome =
      run({"--max-cycles", "9000", "sh", "-c", "\"$0\" endless; echo after", cuda_program("scenarios")});
  EXPECT_EQ(outcome.status, 0);
  ASSERT_TRUE(outcome.out.starts_with("process ")) << outcome;
  EXPECT_FALSE(contains(outcome.out, "after"));
  EXPECT_EQ(catalog().status, log::Status::Limited);
  EXPECT_EQ(catalog().cycles, 9000U);
}

TEST_F(Programs, ASignalFinishesTheLogAndLeavesNoProcess) {
  for (const int signal : {SIGINT, SIGTERM}) {
    std::filesystem::remove(log_path());
    const pid_t process = start(run_command({"sh", "-c", "\"$0\" endless & wait", cuda_program("scenarios")}));
    await_kernel();
    kill(process, signal);
    const Outcome outcome = finish(process);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(catalog().status, log::Status::Interrupted);
    EXPECT_FALSE(catalog().crashed);
    ASSERT_TRUE(outcome.out.starts_with("process ")) << outcome;
    EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(std::stoi(outcome.out.substr(8)))));
  }
}

TEST_F(Programs, EveryProcessOfAScriptIsSimulatedEvenOneThatItLeavesBehind) {
  const Outcome outcome = run({"sh", "-c", "\"$0\" empty; \"$0\" empty & (sleep 0.2; \"$0\" empty) & \"$0\" empty",
                               cuda_program("scenarios_static")});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(total("sm.blocks_completed"), 4U);
}

TEST_F(Programs, TimingEndsWithCudaProfilerStopUnlessKernelsAreListed) {
  EXPECT_EQ(run({cuda_program("profiled")}).status, 0);
  EXPECT_EQ(timed_kernels(), (std::vector{true, true, false}));
  EXPECT_EQ(run({"--kernels", "0,2-", cuda_program("profiled")}).status, 0);
  EXPECT_EQ(timed_kernels(), (std::vector{true, false, true}));
}

TEST_F(Programs, ALibraryWithItsOwnStaticRuntimeCanBeOpenedLate) {
  const Outcome outcome = run({cuda_program("scenarios"), "launch_three", cuda_program("libprofiled.so")});
  EXPECT_EQ(outcome.out, "profiled: PASS\n") << outcome;
}

TEST_F(Programs, WhatCannotRunIsToldWhatToDo) {
  const auto expect_refusal = [&](const Words& command, const std::string& advice) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_TRUE(contains(outcome.err, advice));
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome;
  };
  expect_refusal({cuda_program("without_ptx")}, "-arch=sm_90");
  execute({"strip", "-o", "stripped", cuda_program("profiled")});
  expect_refusal({"./stripped"}, "-cudart shared");
  // NVIDIA's closed libraries are stripped ones with a static runtime too.
  execute({"strip", "-o", "libcufft.so.12", cuda_program("libprofiled.so")});
  expect_refusal({cuda_program("scenarios"), "launch_three", "./libcufft.so.12"}, "Accel-Sim trace");
}

}  // namespace
}  // namespace warpsight::testing
