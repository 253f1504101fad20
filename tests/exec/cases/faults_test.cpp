#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

using exec::FaultKind;

IN_BOTH_MODES(Faults);

const std::string pick_thread_5_of_block_1 = "setp.eq.u32 %p0, %t, 5; setp.eq.and.u32 %p0, %b, 1, %p0;\n";

TEST_P(Faults, AStrayStoreNamesItsLineThreadAndNearestBuffer) {
  const std::string message =
      fault_of({.body = pick_thread_5_of_block_1 + "@%p0 st.global.u32 [%out+1073745920], 1;", .blocks = 2},
               FaultKind::IllegalAddress);
  EXPECT_TRUE(contains(message, "test.cu:2: 4-byte store to 0x"));
  EXPECT_TRUE(contains(message, "1073741824 bytes past the end of out"));
  EXPECT_TRUE(contains(message, "(kernel test, block 1,0,0, thread 5,0,0)"));
}

TEST_P(Faults, AModifierThatNobodyTakesIsRefusedByName) {
  const auto refusal_of = [&](const std::string& mnemonic) {
    return input_error_of([&] { run({mnemonic + " %r1, %t, 3; st.global.u32 [%own], %r1;"}, 0); });
  };
  EXPECT_TRUE(contains(refusal_of("shr.sideways.u32"), "shr.sideways.u32 is not supported: unexpected .sideways"));
  EXPECT_TRUE(contains(refusal_of("shr.u32.ftz"), "unexpected .ftz"));
}

TEST_P(Faults, ABulkStoreToMemoryThatIsMappedForReadingIsAFault) {
  exec::VirtualMemory& memory = machine().memory().virtual_memory();
  const Address begin = memory.reserve(2_MiB, 2_MiB, 0);
  memory.map({begin, begin + 256, upload(Words(64)), exec::Mapping::Access::Read});
  const TestKernel kernel{
      ".shared .align 16 .b8 tile[128]; cp.async.bulk.global.shared::cta.bulk_group [%in], [tile], 128;", 1};
  EXPECT_TRUE(contains(fault_of(kernel, FaultKind::IllegalAddress, begin), "mapped for reading only"));
}

TEST_P(Faults, OneMisalignedLaneAmongGoodOnesIsFound) {
  const std::string body = pick_thread_5_of_block_1 + "@%p0 add.u64 %own, %own, 2;\nst.global.u32 [%own], 1;";
  const std::string message = fault_of({.body = body, .blocks = 2}, FaultKind::Misaligned);
  EXPECT_TRUE(contains(message, "test.cu:3:"));
  EXPECT_TRUE(contains(message, "thread 5,0,0"));
}

const TestKernel overrun{.body = "ld.global.u32 %r1, [%own+4000]; st.global.u32 [%own], %r1;", .blocks = 3};

TEST_P(Faults, AnOverrunThatTheCardHidesIsAReport) {
  run(overrun, 0);
  std::uint64_t lanes = 0;
  for (const exec::Report& report : machine().take_reports()) {
    EXPECT_TRUE(contains(report.culprits.at(0).what, "past the end of out"));
    lanes += report.count;
  }
  EXPECT_EQ(lanes, 3 * 32 - (4096 - 4000) / 4);
}

TEST_P(Faults, AnOverrunIsFatalWhenStrict) {
  options.strict = true;
  EXPECT_TRUE(contains(fault_of(overrun, FaultKind::IllegalAddress), "past the end of out"));
}

TEST_P(Faults, AFreedBufferIsOutOfBounds) {
  options.strict = true;
  const TestKernel kernel{"ld.global.u32 %r1, [%in]; st.global.u32 [%own], %r1;"};
  const Address in = upload(Words(1 << 16));
  run(kernel, 0, in + 100_KiB);
  machine().memory().free(in);
  EXPECT_TRUE(contains(fault_of(kernel, FaultKind::IllegalAddress, in + 100_KiB), "which has been freed"));
}

TEST_P(Faults, OtherBadAccessesSayWhatTheyAre) {
  EXPECT_TRUE(contains(fault_of({"st.u32 [%in+8], 1;"}, FaultKind::IllegalAddress), "through a null pointer"));
  EXPECT_TRUE(
      contains(fault_of({".shared .b32 word; st.volatile.shared.u32 [word+8192], 1;"}, FaultKind::IllegalAddress),
               "outside the block's 4 bytes"));
  EXPECT_TRUE(contains(
      fault_of({"ld.u32 %r1, [%in]; st.global.u32 [%own], %r1;"}, FaultKind::Misaligned, exec::parameter_window + 2),
      "load from parameter address 0x2, misaligned"));
  EXPECT_TRUE(contains(fault_of({"\ntrap;"}, FaultKind::Trap), "test.cu:2: the kernel executed a trap"));
  EXPECT_TRUE(contains(fault_of({"{ P: .callprototype _ (); call %in, (), P; }"}, FaultKind::InvalidProgramCounter, 64),
                       "call to 0x40, where there is no function"));
  EXPECT_EQ(run({"st.global.u32 [%own], 1;"}, 1), Words{1}) << "a reset lets the machine go on";
}

TEST_P(Faults, EndlessRecursionOverflowsTheStack) {
  const TestKernel kernel{.body = "call deeper;", .declarations = R"(.func deeper() {
    .local .b8 frame[64]; st.volatile.local.u32 [frame], 1; call deeper; st.volatile.local.u32 [frame], 2; ret; })"};
  EXPECT_TRUE(contains(fault_of(kernel, FaultKind::StackOverflow), "stack overflow"));
}

TEST_P(Faults, AnUnknownInstructionOrModifierIsRefusedByName) {
  EXPECT_TRUE(contains(input_error_of([&] { run({"add.sideways.u32 %r1, %t, 1; st.global.u32 [%own], %r1;"}, 0); }),
                       "sideways"));
  EXPECT_TRUE(contains(
      input_error_of([&] { run({.body = "call absent;", .declarations = ".extern .func absent();"}, 0); }), "absent"));
}

TEST_P(Faults, AnEndlessWaitIsProvedAndListsEachWaitingWarp) {
  const std::string message = fault_of({.body = pick_thread_5_of_block_1 + R"(@!%p0 bra ON;
    WAIT: ld.volatile.global.u32 %r1, [%out+12]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;
    ON: barrier.sync 0;)",
                                        .threads = 64,
                                        .blocks = 2},
                                       FaultKind::Hang);
  EXPECT_TRUE(contains(message, "test.cu:3: waits for a change at"));
  EXPECT_TRUE(contains(message, "(12 bytes into out) (kernel test, block 1,0,0, thread 5,0,0)"));
  EXPECT_TRUE(contains(message, "test.cu:4: waits at barrier 0, which 1 of 2 warps have reached"));
}

TEST_P(Faults, WarpsAtDifferentBarriersDeadlock) {
  const std::string message = fault_of({.body = "shr.u32 %r1, %t, 5; bar.sync %r1;", .threads = 64}, FaultKind::Hang);
  EXPECT_TRUE(contains(message, "barrier 0"));
  EXPECT_TRUE(contains(message, "barrier 1"));
}

TEST_P(Faults, ALockThatIsNeverReleasedIsAHangInEveryBlock) {
  const TestKernel kernel{.body = "TRY: atom.global.exch.b32 %r1, [%out], 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra TRY;",
                          .blocks = 3};
  const std::string message = fault_of(kernel, FaultKind::Hang);
  for (const char* block : {"block 0,0,0", "block 1,0,0", "block 2,0,0"}) EXPECT_TRUE(contains(message, block));
}

TEST_P(Faults, AnMbarrierThatNobodyReachesIsAHang) {
  const TestKernel kernel{.body = R"(.shared .b64 full; mbarrier.init.shared.b64 [full], 1;
    WAIT: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra WAIT;)",
                          .threads = 1};
  EXPECT_TRUE(contains(fault_of(kernel, FaultKind::Hang), "test.cu:2: waits for a change at shared address 0x0"));
}

TEST_P(Faults, WaitingForALongComputationIsNoHang) {
  const Words out = run({.body = R"(setp.eq.u32 %p0, %b, 1; @%p0 bra WORK;
    WAIT: ld.volatile.global.u32 %r1, [%out]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT; bra END;
    WORK: mov.u32 %r2, 0;
    LOOP: add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 400000; @%p2 bra LOOP; st.volatile.global.u32 [%out], %r2;
    END:)",
                         .blocks = 2},
                        1);
  EXPECT_EQ(out, Words{400000});
}

}  // namespace
}  // namespace warpsight::testing
