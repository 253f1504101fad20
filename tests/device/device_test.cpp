#include <gtest/gtest.h>

#include "engine/device/kernel_selection.h"
#include "engine/device/schedule.h"
#include "engine/system/code/kernel_code.h"
#include "engine/system/code/parameter_names.h"

namespace warpsight::device {
namespace {

using sys::KernelCode;
using sys::ParameterNames;
using Ids = std::vector<OperationId>;
using Names = std::vector<std::string>;

constexpr StreamId default_stream{0};

Ids take_all_ready(Schedule& schedule) {
  Ids ready;
  while (const std::optional<OperationId> id = schedule.take_ready()) ready.push_back(*id);
  return ready;
}

TEST(Schedule, AStreamRunsInOrderAndStreamsRunTogether) {
  Schedule schedule;
  const StreamId one = schedule.create_stream(0, default_stream), other = schedule.create_stream(0, default_stream);
  const OperationId first = schedule.add({one}), second = schedule.add({one}), beside = schedule.add({other});
  EXPECT_EQ(take_all_ready(schedule), (Ids{first, beside}));
  schedule.finish(first);
  EXPECT_EQ(take_all_ready(schedule), Ids{second});
}

TEST(Schedule, TheDefaultStreamTakesTurnsWithBlockingStreamsOnly) {
  Schedule schedule;
  const StreamId blocking = schedule.create_stream(0, default_stream), apart = schedule.create_stream();
  const OperationId before = schedule.add({blocking}), in_default = schedule.add({default_stream});
  const OperationId after = schedule.add({blocking}), free = schedule.add({apart});
  EXPECT_EQ(take_all_ready(schedule), (Ids{before, free}));
  schedule.finish(before);
  EXPECT_EQ(take_all_ready(schedule), Ids{in_default});
  schedule.finish(in_default);
  EXPECT_EQ(take_all_ready(schedule), Ids{after});
}

TEST(Schedule, AGraphNodeWaitsForItsDependenciesAlone) {
  Schedule schedule;
  const OperationId in_stream = schedule.add({}), root = schedule.add({default_stream, false});
  const OperationId joined = schedule.add({default_stream, false, {root, root, no_operation}});
  EXPECT_EQ(take_all_ready(schedule), (Ids{in_stream, root}));
  schedule.finish(root);
  EXPECT_EQ(take_all_ready(schedule), Ids{joined});
}

TEST(Schedule, FinishingAnOperationBeforeItsTurnIsABug) {
  Schedule schedule;
  schedule.add({});
  EXPECT_THROW(schedule.finish(schedule.add({})), std::logic_error);
}

TEST(KernelSelection, MatchesIdsRangesAndEveryFormOfAName) {
  const KernelCode gemm{"_ZN2ns4gemmIfLi16EEEvPT_", demangle("_ZN2ns4gemmIfLi16EEEvPT_")};
  for (const char* list :
       {"4", "0,3-5", "2-", "gemm", "ns::gemm", "1, ns::gemm<float, 16>", "_ZN2ns4gemmIfLi16EEEvPT_"}) {
    EXPECT_TRUE(KernelSelection{list}.includes(KernelId{4}, gemm)) << list;
  }
  for (const char* list : {"5-", "0-3", "gem", "ns::gemm<float, 32>"})
    EXPECT_FALSE(KernelSelection{list}.includes(KernelId{4}, gemm)) << list;
}

TEST(KernelCode, APlainNameIsNotTakenForAMangledType) { EXPECT_EQ(demangle("f"), "f"); }

TEST(KernelCode, AbiTagsAreNoPartOfAName) { EXPECT_EQ(demangle("_ZN4main4stepB2v1B3abcEi"), "main::step(int)"); }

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
