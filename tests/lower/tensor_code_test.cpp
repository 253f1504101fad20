// What the real assembler makes of the code round `wgmma`, copies and `mbarrier`s, as its disassembly shows.

#include <fmt/core.h>

#include "tests/lower/kernels.h"

namespace warpsight::lower {
namespace {

constexpr std::string_view clear_sums = "mov.f32 %f0, 0.0; mov.f32 %f1, 0.0; mov.f32 %f2, 0.0; mov.f32 %f3, 0.0;";
constexpr std::string_view product_of_x0 =
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %x0, %x0, 1, 1, 1, 0, 0;";
constexpr std::string_view wait_and_store =
    "wgmma.wait_group.sync.aligned 0; mul.rn.f32 %f4, %f0, %f0; st.global.f32 [%own], %f4;";

/// One product, whose descriptor is worked out from %r0.
Source product_after(std::string_view start, std::string directives = {}) {
  return {fmt::format("{} {} shl.b32 %r1, %r0, 7; cvt.u64.u32 %x0, %r1; or.b64 %x0, %x0, 0x4000004000000000;"
                      "wgmma.fence.sync.aligned; {} wgmma.commit_group.sync.aligned; {}",
                      start, clear_sums, product_of_x0, wait_and_store),
          "", std::move(directives)};
}

TEST(Descriptors, AreWorkedOutOnTheUniformDatapathEvenIfOthersShareTheWork) {
  const Program program =
      lowered(product_after("setp.gt.s32 %p0, %n, 2; selp.b32 %r0, 0, %n, %p0; st.global.u32 [%own+4], %r0;"));
  EXPECT_EQ(count_of(program, "UISETP"), 1);
  EXPECT_EQ(count_of(program, "USEL"), 1);
  EXPECT_EQ(count_of(program, "USHF"), 1);
  EXPECT_EQ(count_of(program, "R2UR"), 0);
}

TEST(Descriptors, ThatDifferByThreadAreBroughtOverAHalfAtATime) {
  const Program program = lowered(product_after("shr.u32 %r0, %t, 7;"));
  EXPECT_EQ(count_of(program, "USHF"), 0);
  EXPECT_EQ(count_of(program, "R2UR"), 2 * 2);
}

TEST(Descriptors, AShuffledWarpNumberIsUniformAndNeedsNoShuffleInABlockOfKnownShape) {
  const std::string_view start = "shr.u32 %r0, %t, 5; shfl.sync.idx.b32 %r0, %r0, 0, 31, -1;";
  const Program unknown = lowered(product_after(start)), known = lowered(product_after(start, ".reqntid 128"));
  EXPECT_EQ(count_of(unknown, "SHFL"), 1);
  EXPECT_EQ(count_of(known, "SHFL"), 0);
  for (const Program* program : {&unknown, &known}) {
    EXPECT_EQ(count_of(*program, "R2UR"), 1);
    EXPECT_EQ(count_of(*program, "USHF"), 1);
  }
}

TEST(Products, TheirSumsAreReadAfterTheWaitAndOtherWorkGoesBeforeIt) {
  Source source = product_after("mov.u32 %r0, %n;");
  source.body += "popc.b32 %r2, %t; st.global.u32 [%own+4], %r2;";
  const Program program = lowered(source);
  EXPECT_LT(place_of(program, "POPC"), place_of(program, "WARPGROUP", 1));
  EXPECT_LT(place_of(program, "WARPGROUP", 1), place_of(program, "FMUL"));
}

TEST(Products, WaitForOneAnotherIfAPathRoundTheirLoopSetsTheSums) {
  const auto fences_and_waits = [](std::string_view before, std::string_view when_skipped) {
    return count_of(lowered({fmt::format(R"(mov.u64 %x0, 64; mov.u32 %r0, 0; {0}
        setp.gt.s32 %p0, %n, 0; @%p0 bra START; {1} bra END;
        START: {2} L: wgmma.fence.sync.aligned; {3} {3} {3} wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 1; add.u32 %r0, %r0, %r0; setp.lt.u32 %p0, %r0, %n; @%p0 bra L;
        END: {4})",
                                         before, when_skipped, clear_sums, product_of_x0, wait_and_store)}),
                    "WARPGROUP");
  };
  EXPECT_EQ(fences_and_waits(clear_sums, ""), 3);
  EXPECT_EQ(fences_and_waits("", clear_sums), 6);
}

TEST(Products, StillOverlapIfAPathInTheirLoopWaitsForTheSumsAndClearsThem) {
  const std::string body = fmt::format(R"(mov.u64 %x0, 64; mov.u32 %r0, 0; {0}
      L: wgmma.fence.sync.aligned; {1} {1} {1} wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;
      and.b32 %r1, %r0, 7; setp.ne.u32 %p0, %r1, 7; @%p0 bra NEXT; {2} {0}
      NEXT: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %n; @%p0 bra L;)",
                                       clear_sums, product_of_x0, wait_and_store);
  EXPECT_EQ(count_of(lowered({body}), "WARPGROUP"), 3);
}

TEST(Mbarriers, AnArrivalOrACopyOfOneLaneIsGuarded) {
  const auto branches = [](std::string_view action) {
    return count_of(lowered({fmt::format("setp.ne.u32 %p0, %t, 0; @%p0 bra L; {} L: st.global.u32 [%own], %t;", action),
                             ".shared .align 16 .b64 s[64];"}),
                    "BRA");
  };
  EXPECT_EQ(branches("mbarrier.arrive.shared.b64 _, [s];"), 0);
  EXPECT_EQ(branches("setp.eq.u32 %p1, %n, 0; @%p1 mbarrier.arrive.shared.b64 _, [s];"), 0);
  EXPECT_EQ(branches("cp.async.cg.shared.global [s], [%own], 16; cp.async.commit_group;"), 0);
}

TEST(Mbarriers, AGuardInsideAShortBranchStillHolds) {
  // Lanes 0 to 3 arrive, so one of the five expected is missing until a last arrival.
  const Source source{R"(setp.eq.u32 %p2, %t, 0; @%p2 mbarrier.init.shared.b64 [s], 5; bar.sync 0;
      setp.ge.u32 %p0, %t, 4; @%p0 bra L; setp.lt.u32 %p1, %t, 9; @%p1 mbarrier.arrive.shared.b64 _, [s];
      L: bar.sync 0; mbarrier.test_wait.parity.shared.b64 %p3, [s], 0; selp.u32 %r0, 2, 0, %p3; bar.sync 0;
      @%p2 mbarrier.arrive.shared.b64 _, [s]; bar.sync 0;
      mbarrier.test_wait.parity.shared.b64 %p3, [s], 0; @%p3 add.u32 %r0, %r0, 1; st.global.u32 [%own], %r0;)",
                      ".shared .b64 s;"};
  EXPECT_EQ(first_words(source), Words(warp_size, 1));
}

TEST(Mbarriers, AWaitIsATestAndABranch) {
  const Program program = lowered({R"(L: mbarrier.try_wait.parity.shared.b64 %p0, [%t], 0; selp.b32 %r0, 1, 0, %p0;
      setp.eq.u32 %p1, %r0, 0; @%p1 bra L; st.global.u32 [%own], %t;)"});
  EXPECT_EQ(place_of(program, "BRA"), place_of(program, "SYNCS") + 1);
  EXPECT_EQ(count_of(program, "BSSY") + count_of(program, "BSYNC"), 0);
}

TEST(BulkCopies, NeedALoopOverLanesUnlessOneIsElected) {
  const auto program = [](std::string_view choice) {
    return lowered({fmt::format("{} @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                                "[s], [%out], 256, [s+256];",
                                choice),
                    ".shared .align 16 .b64 s[64];"});
  };
  const Program elected =
      program("mov.u32 %r0, 0; elect.sync _|%p1, -1; @%p1 mov.s32 %r0, 1; setp.ne.u32 %p0, %r0, 0;");
  EXPECT_EQ(count_of(elected, "BRA") + count_of(elected, "ISETP") + count_of(elected, "SEL"), 0);
  EXPECT_EQ(count_of(elected, "VOTEU"), 2);
  EXPECT_EQ(count_of(program("setp.eq.u32 %p0, %t, 0;"), "BRA"), 1);
}

TEST(Copies, ShareTheTestOfTheirSizeAndFollowThreeIdleInstructions) {
  const auto program = [](std::string_view size) {
    return lowered(
        {fmt::format("{} bar.sync 0; cp.async.cg.shared.global [%t], [%own], 16, %r0;"
                     "cp.async.cg.shared.global [%t+16], [%own+16], 16, %r0;",
                     size)});
  };
  const Program loaded = program("ld.global.u32 %r0, [%own];");
  EXPECT_EQ(count_of(loaded, "ISETP"), 1);
  EXPECT_EQ(count_of(loaded, "NOP"), 3);
  EXPECT_EQ(count_of(program("setp.lt.u32 %p0, %t, %n; selp.b32 %r0, 16, 0, %p0;"), "SEL"), 0);
}

TEST(Setmaxnreg, SetsTheRegistersOfTheCodeAfterIt) {
  const auto spills = [](const std::string& change, const std::string& limit) {
    const std::string loads =
        repeated(40, [](int at) { return fmt::format("ld.volatile.global.u32 %r{}, [%own+{}];", at, 4 * at); });
    const std::string stores =
        repeated(40, [](int at) { return fmt::format("st.volatile.global.u32 [%own], %r{};", at); });
    const Program program = lowered({change + "setp.eq.u32 %p0, %n, 0; @%p0 exit;" + loads + stores, "", limit});
    EXPECT_EQ(count_of(program, "USETMAXREG"), change.empty() ? 0 : 1);
    return count_of(program, "STL") != 0;
  };
  EXPECT_TRUE(spills("", ".maxnreg 32"));
  EXPECT_FALSE(spills("setmaxnreg.inc.sync.aligned.u32 64;", ".maxnreg 32"));
  EXPECT_FALSE(spills("", ".maxnreg 64"));
  EXPECT_TRUE(spills("setmaxnreg.dec.sync.aligned.u32 32;", ".maxnreg 64"));
}

}  // namespace
}  // namespace warpsight::lower
