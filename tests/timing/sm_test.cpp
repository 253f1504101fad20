#include <gtest/gtest.h>

#include "tests/helpers/errors.h"
#include "tests/timing/rig.h"

namespace warpsight::testing {
namespace {

using isa::Kind;
using isa::Space;

Script repeated(const std::string& opcode, unsigned count, unsigned warps) {
  Script script{.warps = warps};
  for (unsigned index = 0; index < count; ++index) script.compute(opcode, {static_cast<isa::Register>(index)});
  return script;
}

TEST(Issue, ADependentInstructionWaitsForItsUnitsLatency) {
  Rig rig({"sm.units.fp32.latency=7"});
  rig.run(Script{}.compute("FFMA", {1}).compute("FFMA", {2}, {1}).compute("FFMA", {3}));
  EXPECT_EQ(rig.gap(0, 1), 7);
  EXPECT_EQ(rig.gap(1, 2), 1);
  EXPECT_EQ(rig.by_instruction[1]["sm.warp_states:wait"], 6);
}

TEST(Issue, WarpsOfOneSubCoreTakeTurnsAtASlowPipe) {
  Rig rig({"sm.schedulers=1", "sm.max_warps=32", "sm.units.sfu.interval=8"});
  rig.run(repeated("MUFU", 1, 3));
  EXPECT_EQ(rig.issued(0, 1) - rig.issued(0, 0), 8);
  EXPECT_EQ(rig.issued(0, 2) - rig.issued(0, 1), 8);
  // The second warp finds the pipe busy for 7 cycles, the third for 14.
  EXPECT_EQ(rig.total("sm.warp_states:mio_throttle"), 21);

  Rig fixed({"sm.schedulers=1", "sm.max_warps=32", "sm.units.fp64.interval=8"});
  fixed.run(repeated("DFMA", 1, 3));
  EXPECT_EQ(fixed.total("sm.warp_states:math_pipe_throttle"), 21);
}

TEST(Issue, AWideInstructionTakesFurtherIssueCycles) {
  Rig rig({"sm.units.imad_wide.extra_issue_cycles=2"});
  Script script;
  script.compute("IMAD.WIDE", {1, 2}).compute("FFMA").compute("FFMA");
  rig.run(script);
  EXPECT_EQ(rig.gap(0, 1), 3);
  EXPECT_EQ(rig.gap(1, 2), 1);
}

TEST(Issue, ALateResultCostsTimeOnlyIfTheWritePortIsAlwaysBusy) {
  const auto cycles_of_4_groups = [](std::string_view every_other) {
    Rig rig({"sm.result_cycles=1"});
    Script script;
    for (isa::Register at = 0; at <= 100; ++at)
      script.compute(std::string{at % 10 == 0 ? "MUFU" : at % 2 == 0 ? every_other : "FFMA"}, {at});
    rig.run(script);
    return rig.gap(60, 100);
  };
  EXPECT_EQ(cycles_of_4_groups("FFMA"), 44);
  EXPECT_EQ(cycles_of_4_groups("FSETP"), 40);
}

TEST(Issue, AnotherWarpMayFollowIntoTheMemoryQueueSoonerThanTheSameOne) {
  Rig rig({"sm.schedulers=4"}), alone;
  Script script;
  script.compute("SHFL", {1}).compute("SHFL", {2});
  alone.run(script);
  EXPECT_EQ(alone.gap(0, 1), 4);  // op.shfl.one_warp_interval
  rig.run(repeated("SHFL", 1, 5));
  EXPECT_EQ(rig.issued(0, 4) - rig.issued(0, 0), 2);
}

/// The cycles that 32 products take after the first 8. `factors` gives each one's; its sum is a register of its own.
Cycle cycles_of_products(const std::function<Script::Registers(isa::Register)>& factors) {
  Rig rig({"sm.register_reads=2"});
  Script script;
  for (isa::Register at = 0; at <= 40; ++at) {
    Script::Registers operands = factors(at);
    operands.push_back(at % 16);
    script.compute("FFMA", {operands.back()}, operands).last().operands = operands;
  }
  rig.run(script);
  return rig.gap(8, 40);
}

TEST(RegisterFile, ThreeNewOperandsTakeOneAndAHalfCyclesAndReusedOnesNone) {
  const auto name = [](unsigned number) { return static_cast<isa::Register>(number); };
  EXPECT_EQ(cycles_of_products([&](auto at) { return Script::Registers{name(16 + at % 4), name(20 + at % 4)}; }), 48);
  EXPECT_EQ(cycles_of_products([&](auto at) { return Script::Registers{16, name(20 + at % 4)}; }), 32);
  // Each row of a 4 x 4 tile reads nine registers.
  EXPECT_EQ(cycles_of_products([&](auto at) {
              return Script::Registers{name(16 + at / 4 % 4), name(20 + at % 4)};
            }),
            36);
}

TEST(RegisterFile, AStoreSendsItsOperandsToTheQueueAtTheSubCoresRate) {
  Rig rig({"sm.queue_bytes=64"});
  Script script;
  for (unsigned count = 0; count < 2; ++count)
    script.memory("STS", isa::Kind::Store, isa::Space::Shared, {}, strided(0, 16), 16).last().operands = {1, 2, 3, 4,
                                                                                                          5};
  rig.run(script);
  EXPECT_EQ(rig.gap(0, 1), 5 * 128 / 64);
}

TEST(Issue, AGuardIsNeededEarlierThanAnOperand) {
  Rig rig({"sm.guard_latency=8", "sm.forwarding_latency=1", "sm.units.alu.latency=4"});
  Script script;
  script.compute("ISETP", {1}).compute("FADD", {2}, {1}).last().guard = 1;
  rig.run(script);
  EXPECT_EQ(rig.gap(0, 1), 13);
}

TEST(Issue, AUnitFromTheConfigurationTimesAndCountsItsOpcodes) {
  Rig rig({"sm.units.ray.latency=200", "sm.units.ray.interval=4", "sm.units.ray.opcodes=[\"TTU\"]"});
  rig.run(Script{}.compute("TTU.OPEN", {1}).compute("TTU", {2}).use(2));
  EXPECT_EQ(rig.gap(0, 1), 4);
  EXPECT_EQ(rig.gap(1, 2), 200);
  EXPECT_EQ(rig.total("sm.unit_instructions:ray"), 2);
}

TEST(Issue, AnOpcodeWithNoUnitIsRefusedWithTheLinesThatWouldMapIt) {
  Rig rig;
  const std::string error = input_error_of([&] { rig.launch(Script{}.compute("TTU.OPEN")); });
  EXPECT_TRUE(contains(error, "opcodes = [\"TTU\"]"));
}

TEST(Issue, LanesAndOperationsAreCounted) {
  Rig rig;
  Script script;
  script.compute("FFMA").last().flops = 2;
  script.lines.back().lanes = 0x3f;
  script.compute("HMMA.16816").last().flops = 128;
  rig.run(script);
  EXPECT_EQ(rig.total("sm.thread_instructions"), 6 + 32 + 32);
  EXPECT_EQ(rig.total("sm.active_lanes:5-8"), 1);
  EXPECT_EQ(rig.total("sm.flops"), 12);
  EXPECT_EQ(rig.total("sm.tensor_flops"), 16 * 8 * 16 * 2);
}

TEST(Scheduler, GreedyStaysWithAWarpAndRoundRobinAlternates) {
  Rig greedy({"sm.schedulers=1", "sm.max_warps=32", "sm.scheduler=gto"});
  greedy.run(repeated("FFMA", 4, 2));
  EXPECT_EQ(greedy.gap(0, 3), 3);
  Rig fair({"sm.schedulers=1", "sm.max_warps=32", "sm.scheduler=lrr"});
  fair.run(repeated("FFMA", 4, 2));
  EXPECT_EQ(fair.gap(0, 3), 6);
}

TEST(Scheduler, OldestTakesTheSlotBackWhereGreedyKeepsIt) {
  // The old warp stalls for 20 cycles after 30 instructions, while the young one has 30 to issue.
  Script script = repeated("FFMA", 30, 2).use(29);
  for (const auto& [policy, stall] : {std::pair{"oldest", 20U}, {"gto", 31U}}) {
    Rig rig({"sm.schedulers=1", "sm.max_warps=32", "sm.units.fp32.latency=20", std::string("sm.scheduler=") + policy});
    rig.run(script);
    EXPECT_EQ(rig.gap(29, 30), stall) << policy;
  }
}

TEST(Scheduler, TheManualsExampleRunsAndCounts) {
  Rig rig({"sm.schedulers=1", "sm.max_warps=32", "sm.scheduler=youngest", "policies.youngest.period=1000"});
  rig.run(repeated("FFMA", 4, 2));
  EXPECT_GT(rig.issued(0, 0), rig.issued(4, 1));
  EXPECT_EQ(rig.total("youngest.overtakes"), 5);
}

TEST(Scheduler, TwoLevelAlternatesOnlyWithinItsActiveSet) {
  Rig rig({"sm.schedulers=1", "sm.max_warps=32", "sm.scheduler=two_level", "policies.two_level.active_warps=2"});
  rig.run(repeated("FFMA", 4, 4));
  EXPECT_EQ(rig.gap(0, 3), 6);
  EXPECT_GT(rig.issued(0, 2), rig.issued(3, 1));
  EXPECT_EQ(rig.total("two_level.promotions"), 4);
}

TEST(Scheduler, WarpLimitingHoldsYoungerWarpsBackEvenInAStall) {
  Rig rig({"sm.schedulers=1", "sm.max_warps=32", "sm.scheduler=warp_limiting", "policies.warp_limiting.warps=1"});
  rig.run(Script{.warps = 2}.compute("MUFU", {1}).use(1));
  EXPECT_GT(rig.issued(0, 1), rig.issued(2, 0));
  EXPECT_EQ(rig.total("warp_limiting.refusals"),
            17 - 8);  // The latency, less the time in which the pipe is busy anyway.
}

TEST(Policies, AWrongNameOrSettingIsRefusedWithTheChoices) {
  EXPECT_TRUE(contains(input_error_of([] { Rig({"sm.scheduler=gt0"}); }), "choose one of: gto, lrr, oldest, "));
  EXPECT_TRUE(contains(input_error_of([] { Rig({"policies.next_line.degre=2"}); }), "next_line.degree"));
  EXPECT_TRUE(contains(input_error_of([] { Rig({"policies.next_line.degree=0"}); }), "from 1 to 32"));
}

// On the H100 a barrier of 32 threads takes 14 cycles, and one of 1,024 takes 76.
TEST(Barrier, TakesTwoCyclesMoreForEachWarp) {
  for (const auto& [warps, cycles] : {std::pair{1U, 14U}, {32U, 76U}}) {
    Rig rig;
    rig.run(Script{.warps = warps}.barrier().barrier().barrier());
    EXPECT_EQ(rig.gap(1, 2), cycles);
  }
}

TEST(SharedMemory, AThirtyTwoWayConflictTakesThirtyOneMorePasses) {
  Rig rig;
  rig.run(Script{}.load_shared(1, strided(0)).use(1).load_shared(2, strided(0, 128)).use(2));
  EXPECT_EQ(rig.gap(0, 1), 23);  // shared.conflict_1_way.latency
  EXPECT_EQ(rig.gap(2, 3), 85);  // shared.conflict_32_way.latency
  EXPECT_EQ(rig.total("shared.bank_conflicts"), 31);
  EXPECT_EQ(rig.by_instruction[2]["shared.bank_conflicts"], 31);
  EXPECT_EQ(rig.by_instruction[2]["sm.stalls_caused"], 84);
}

TEST(SharedMemory, PaddingBroadcastsAndWideLoadsHaveNoConflicts) {
  Rig rig;
  const Addresses two_words = [](const Thread& thread) { return thread.lane % 2 * 132; };
  rig.run(Script{}
              .load_shared(1, strided(0, 132))
              .load_shared(2, strided(64, 0))
              .load_shared(3, two_words)
              .load_shared(4, strided(0, 8), 8)
              .load_shared(5, strided(0, 16), 16));
  EXPECT_EQ(rig.total("shared.accesses"), 5);
  EXPECT_EQ(rig.total("shared.bank_conflicts"), 0);
}

TEST(SharedMemory, AWideLoadIsLaterForEachPassAndFillsTheWayToItsSubCore) {
  Rig rig({"shared.latency=23", "shared.wide_latency=3", "sm.queue_bytes=64"});
  const Addresses quads = strided(0, 16);
  rig.run(Script{}.load_shared(1, quads, 16).use(1).load_shared(1, quads, 16).load_shared(2, quads, 16).use(2));
  EXPECT_EQ(rig.gap(0, 1), 23 + 3 * 3);
  EXPECT_EQ(rig.gap(2, 4), 512 / 64 + 23 + 3 * 3);
}

TEST(SharedMemory, AtomicsOnOneWordTakeTurns) {
  Rig rig;
  rig.run(Script{}.memory("ATOMS.ADD", Kind::Atomic, Space::Shared, {1}, strided(0, 0)));
  EXPECT_EQ(rig.total("shared.bank_conflicts"), 31);
}

TEST(SharedMemory, AFullQueueThrottlesTheWarp) {
  Rig rig({"sm.mio_queue=2"});
  Script script;
  for (isa::Register into = 0; into < 6; ++into) script.load_shared(into, strided(0, 128));
  rig.run(script);
  EXPECT_EQ(rig.gap(4, 5), 32);
  EXPECT_GT(rig.total("sm.warp_states:mio_throttle"), 60);
}

TEST(SharedMemory, ALoadForNoLaneStillPassesThroughTheQueue) {
  Rig rig;
  Script script;
  script.load_shared(1, strided(0, 128)).load_shared(2, strided(0)).lines.back().lanes = 0;
  rig.run(script.use(2));
  EXPECT_EQ(rig.gap(0, 2), 32 + 23);
}

TEST(SharedMemory, AnotherBlocksTakesTheRemoteLatency) {
  Rig rig({"shared.remote_latency=180", "shared.remote_out_bytes=16"});
  rig.run(Script{}.memory("LD", Kind::Load, Space::RemoteShared, {1}, strided(0)).use(1));
  EXPECT_EQ(rig.gap(0, 1), 180 + 128 / 16);
  EXPECT_EQ(rig.total("shared.remote_accesses"), 1);
}

TEST(ConstantCache, ServesOneAddressEveryOtherCycleForTheWholeSm) {
  const auto cycles = [](int loads) {
    Rig rig;
    Script script;
    script.warps = 16;
    for (int load = 0; load < loads; ++load)
      script.memory("LDC", Kind::Load, Space::Constant, {1}, strided(data, 4), 4).use(1);
    rig.run(script);
    return rig.gap(0, 2 * loads - 1);
  };
  EXPECT_NEAR(cycles(12) - cycles(8), 4 * 16 * 32 * 2, 64);  // constant_lanes.32_words.16_warps
}

TEST(ConstantCache, WaitsForEachMissInTurn) {
  Rig rig;
  Script script;
  for (int load = 0; load < 3; ++load)
    script.memory("LDC", Kind::Load, Space::Constant, {1}, strided(data, 256), 4).use(1);
  rig.run(script);
  EXPECT_EQ(rig.gap(4, 5), 28 + 31 * 11 + 32 * 70);  // constant_lanes.32_words_256B_apart.dependent
}

TEST(LocalMemory, ALoadRightAfterAScatteredStoreMissesIfItWantsOtherBytesOfItsSectors) {
  const auto latency = [](Address stored, Address loaded) {
    Rig rig;
    Script script;
    for (Address word = 0; word < 34; ++word)
      script.memory("LDL", Kind::Load, Space::Local, {1}, strided(4 * word, 0), 4).use(1);
    script.memory("STL", Kind::Store, Space::Local, {}, strided(0, stored), 4);
    script.memory("LDL", Kind::Load, Space::Local, {1}, strided(loaded, 4), 4).use(1);
    rig.run(script);
    return rig.gap(69, 70);
  };
  EXPECT_GT(latency(4, 4), 200);
  EXPECT_LT(latency(4, 0), 100);
  EXPECT_LT(latency(0, 4), 100);
}

TEST(ConstantCache, HitsAfterTwoMissesAndReplaysDifferentAddresses) {
  Rig rig;
  Script script;
  for (const Bytes stride : {0, 0, 0, 1})
    script.memory("LDC", Kind::Load, Space::Constant, {1}, strided(data, stride), 1).use(1);
  rig.run(script);
  EXPECT_GT(rig.gap(0, 1), 500);
  EXPECT_EQ(rig.gap(2, 3), 98);   // constant.latency.4KiB
  EXPECT_EQ(rig.gap(4, 5), 28);   // constant.latency.1KiB
  EXPECT_EQ(rig.gap(6, 7), 369);  // constant.latency.32_addresses
  EXPECT_EQ(rig.total("const.accesses"), 35);
  EXPECT_EQ(rig.total("const.hits"), 33);
}

TEST(InstructionCache, EachColdLineCostsATripToL2UnlessItIsPrefetched) {
  Rig cold({"icache.prefetch_lines=0", "icache.launch_prefetch=0"});
  cold.run(repeated("FFMA", 20, 1));
  EXPECT_EQ(cold.total("icache.misses"), 3);
  EXPECT_GT(cold.gap(7, 8), 2 * cold.config.xbar.latency);
  EXPECT_EQ(cold.total("l2.fetch_sectors"), 12);
  Rig ahead({"icache.prefetch_lines=2", "icache.launch_prefetch=0"});
  ahead.run(repeated("FFMA", 20, 1));
  EXPECT_EQ(ahead.total("icache.misses"), 1);
}

TEST(InstructionCache, CodeThatTheLaunchPrefetchedComesFromTheSecondLevel) {
  Rig rig({"icache.prefetch_lines=0", "icache.second_latency=40"});
  rig.run(repeated("FFMA", 20, 1));
  EXPECT_EQ(rig.gap(7, 8), 40);
  EXPECT_EQ(rig.total("l2.fetch_sectors"), 0);
}

TEST(Branch, OneThatIsTakenOrReconvergesCostsMore) {
  Rig rig({"sm.branch_latency=20"});
  Script script;
  script.special("BRA", Kind::Control).special("BRA", Kind::Control).last().taken = true;
  rig.run(script.special("BSYNC", Kind::Control).compute("NOP"));
  EXPECT_EQ(rig.gap(1, 2), rig.gap(0, 1) + 20);
  EXPECT_EQ(rig.gap(2, 3), rig.gap(0, 1) + 20);
}

TEST(Groups, AWaitLetsTheNewestGroupsRunOn) {
  Rig rig;
  Script script;
  script.load(1, strided(data)).use(1);
  for (const Address address : {data, data + 4096}) {
    script.memory("LDGSTS", Kind::AsyncCopy, Space::Global, {}, strided(address)).special("LDGDEPBAR", Kind::Commit);
  }
  script.special("DEPBAR", Kind::Wait).last().count = 1;
  script.special("DEPBAR", Kind::Wait).compute("NOP");
  rig.run(script);
  EXPECT_EQ(rig.gap(2, 7), rig.config.l1.latency);
  EXPECT_GT(rig.gap(4, 8), 500);
}

TEST(Groups, MatrixWorkHoldsItsUnitButNotTheWarp) {
  Rig rig({"sm.units.warpgroup.interval=4", "sm.units.warpgroup.latency=64"});
  Script script;
  script.special("HGMMA", Kind::AsyncMath).last().count = 32;
  script.special("WARPGROUP", Kind::Commit).last().group = isa::Group::AsyncMath;
  script.special("WARPGROUP", Kind::Wait).last().group = isa::Group::AsyncMath;
  rig.run(script);
  EXPECT_EQ(rig.gap(0, 1), 1);
  EXPECT_EQ(rig.gap(0, 3), 32 * 4 + 64);
  EXPECT_GT(rig.total("sm.warp_states:barrier"), 32 * 4);  // As the profiler calls it.
}

TEST(Fence, BeyondTheBlockItWaitsForTheWarpsStores) {
  Rig rig;
  Script script;
  script.store(strided(data)).special("MEMBAR", Kind::Fence).special("MEMBAR", Kind::Fence).last().scope =
      isa::Scope::Device;
  rig.run(script);
  EXPECT_EQ(rig.gap(1, 2), rig.config.sm.fence_latency);
  EXPECT_GT(rig.gap(0, 3), 4 * rig.config.xbar.latency);
}

TEST(Sleep, LastsAsLongAsAsked) {
  Rig rig;
  Script script;
  script.special("NANOSLEEP", Kind::Sleep).lines.back().bytes = 1000;
  rig.run(script);
  EXPECT_EQ(rig.gap(0, 1), 1000);
  EXPECT_EQ(rig.total("sm.warp_states:sleeping"), 999);
}

}  // namespace
}  // namespace warpsight::testing
