// What lowering must keep: names, calls, frames, lines, and where paths meet.

#include <fmt/core.h>

#include "engine/config/load.h"
#include "tests/lower/kernels.h"

namespace warpsight::lower {
namespace {

using testing::contains;

std::string refusal_of(const Source& source) {
  return testing::input_error_of([&] { lowered(source); });
}

TEST(Names, AnInnerScopeHidesRegistersAndLabels) {
  const Source source{R"(mov.u32 %r0, 1;
      { .reg .b32 %r0; mov.u32 %r0, 100; bra L; mov.u32 %r0, 0; L: mov.u32 %r1, %r0; }
      { bra L; mov.u32 %r1, 0; L: add.s32 %r0, %r0, %r1; }
      st.global.u32 [%own], %r0;)"};
  EXPECT_EQ(first_words(source), Words(32, 101));
}

TEST(Names, AVectorRegisterIsUsedWholeOrByElement) {
  const Source source{
      ".reg .v2 .u32 v; ld.global.v2.u32 v, [%own+8]; add.u32 v.x, v.x, v.y; st.global.v2.u32 [%own], v;"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return 32 * lane + 2 + 3; }));
}

TEST(Names, AGenericAccessByNameGoesToTheVariablesSpace) {
  const Source source{".local .u32 a[2]; st.u32 [a+4], %t; ld.local.u32 %r0, a[1]; st.global.u32 [%own], %r0;"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane; }));
}

TEST(Names, ErrorsGiveTheLineAndTheName) {
  EXPECT_TRUE(contains(refusal_of({"\nadd.s32 %r0, %r64, 1;"}), "test.ptx:3: %r64 is not declared"));
  EXPECT_TRUE(contains(refusal_of({"shlf.sync.idx.b32 %r0, %r1, 0, 31, -1;"}),
                       "test.ptx:2: unknown instruction shlf.sync.idx.b32"));
  EXPECT_TRUE(contains(refusal_of({"delay;"}), "unknown instruction delay")) << "only lowering may make one";
  EXPECT_TRUE(contains(refusal_of({"{ L: } bra L;"}), "there is no label L"));
  EXPECT_TRUE(contains(refusal_of({"L: L:"}), "the label L is already defined"));
  EXPECT_TRUE(contains(refusal_of({"@%r0 exit;"}), "a guard must be a predicate"));
  EXPECT_TRUE(contains(refusal_of({"ld.param.u64 %x0, [n];"}), "outside the parameter n"));
  EXPECT_TRUE(contains(refusal_of({"call f, (%r0);", ".func f() { ret; }"}), "f takes 0 arguments"));
  EXPECT_TRUE(contains(refusal_of({".local .b8 a[600000]; st.local.u8 [a], 0;"}), "512 KiB"));
  EXPECT_TRUE(contains(testing::input_error_of([] { lower_kernel(ptx::parse(Source{}.text(), "a.ptx"), "j"); }),
                       "a.ptx: there is no kernel j"));
}

TEST(Layout, ParametersAndSharedVariablesAreAligned) {
  const Program program = lower_kernel(ptx::parse(R"(.version 8.7 .extern .shared .align 32 .b8 dynamic[];
      .entry k(.param .u8 a, .param .u64 b, .param .u16 c) { .shared .u8 s[3]; .shared .u64 t; .shared .u8 unused[99];
      st.shared.u8 [dynamic], 0; st.shared.u8 [s], 0; st.shared.u64 [t], 0; })",
                                                  "a.ptx"),
                                       "k");
  EXPECT_EQ(program.parameters[1].offset, 8U);
  EXPECT_EQ(program.parameter_bytes, 18U);
  EXPECT_EQ(program.static_shared_bytes, 32U) << "3 bytes, 8 at 8, and then the dynamic part's alignment";
}

TEST(Calls, RecursionKeepsEachLevelsRegistersPredicatesAndFrame) {
  // f(n) = n < 2 ? n : f(n - 1) + f(n - 2) + (n odd ? 100 : 0), with n kept in the frame.
  const Source source{"and.b32 %r0, %t, 7; call (%r1), f, (%r0); st.global.u32 [%own], %r1;", R"(
      .func (.reg .b32 r) f(.reg .b32 n) { .reg .b32 a, b; .reg .pred p, odd; .local .u32 kept;
        mov.u32 r, n; setp.lt.u32 p, n, 2; @p ret;
        st.local.u32 [kept], n; and.b32 a, n, 1; setp.ne.u32 odd, a, 0;
        sub.u32 a, n, 1; call (a), f, (a); ld.local.u32 b, [kept]; sub.u32 b, b, 2; call (b), f, (b);
        add.u32 r, a, b; @odd add.u32 r, r, 100; ret; })"};
  const Words expected{0, 1, 1, 102, 103, 305, 408, 813};
  EXPECT_EQ(first_words(source), by_lane([&](unsigned lane) { return expected[lane % 8]; }));
  EXPECT_TRUE(lowered(source).recursive);
}

TEST(Calls, EachLaneMayCallAnotherFunctionThroughAPointer) {
  const Source source{
      R"(and.b32 %r0, %t, 1; mov.u64 %x0, table; mad.wide.u32 %x0, %r0, 8, %x0; ld.global.u64 %x1, [%x0];
      P: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (%r1), %x1, (%t), P; add.u32 %r1, %r1, %t; st.global.u32 [%own], %r1;)",
      R"(.func (.reg .b32 r) twice(.reg .b32 a) { shl.b32 r, a, 1; ret; }
      .func (.reg .b32 r) square(.reg .b32 a) { mul.lo.u32 r, a, a; ret; } .global .u64 table[2] = {twice, square};)"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane + (lane % 2 ? lane * lane : 2 * lane); }));
}

TEST(Calls, AStructureIsPassedByValueEvenIfItsAddressIsTaken) {
  const Source source{
      R"({ .param .align 8 .b8 s[16]; .param .b32 r; st.param.b8 [s+1], %t; st.param.b16 [s+2], -2; st.param.b64 [s+8], 1000;
      call (r), f, (s); ld.param.b32 %r0, [r]; } st.global.u32 [%own], %r0;)",
      R"(.func (.param .b32 r) f(.param .align 8 .b8 s[16]) { .reg .b32 a, b; .reg .b64 x, y;
      ld.param.u8 a, [s+1]; ld.param.s16 b, [s+2]; mov.u64 x, s; ld.local.u64 y, [x+8]; add.s32 a, a, b; cvt.u32.u64 b, y;
      add.s32 a, a, b; st.param.b32 [r], a; ret; })"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane + 998; }));
}

TEST(Calls, WithoutRecursionFramesAreStackedOnceAndForAll) {
  const auto function = [](const std::string& name, int bytes, const std::string& more) {
    return fmt::format(".func {}() {{ .local .align 16 .b8 a[{}]; st.local.u8 [a], 0; {} ret; }}", name, bytes, more);
  };
  const Program program =
      lowered({"call outer; call other;",
               function("inner", 32, "") + function("outer", 64, "call inner;") + function("other", 80, "")});
  EXPECT_EQ(program.local_bytes, 96U);
  EXPECT_FALSE(program.recursive);
}

TEST(Calls, AllocaDoesNotOverlapACalleesFrame) {
  const Source source{
      "alloca.u64 %x0, 20, 8; st.local.u32 [%x0+16], %t; call f; ld.local.u32 %r0, [%x0+16]; st.global.u32 [%own], "
      "%r0;",
      ".func f() { .local .align 16 .b8 a[32]; st.local.v4.u32 [a], {9, 9, 9, 9}; st.local.v4.u32 [a+16], {9, 9, 9, "
      "9}; ret; }"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane; }));
}

TEST(Values, SwappedRegistersSurviveALoop) {
  const Source source{R"(mov.u32 %r0, %t; mov.u32 %r1, 100; mov.u32 %r3, 0;
      L: mov.u32 %r2, %r0; mov.u32 %r0, %r1; mov.u32 %r1, %r2; add.u32 %r3, %r3, 1; setp.le.u32 %p0, %r3, %t; @%p0 bra L;
      st.global.u32 [%own], %r0;)"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane % 2 ? lane : 100; }));
}

TEST(Values, AProductIsContractedAsOnTheCardWhetherOrNotOptimizing) {
  // (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24, whose last term is lost if the product is rounded.
  const auto square_less_one = [](const std::string& mul, const std::string& more) {
    return first_words({"mov.f32 %f0, 0f3F800800;" + mul +
                        " %f1, %f0, %f0; sub.f32 %f2, %f1, 1.0; st.global.f32 [%own], %f2;" + more})[0];
  };
  EXPECT_EQ(square_less_one("mul.f32", ""), 0x3a000400U);
  EXPECT_EQ(square_less_one("mul.rn.f32", ""), 0x3a000000U);
  EXPECT_EQ(square_less_one("mul.f32", "st.global.f32 [%own+4], %f1;"), 0x3a000000U);
}

TEST(Reconvergence, LanesThatReturnEarlyAreNotWaitedFor) {
  const Source source{
      R"(setp.lt.u32 %p0, %t, 16; @%p0 bra AFTER; setp.eq.u32 %p1, %t, 31; @%p1 bra LEAVE; bar.warp.sync 0x7fff0000;
      AFTER: activemask.b32 %r0; add.u32 %r0, %r0, %n; st.global.u32 [%own+4], %r0; st.global.u32 [%own], %r0; ret;
      LEAVE: st.global.u32 [%own], 0;)"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane == 31 ? 0 : 0x7fffffff; }));
}

TEST(Reconvergence, OnlyABranchThatMaySplitAWarpGetsMarkers) {
  const auto on = [](const std::string& value) {
    return lowered({"setp.eq.u32 %p0, " + value + ", 0; @%p0 bra L; membar.cta; L: st.global.u32 [%own], 0;"});
  };
  const Program divergent = on("%t");
  EXPECT_EQ(count_of(on("%n"), "BSSY"), 0);
  EXPECT_LT(place_of(divergent, "BSSY"), place_of(divergent, "BRA"));
  EXPECT_EQ(divergent.instructions[place_of(divergent, "BRA")].reconverges_at, place_of(divergent, "BSYNC") + 1);
}

TEST(Origins, UsersSeeTheInnermostLineOutsideTheToolkit) {
  const Program program = lowered({R"(.loc 1 20 1
      .loc 1 7 2, function_name s, inlined_at 1 20 1
      .loc 2 300 3, function_name s, inlined_at 1 7 2
      st.global.u32 [%own], 0;)",
                                   R"(.file 1 "mine.cu" .file 2 "/usr/local/cuda/include/x.hpp")"});
  const Instruction& store = program.instructions[place_of(program, "STG")];
  ASSERT_EQ(store.source.size(), 3U);
  EXPECT_EQ(store.source[0].line, 300U);
  EXPECT_EQ(store.source[2].line, 20U);
  EXPECT_EQ(store.ptx_line, 5U);
  EXPECT_TRUE(contains(listing(program), "// mine.cu:7"));
}

TEST(TimingView, TellsWhatAnInstructionAsksOfTheMachine) {
  const Program program = lowered({R"(ld.volatile.global.f64 %d0, [%own]; fma.rn.f64 %d1, %d0, %d0, %d0;
      setp.eq.u32 %p0, %t, 0; @%p0 st.global.f64 [%own], %d1; cp.async.wait_group 2; membar.gl;)"});
  const auto view = [&](std::string_view opcode) { return program.machine.instructions.at(place_of(program, opcode)); };
  EXPECT_EQ(view("LDG").kind, isa::Kind::Load);
  EXPECT_EQ(view("LDG").caching, isa::Caching::BypassL1);
  EXPECT_EQ(view("DFMA").reads, view("LDG").writes);
  EXPECT_EQ(view("DFMA").flops, 2);
  EXPECT_EQ(view("STG").reads.size(), 5U) << "a guard and two pairs";
  EXPECT_EQ(view("STG").guard, view("ISETP").writes.at(0));
  EXPECT_EQ(view("DEPBAR").count, 2);
  EXPECT_EQ(view("MEMBAR").scope, isa::Scope::Device);
}

TEST(TimingView, EveryPresetHasAUnitForWhatItIsGiven) {
  const Source source{
      R"(ld.global.v2.u64 {%x0, %x1}, [%own]; ld.global.v2.f64 {%d0, %d1}, [%own+16]; div.s64 %x0, %x0, %x1;
      cvt.u32.u64 %r0, %x0; rem.s32 %r0, %r0, %n; min.s32 %r1, %r0, %t; min.s32 %r1, %r1, %n; add.s32 %r1, %r1, %t; max.s32 %r1, %r1, %n;
      div.rn.f64 %d0, %d0, %d1; sqrt.rn.f64 %d0, %d0; cvt.rn.f32.f64 %f0, %d0; rcp.rn.f32 %f0, %f0;
      red.shared.add.f32 [%r1], %f0; atom.global.add.u32 %r2, [%out], 1; st.global.u32 [%own], %r2;)"};
  for (const std::string& preset : config::preset_names()) {
    const config::GpuConfig gpu = config::load({preset});
    std::vector<std::string> known;
    for (const auto& unit : gpu.sm.units) known.insert(known.end(), unit.opcodes.begin(), unit.opcodes.end());
    for (const isa::Instruction& one :
         lowered(source, {.architecture = gpu.device.architecture}).machine.instructions) {
      EXPECT_NE(std::ranges::find(known, one.opcode.substr(0, one.opcode.find('.'))), known.end())
          << preset << ' ' << one.opcode;
    }
  }
}

}  // namespace
}  // namespace warpsight::lower
