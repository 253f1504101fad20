// The way between SMs and slices: merging of equal reads, the size of packets, and queues that fill.

#include <gtest/gtest.h>

#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

/// One GPC before one channel, all on one clock.
std::vector<std::string> one_gpc(unsigned sms, const std::vector<std::string>& more = {}) {
  std::vector<std::string> all{"sm.count=" + std::to_string(sms),
                               "sm.clusters=1",
                               "dram.channels=1",
                               "l2.slices_per_channel=1",
                               "l2.partitions=1",
                               "l2.size=1MiB",
                               "dram.mapping=interleaved",
                               "dram.refresh_ns=0",
                               "clock.core_mhz=1000",
                               "clock.l2_mhz=1000"};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Script& sleep_for(Script& script, std::uint32_t cycles) {
  script.special("NANOSLEEP", isa::Kind::Sleep).lines.back().bytes = cycles;
  return script;
}

/// Two SMs read one line, the second `late` cycles after the first. Returns the sectors that were merged.
std::uint64_t merged_when_late(bool hits, Cycles late) {
  Rig rig(one_gpc(2, {"launch.block_interval=" + std::to_string(late)}));
  Script script{.blocks = 2};
  sleep_for(script, 2000).load_past_l1(1, strided(data)).use(1);
  if (hits) rig.run(script);
  return rig.by_kernel[rig.run(script).id]["l2.merged_sectors"];
}

TEST(Merger, AReadIsOpenUntilItsDataLeaveTheSliceIfTheLinkIsFree) {
  EXPECT_EQ(merged_when_late(true, 30), 4);
  EXPECT_EQ(merged_when_late(true, 120), 0);
  EXPECT_EQ(merged_when_late(false, 200), 4);
  EXPECT_EQ(merged_when_late(false, 600), 0);
}

TEST(Merger, AReadStaysOpenWhileItsReplyWaitsForTheLink) {
  // The first SM's two loads hit, and together take the slow link 2,048 cycles. The second SM asks 600 cycles later.
  const auto merged = [](const std::string& link_bytes) {
    Rig rig(one_gpc(2, {"launch.block_interval=600", "xbar.cluster_read_bytes=" + link_bytes}));
    Script script{.blocks = 2};
    sleep_for(script, 2000).load(1, strided(data, 128));
    sleep_for(script, 200).load(2, strided(data + 4096, 128));
    rig.run(script.use(1).use(2));
    const std::uint64_t before = rig.total("l2.merged_sectors");
    rig.run(script);
    return rig.total("l2.merged_sectors") - before;
  };
  EXPECT_EQ(merged("1024"), 0);
  EXPECT_GT(merged("1"), 0);
}

TEST(Merger, OneReplyServesAtMostTheLimitAndOnlyOneGpc) {
  for (const auto& [gpcs, limit, reads] : {std::tuple{1, 4, 2}, {1, 8, 1}, {1, 1, 8}, {4, 4, 4}}) {
    Rig rig(one_gpc(8, {"sm.clusters=" + std::to_string(gpcs), "xbar.merge_limit=" + std::to_string(limit)}));
    rig.run(Script{.blocks = 8}.load(1, strided(data)));
    EXPECT_EQ(rig.by_instruction[0]["l2.read_sectors"], reads * 4);
    EXPECT_EQ(rig.by_instruction[0]["l2.merged_sectors"], (8 - reads) * 4);
  }
}

TEST(Merger, TwoReadsOfOneSmDoNotShareAReply) {
  Rig rig(one_gpc(1));
  rig.run(Script{.warps = 2}.load_past_l1(1, strided(data)));
  EXPECT_EQ(rig.total("l2.merged_sectors"), 0);
}

TEST(Merger, NothingJoinsAfterTheWindow) {
  Rig rig(one_gpc(8, {"xbar.merge_window=0"}));
  rig.run(Script{.blocks = 8}.load(1, strided(data)));
  EXPECT_EQ(rig.total("l2.merged_sectors"), 0);
}

TEST(Merger, AReadOfOtherSectorsDoesNotJoin) {
  Rig rig(one_gpc(2));
  rig.run(Script{.blocks = 2}.load(1, [](const Thread& thread) { return data + thread.block * 32; }));
  EXPECT_EQ(rig.total("l2.merged_sectors"), 0);
}

TEST(Merger, ASharedReplyCrossesTheGpcsLinkOnce) {
  const auto cycles = [](const std::string& limit) {
    Rig rig(one_gpc(4, {"xbar.cluster_read_bytes=1", "xbar.merge_limit=" + limit}));
    Script script{.blocks = 4};
    return rig.run(sleep_for(script, 3000).load(1, strided(data, 128)).use(1)).active_cycles;
  };
  // Each SM reads 32 sectors, which take the link 1,024 cycles.
  EXPECT_NEAR(static_cast<double>(cycles("1") - cycles("4")), 3 * 1024, 400);
}

TEST(Crossbar, AWriteCarriesAMaskUnlessItIsAWholeLineOrOneLanesAtomic) {
  const auto interval = [](isa::Kind kind, LaneMask lanes) {
    Rig rig(one_gpc(1, {"xbar.byte_mask_bytes=32", "l2.input_bytes_per_clock=1"}));
    Script script;
    script.load_past_l1(1, strided(data, 8)).use(1);
    for (const Address line : {data, data + 128})
      script.memory("STG", kind, isa::Space::Global, {}, strided(line)).lines.back().lanes = lanes;
    rig.run(script);
    const auto last = rig.detail.requests.end();
    return last[-1].reply_cycle - last[-2].reply_cycle;
  };
  EXPECT_EQ(interval(isa::Kind::Store, all_lanes), 128);
  EXPECT_EQ(interval(isa::Kind::Store, 0xff), 64);
  EXPECT_EQ(interval(isa::Kind::Store, 1), 64);
  EXPECT_EQ(interval(isa::Kind::Reduction, all_lanes), 160);
  EXPECT_EQ(interval(isa::Kind::Reduction, 1), 32);
}

/// Eight reductions of 311 cycles each on one word, by block 0 alone; then each block reads from the other slice.
Script crowding_one_slice(std::uint32_t blocks) {
  Script script{.blocks = blocks};
  const Addresses crowded = [](const Thread& thread) {
    return thread.block == 0 ? data : data + 128 + 4 * Address{thread.lane};
  };
  for (unsigned count = 0; count < 8; ++count)
    script.memory("RED", isa::Kind::Reduction, isa::Space::Global, {}, crowded);
  return sleep_for(script, 200).load_past_l1(1, strided(data + 384)).use(1);
}

TEST(Crossbar, AFullSliceHoldsUpItsSendersButNoOtherSm) {
  Rig rig(one_gpc(
      2, {"l2.slices_per_channel=2", "xbar.slice_credits=64", "xbar.sm_credits=4096", "l2.atomic_conflict_clocks=10"}));
  rig.run(crowding_one_slice(2));
  std::array<Cycle, 2> way_to_l2{};
  for (const log::RequestRecord& request : rig.detail.requests) {
    if (request.address == data + 384) way_to_l2.at(request.sm) = request.l2_cycle - request.l1_cycle;
  }
  // Each reduction takes 32 credits. With room for two, the last leaves when the sixth has begun.
  EXPECT_GT(way_to_l2[0], 4 * Cycle{311});
  EXPECT_LT(way_to_l2[1], rig.config.xbar.latency + 64);
}

TEST(Crossbar, GpcsShareACrowdedSliceEvenly) {
  Rig rig(one_gpc(4, {"sm.clusters=4", "sm.lone_sms=0", "l2.input_bytes_per_clock=8", "xbar.slice_credits=64"}));
  Script script{.blocks = 4};
  for (Address line = 0; line < 200; ++line) script.store(own(data + line * 128, 4096 * 128));
  rig.run(script);
  std::array<Cycle, 4> last{};
  for (const log::RequestRecord& request : rig.detail.requests)
    last.at(request.sm) = std::max(last.at(request.sm), request.l2_cycle);
  // A line takes 16 cycles, so they are all busy for 12,800. None ends more than a few lines of each before the rest.
  EXPECT_GT(std::ranges::min(last), Cycle{12'000});
  EXPECT_LT(std::ranges::max(last) - std::ranges::min(last), Cycle{4} * 4 * 16);
}

TEST(Crossbar, WritesThatCannotLeaveHoldUpTheWarp) {
  const auto time_to_issue = [](const std::string& credits) {
    Rig rig(one_gpc(
        1, {"xbar.slice_credits=64", "xbar.sm_credits=" + credits, "l2.atomic_conflict_clocks=10", "sm.lg_queue=1"}));
    rig.run(crowding_one_slice(1));
    return rig.gap(0, 7);
  };
  // Two wait before the slice, two in the link and one in the SM's queue: the eighth issues when the third has begun.
  EXPECT_GT(time_to_issue("64"), Cycle{311});
  EXPECT_LT(time_to_issue("4096"), 100);
}

}  // namespace
}  // namespace warpsight::testing
