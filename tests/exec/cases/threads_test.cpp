#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

IN_BOTH_MODES(Threads);

TEST_P(Threads, LanesMeetAgainAfterLoopsOfDifferentLengths) {
  const Words out = run({R"(mov.u32 %r1, 0;
    LOOP: add.u32 %r1, %r1, 1; st.volatile.global.u32 [%own+128], %r1; setp.le.u32 %p0, %r1, %t; @%p0 bra LOOP;
    activemask.b32 %r2; st.global.u32 [%own], %r2;)"},
                        64);
  EXPECT_EQ(out, words_by(64, [](unsigned i) { return i < 32 ? ~0U : i - 31; }));
}

TEST_P(Threads, ALockTakenInsideAWarpMakesProgress) {
  const Words out = run({.body = R"(
    TRY: atom.global.cas.b32 %r1, [%out+4], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra TRY;
    ld.volatile.global.u32 %r2, [%out]; add.u32 %r2, %r2, 1; st.volatile.global.u32 [%out], %r2;
    membar.gl; atom.global.exch.b32 %r1, [%out+4], 0;)",
                         .threads = 64,
                         .blocks = 2},
                        2);
  EXPECT_EQ(out, (Words{128, 0}));
}

TEST_P(Threads, AShuffleJoinsLanesThatStandAtDifferentInstructions) {
  const Words out = run({R"(and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra EVEN;
    add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %r3, %r2, 1, 31, -1; bra END;
    EVEN: shfl.sync.bfly.b32 %r3, %t, 1, 31, -1;
    END: st.global.u32 [%own], %r3;)"},
                        32);
  EXPECT_EQ(out, words_by(32, [](unsigned i) { return i % 2 == 0 ? i + 101 : i - 1; }));
}

TEST_P(Threads, ABarrierDoesNotWaitForThreadsThatHaveEnded) {
  const Words out = run({.body = R"(setp.ge.u32 %p0, %t, 40; @%p0 exit;
    bar.red.popc.u32 %r1, 0, !%p0; st.global.u32 [%own], %r1;)",
                         .threads = 96},
                        41);
  EXPECT_EQ(out, words_by(41, [](unsigned i) { return i < 40 ? 40 : 0; }));
}

TEST_P(Threads, AConsumerWaitsAtANamedBarrierForItsProducer) {
  const Words out = run({.body = R"(.shared .b32 word; setp.lt.u32 %p0, %t, 32; @%p0 bra CONSUME;
    setp.ge.u32 %p1, %t, 64; @%p1 bra END; st.shared.u32 [word], 7; bar.arrive 3, 64; bra END;
    CONSUME: bar.sync 3, 64; ld.shared.u32 %r1, [word]; st.global.u32 [%own], %r1;
    END:)",
                         .threads = 96},
                        32);
  EXPECT_EQ(out, Words(32, 7));
}

TEST_P(Threads, ABlockMayWaitForALaterOne) {
  const Words out = run({.body = R"(setp.eq.u32 %p0, %b, 4; mov.u32 %r1, 0; @%p0 bra PASS;
    WAIT: ld.acquire.gpu.global.u32 %r1, [%own+4]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;
    PASS: add.u32 %r1, %r1, 1; st.release.gpu.global.u32 [%own], %r1;)",
                         .threads = 1,
                         .blocks = 5},
                        5);
  EXPECT_EQ(out, (Words{5, 4, 3, 2, 1}));
}

TEST_P(Threads, EachLaneCallsTheFunctionThatItsPointerNames) {
  const Words out = run({.body = R"(mov.u64 %x0, twice; mov.u64 %x1, negate; setp.lt.u32 %p0, %t, 5;
    selp.b64 %x2, %x0, %x1, %p0; { .param .b32 a; .param .b32 r; st.param.b32 [a], %t;
    P: .callprototype (.param .b32 _) _ (.param .b32 _); call (r), %x2, (a), P; ld.param.b32 %r1, [r]; }
    activemask.b32 %r2; st.global.u32 [%own], %r1; st.global.u32 [%own+128], %r2;)",
                         .declarations = R"(
    .func (.param .b32 r) twice(.param .b32 a) { .reg .b32 %v; ld.param.b32 %v, [a]; add.u32 %v, %v, %v; st.param.b32 [r], %v; ret; }
    .func (.param .b32 r) negate(.param .b32 a) { .reg .b32 %v; ld.param.b32 %v, [a]; neg.s32 %v, %v; st.param.b32 [r], %v; ret; })"},
                        64);
  EXPECT_EQ(out, words_by(64, [](unsigned i) { return i < 5 ? 2 * i : i < 32 ? 0 - i : ~0U; }));
}

TEST_P(Threads, AWarpgroupProductWaitsForALaneThatIsStillPolling) {
  const Words out = run({.body = R"(.shared .align 128 .b8 ones[128]; and.b32 %r1, %t, 31; mov.u32 %r2, ones;
    mad.lo.u32 %r3, %r1, 4, %r2; st.shared.u32 [%r3], 0x3c003c00; bar.sync 0; setp.ne.u32 %p0, %r1, 0; @%p0 bra ON;
    POLL: atom.global.add.u32 %r4, [%in], 1; setp.lt.u32 %p1, %r4, 100; @%p1 bra POLL;
    ON: shr.u32 %r2, %r2, 4; cvt.u64.u32 %x0, %r2; wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %x0, %x0, 0, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; cvt.rzi.u32.f32 %r5, %f3; st.global.u32 [%own], %r5;)",
                         .threads = 128},
                        128, upload({0}));
  EXPECT_EQ(out, Words(128, 16));
}

TEST_P(Threads, ClocksAdvanceAndASleepEnds) {
  const Words out = run({.body = R"(mov.u64 %x0, %clock64; add.u64 %x0, %x0, 50000;
    WAIT: nanosleep.u32 100; mov.u64 %x1, %clock64; setp.lt.u64 %p0, %x1, %x0; @%p0 bra WAIT; st.global.u32 [%own], 1;)",
                         .threads = 1},
                        1);
  EXPECT_EQ(out, Words{1});
}

TEST_P(Threads, BlocksOfAClusterShareTheirMemory) {
  const Words out = run({.body = R"(.shared .b32 word; .shared .b32 total; mov.u32 %r1, %cluster_ctarank;
    st.shared.u32 [word], %b; st.shared.u32 [total], 0; barrier.cluster.arrive; barrier.cluster.wait;
    xor.b32 %r2, %r1, 1; mov.u32 %r3, word; mapa.shared::cluster.u32 %r3, %r3, %r2; ld.shared::cluster.u32 %r4, [%r3];
    mov.u32 %r5, total; mapa.shared::cluster.u32 %r5, %r5, 0; red.shared::cluster.add.u32 [%r5], 100;
    barrier.cluster.arrive; barrier.cluster.wait; ld.shared.u32 %r6, [total]; add.u32 %r4, %r4, %r6; st.global.u32 [%own], %r4;)",
                         .threads = 1,
                         .blocks = 4,
                         .cluster = 2},
                        4);
  EXPECT_EQ(out, (Words{201, 0, 203, 2}));
}

TEST_P(Threads, ACooperativeLaunchHasAZeroedWorkspaceForItsGridBarrier) {
  const Words out = run({.body = R"(mov.u32 %r1, %envreg1; mov.u32 %r2, %envreg2; mov.b64 %x0, {%r2, %r1};
    red.add.u32 [%x0+4], 1;
    WAIT: ld.acquire.gpu.u32 %r3, [%x0+4]; setp.lt.u32 %p0, %r3, 3; @%p0 bra WAIT; st.global.u32 [%own], %r3;)",
                         .threads = 1,
                         .blocks = 3,
                         .cooperative = true},
                        3);
  EXPECT_EQ(out, Words(3, 3));
}

TEST_P(Threads, ALockThatIsTriedInAFunctionWorksInsideAWarp) {  // As in a debug build. The clock keeps states apart.
  const TestKernel kernel{
      .body =
          "again: call (%r0), try_lock, (%out); mov.u32 %r2, %clock; setp.ne.u32 %p0, %r0, 0; @%p0 bra again;"
          "ld.volatile.global.u32 %r1, [%out + 4]; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%out + 4], %r1;"
          "st.global.u32 [%out + 8], %r2; atom.global.exch.b32 %r0, [%out], 0;",
      .declarations = ".func (.reg .u32 old) try_lock(.reg .u64 lock) { atom.global.cas.b32 old, [lock], 0, 1; ret; }"};
  EXPECT_EQ(run(kernel, 2), (Words{0, 32}));
}

TEST_P(Threads, LanesThatSpinOnAPlainLoadLetTheOthersOfTheirWarpRun) {
  options.optimize = false;
  EXPECT_EQ(run({"setp.eq.u32 %p0, %t, 31; @%p0 bra give; again: ld.global.u32 %r0, [%out]; setp.eq.u32 %p1, %r0, 0;"
                 "@%p1 bra again; give: mov.u32 %r1, 7; st.global.u32 [%out], %r1;"},
                1),
            (Words{7}));
}

}  // namespace
}  // namespace warpsight::testing
