#include <gtest/gtest.h>

#include <cstring>

#include "engine/config/load.h"
#include "engine/device/device.h"
#include "tests/helpers/errors.h"

namespace warpsight::device {
namespace {

using enum LaunchMode;
using Modes = std::vector<LaunchMode>;

constexpr const char* count_ptx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry count(.param .u64 total) {
  .reg .u64 %address;
  ld.param.u64 %address, [total];
  red.global.add.u32 [%address], 1;
  ret;
})";

/// Answers as its function does, and keeps the answers.
class ScriptedPolicy final : public LaunchPolicy {
 public:
  using Choose = std::function<LaunchMode(const StartingLaunch&)>;

  ScriptedPolicy(Choose choose, Modes& answers) : choose_(std::move(choose)), answers_(answers) {}
  LaunchMode at_start(const StartingLaunch& launch) override { return answers_.emplace_back(choose_(launch)); }

 private:
  Choose choose_;
  Modes& answers_;
};

/// A small GPU with one kernel, each launch of which adds 1 to a total.
struct CountingRig final : Supervisor {
  explicit CountingRig(ScriptedPolicy::Choose choose)
      : device(system, {.policy = std::make_unique<ScriptedPolicy>(std::move(choose), answers)}, *this) {}

  Cycle attend(Device&) override { return never; }
  void tell(std::string_view text) override { ADD_FAILURE() << text; }
  void make_way() override {}

  OperationId launch(StreamId stream = {}) {
    std::vector<std::byte> parameters(sizeof address);
    std::memcpy(parameters.data(), &address, sizeof address);
    return device.launch({.kernel = kernel, .parameters = parameters}, {stream});
  }

  std::uint32_t total() {
    std::uint32_t value = 0;
    std::memcpy(&value, system.memory().host(address), sizeof value);
    return value;
  }

  Modes answers;
  sys::System system{config::load({"h100"}, {"launch.max_kernels=2"})};
  Device device;
  const sys::LoadedKernel* kernel = system.modules().kernel(system.modules().load({{"count.ptx", count_ptx}}), "count");
  DeviceAddress address = system.buffers().allocate(ByteCount{4}, exec::MemoryKind::Device);
};

TEST(LaunchPolicy, GoesByWhatHappenedAfterTheLaunchWasQueued) {
  CountingRig rig{[&rig](const StartingLaunch&) { return rig.total() == 2 ? Timed : Functional; }};
  for (int count = 0; count < 4; ++count) rig.launch();
  EXPECT_EQ(rig.answers, Modes{});

  rig.device.drain();
  EXPECT_EQ(rig.answers, (Modes{Functional, Functional, Timed, Functional}));
  EXPECT_EQ(rig.device.kernels_timed(), 1);
  EXPECT_EQ(rig.system.gpu().warp_instructions() * 4, rig.system.clock().warp_instructions());
  EXPECT_EQ(rig.total(), 4);
}

TEST(LaunchPolicy, IsToldTheMomentAtWhichTheLaunchBeforeEnded) {
  std::vector<Moment> starts;
  CountingRig rig{[&](const StartingLaunch& launch) {
    starts.push_back(launch.now);
    return Timed;
  }};
  const OperationId first = rig.launch();
  rig.launch();
  rig.device.drain(first);
  EXPECT_GT(rig.system.now(), rig.system.config().launch.kernel_latency);
  EXPECT_EQ(starts, (std::vector{Moment{0}, rig.system.now()}));
}

TEST(LaunchPolicy, IsAskedOnceAboutALaunchThatWaitsForRoom) {
  CountingRig rig{[](const StartingLaunch&) { return Functional; }};
  for (int count = 0; count < 5; ++count) rig.launch(rig.device.create_stream());
  rig.device.settle();
  EXPECT_EQ(rig.device.running().size(), 2);

  rig.device.drain();
  EXPECT_EQ(rig.answers.size(), 5);
  EXPECT_EQ(rig.total(), 5);
}

const sys::KernelCode gemm_code{"gemm", "gemm"};
const isa::LaunchShape any_shape;
const StartingLaunch plain{.id = KernelId{4}, .code = gemm_code, .shape = any_shape};
const StartingLaunch unprofiled{.id = KernelId{4}, .code = gemm_code, .shape = any_shape, .profiled = false};
const StartingLaunch traced{.id = KernelId{4}, .code = gemm_code, .shape = any_shape, .has_results = false};
const StartingLaunch child_of_timed{.id = KernelId{4}, .code = gemm_code, .shape = any_shape, .parent_mode = Timed};
const StartingLaunch child_of_untimed{
    .id = KernelId{4}, .code = gemm_code, .shape = any_shape, .parent_mode = Functional};

std::string refusal(LaunchMode mode, const StartingLaunch& launch) {
  Modes answers;
  ScriptedPolicy policy{[mode](const StartingLaunch&) { return mode; }, answers};
  try {
    checked_mode(policy, launch);
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "none";
}

TEST(LaunchPolicy, AModeThatTheLaunchCannotHaveIsRefusedByName) {
  EXPECT_TRUE(testing::contains(refusal(Skipped, plain), "gemm (kernel 4) cannot have: it has results"));
  EXPECT_TRUE(testing::contains(refusal(Functional, traced), "must be timed or skipped"));
  EXPECT_TRUE(testing::contains(refusal(Functional, child_of_timed), "its parent is timed"));
  EXPECT_EQ(refusal(Timed, child_of_untimed), "none");
}

Modes default_modes(DefaultLaunchPolicy::Options options) {
  DefaultLaunchPolicy policy{std::move(options)};
  Modes modes;
  for (const StartingLaunch& launch : {plain, unprofiled, traced, child_of_timed, child_of_untimed})
    modes.push_back(checked_mode(policy, launch));
  return modes;
}

TEST(DefaultLaunchPolicy, TimesTheProfiledRangeAndChildrenFollowTheirParent) {
  EXPECT_EQ(default_modes({}), (Modes{Timed, Warm, Timed, Timed, Warm}));
}

TEST(DefaultLaunchPolicy, ASelectionOverridesTheProfilerButNotATimedParent) {
  EXPECT_EQ(default_modes({.kernels = KernelSelection{"gemm"}}), (Modes{Timed, Timed, Timed, Timed, Timed}));
  EXPECT_EQ(default_modes({.kernels = KernelSelection{"5-"}}), (Modes{Warm, Warm, Skipped, Timed, Warm}));
}

TEST(DefaultLaunchPolicy, StopsWarmingOnceNoChosenLaunchIsLeft) {
  DefaultLaunchPolicy policy{{.kernels = KernelSelection{"1-2"}}};
  Modes modes;
  for (const std::uint32_t id : {0, 2, 3, 1, 4})
    modes.push_back(policy.at_start({.id = KernelId{id}, .code = gemm_code, .shape = any_shape}));
  EXPECT_EQ(modes, (Modes{Warm, Timed, Warm, Timed, Functional}));
}

TEST(DefaultLaunchPolicy, FunctionalTimesNothing) {
  DefaultLaunchPolicy policy{{.functional = true}};
  EXPECT_EQ(policy.at_start(plain), Functional);
  EXPECT_EQ(policy.at_start(child_of_untimed), Functional);
}

TEST(DefaultLaunchPolicy, WarnsOfItemsThatMatchedNoLaunchNotEvenAChild) {
  DefaultLaunchPolicy policy{{.kernels = KernelSelection{"4,scan"}}};
  policy.at_start(child_of_timed);
  EXPECT_EQ(policy.final_warnings(), std::vector<std::string>{"--kernels: no launch matched \"scan\""});
}

}  // namespace
}  // namespace warpsight::device
