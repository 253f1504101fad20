#include <gtest/gtest.h>

#include "engine/device/kernel_code.h"
#include "engine/device/parameter_names.h"
#include "engine/device/schedule.h"
#include "engine/device/selection.h"

namespace warpsight::device {
namespace {

using Ids = std::vector<OperationId>;
using Names = std::vector<std::string>;

Ids take_all_ready(Schedule& schedule) {
  Ids ready;
  while (const std::optional<OperationId> id = schedule.take_ready()) ready.push_back(*id);
  return ready;
}

TEST(Schedule, AStreamRunsInOrderAndStreamsRunTogether) {
  Schedule schedule;
  const StreamId one = schedule.create_stream(0, 0), other = schedule.create_stream(0, 0);
  const OperationId first = schedule.add({one}), second = schedule.add({one}), beside = schedule.add({other});
  EXPECT_EQ(take_all_ready(schedule), (Ids{first, beside}));
  schedule.finish(first);
  EXPECT_EQ(take_all_ready(schedule), Ids{second});
}

TEST(Schedule, TheDefaultStreamTakesTurnsWithBlockingStreamsOnly) {
  Schedule schedule;
  const StreamId blocking = schedule.create_stream(0, 0), apart = schedule.create_stream();
  const OperationId before = schedule.add({blocking}), in_default = schedule.add({0});
  const OperationId after = schedule.add({blocking}), free = schedule.add({apart});
  EXPECT_EQ(take_all_ready(schedule), (Ids{before, free}));
  schedule.finish(before);
  EXPECT_EQ(take_all_ready(schedule), Ids{in_default});
  schedule.finish(in_default);
  EXPECT_EQ(take_all_ready(schedule), Ids{after});
}

TEST(Schedule, AGraphNodeWaitsForItsDependenciesAlone) {
  Schedule schedule;
  const OperationId in_stream = schedule.add({}), root = schedule.add({0, false});
  const OperationId joined = schedule.add({0, false, {root, root, 0}});
  EXPECT_EQ(take_all_ready(schedule), (Ids{in_stream, root}));
  schedule.finish(root);
  EXPECT_EQ(take_all_ready(schedule), Ids{joined});
}

TEST(Selection, MatchesIdsRangesAndEveryFormOfAName) {
  const KernelCode gemm{"_ZN2ns4gemmIfLi16EEEvPT_", demangle("_ZN2ns4gemmIfLi16EEEvPT_")};
  for (const char* list :
       {"4", "0,3-5", "2-", "gemm", "ns::gemm", "1, ns::gemm<float, 16>", "_ZN2ns4gemmIfLi16EEEvPT_"}) {
    EXPECT_TRUE(Selection{list}.includes(4, gemm)) << list;
  }
  for (const char* list : {"5-", "0-3", "gem", "ns::gemm<float, 32>"})
    EXPECT_FALSE(Selection{list}.includes(4, gemm)) << list;
}

TEST(KernelCode, APlainNameIsNotTakenForAMangledType) { EXPECT_EQ(demangle("f"), "f"); }

TEST(ParameterNames, SkipCommentsTemplatesDefaultsAndOtherOverloads) {
  constexpr std::string_view source = R"(
    __global__ void add_all(int* wrong, int* too, int n);
    __global__ void add(float* only) {}
    __global__ void __launch_bounds__(128) add(const Pair<int, float>* __restrict__ in,  // input, (sorted
                                               float out[], /* n */ int count = limit) {})";
  EXPECT_EQ(ParameterNames{source}.of("add", 3), (Names{"in", "out", "count"}));
  EXPECT_EQ(ParameterNames{source}.of("add", 2), Names{});
  EXPECT_EQ(ParameterNames{"__global__ void add(int a /*"}.of("add", 1), Names{});
}

}  // namespace
}  // namespace warpsight::device
