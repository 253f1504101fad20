// What the real assembler does to each pattern, as its disassembly shows.

#include <fmt/core.h>

#include "tests/lower/kernels.h"

namespace warpsight::lower {
namespace {

/// The instructions between loading %r0 to %r3 (also %f0 to %f3) and storing %r9.
int cost_of(const std::string& text) {
  const auto length = [](const std::string& middle) {
    return static_cast<int>(
        lowered(
            {"ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%own]; mov.b32 %f0, %r0; mov.b32 %f1, %r1; mov.b32 %f2, %r2;" +
             middle + "st.global.u32 [%own], %r9;"})
            .instructions.size());
  };
  return length(text) - length("mov.u32 %r9, %r0;");
}

TEST(Fusion, AnIndexedStoreIsWhatPtxasMakesOfIt) {
  const Program program = lowered({"st.global.u32 [%own+8], %t;"});
  EXPECT_EQ(program.instructions.size(), 7U) << "stack pointer, %tid, parameter, descriptor, address, store, exit";
  EXPECT_EQ(count_of(program, "IMAD.WIDE"), 1);
  EXPECT_EQ(count_of(lowered({"st.global.u32 [%own+8], %t;"}, {.architecture = 80}), "LDC"), 0);
  EXPECT_EQ(lowered({}).instructions.size(), 2U);
}

TEST(Fusion, OneInstructionDoesEachOfThese) {
  EXPECT_EQ(cost_of("shl.b32 %r4, %r0, 3; add.s32 %r9, %r4, %r1;"), 1);
  EXPECT_EQ(cost_of("add.s32 %r4, %r0, %r1; sub.s32 %r9, %r2, %r4;"), 1);
  EXPECT_EQ(cost_of("not.b32 %r4, %r0; and.b32 %r4, %r4, %r1; xor.b32 %r9, %r4, %r2;"), 1);
  EXPECT_EQ(cost_of("abs.f32 %f3, %f0; neg.f32 %f4, %f1; fma.rn.f32 %f5, %f3, %f4, %f2; cvt.sat.f32.f32 %f5, %f5; "
                    "mov.b32 %r9, %f5;"),
            1);
  EXPECT_EQ(cost_of("mov.u32 %r4, 6; mul.lo.s32 %r4, %r4, 7; add.s32 %r5, %r0, %r4; add.s32 %r9, %r5, 1;"), 1);
}

TEST(Fusion, AnInstructionHasThreeSourcesAndOneConstant) {
  EXPECT_EQ(cost_of("xor.b32 %r4, %r0, %r1; xor.b32 %r4, %r4, %r2; xor.b32 %r9, %r4, %r3;"), 2);
  EXPECT_EQ(cost_of("mad.lo.s32 %r9, %r0, 1000, 77;"), 2);
  EXPECT_EQ(
      cost_of(
          "setp.lt.s32 %p0, %r0, %r1; setp.lt.s32 %p1, %r2, %r3; or.pred %p2, %p0, %p1; selp.b32 %r9, %r0, %r1, %p2;"),
      3);
}

TEST(Fusion, ASharedAddressHas32BitsWhateverItsRegister) {
  const auto length = [](const std::string& space) {
    return lowered({"ld.global.u64 %x0, [%own]; add.s64 %x0, %x0, %x0; st." + space + ".u32 [%x0], %t;"})
        .instructions.size();
  };
  EXPECT_EQ(length("shared") + 1, length("global"));
}

TEST(Expansion, TakesAsManyInstructionsAsOnTheCard) {
  EXPECT_EQ(cost_of("div.s32 %r9, %r0, %r1;"), 24);
  EXPECT_EQ(cost_of("rem.u32 %r9, %r0, %r1;"), 17);
  EXPECT_EQ(cost_of("div.rn.f32 %f3, %f0, %f1; mov.b32 %r9, %f3;"), 10);
  EXPECT_EQ(cost_of("rsqrt.approx.f32 %f3, %f0; mov.b32 %r9, %f3;"), 4);
  EXPECT_EQ(cost_of("ex2.approx.ftz.f32 %f3, %f0; mov.b32 %r9, %f3;"), 1);
}

TEST(Expansion, DivisionsByOneDivisorShareItsReciprocal) {
  EXPECT_EQ(count_of(lowered({"div.u32 %r0, %t, %n; div.u32 %r0, %r0, %n; st.global.u32 [%own], %r0;"}), "MUFU"), 1);
}

TEST(Expansion, FastDivisionsByOneDivisorShareItsReciprocalToo) {
  const auto cost = [](const std::string& divisor) {
    return cost_of("div.full.f32 %f3, %f0, %f2; div.full.f32 %f3, %f3, " + divisor + "; mov.b32 %r9, %f3;");
  };
  EXPECT_EQ(cost("%f1"), 8 + 8);
  EXPECT_EQ(cost("%f2"), 8 + 3);
}

TEST(Expansion, TheUpperOfTwoBfloatsTakesAnExtraInstruction) {
  const auto cost = [](const std::string& half) {
    return cost_of("{ .reg .b16 lo, hi; mov.b32 {lo, hi}, %r0; cvt.f32.bf16 %f3, " + half + "; } mov.b32 %r9, %f3;");
  };
  EXPECT_EQ(cost("lo"), 1);
  EXPECT_EQ(cost("hi"), 2);
}

/// The instructions between loading %x0 and %x1 and storing %x9.
int long_cost_of(const std::string& text) {
  const auto length = [](const std::string& middle) {
    return static_cast<int>(
        lowered({"ld.global.v2.u64 {%x0, %x1}, [%own];" + middle + "st.global.u64 [%own], %x9;"}).instructions.size());
  };
  return length(text) - length("mov.u64 %x9, %x0;");
}

TEST(LongIntegers, AHalfThatIsZeroOrUnusedCostsNothing) {
  EXPECT_EQ(long_cost_of("xor.b64 %x9, %x0, %x1;"), 2);
  EXPECT_EQ(long_cost_of("and.b64 %x9, %x0, 255;"), 1);
  EXPECT_EQ(long_cost_of("shr.u64 %x9, %x0, 40;"), 1);
  EXPECT_EQ(long_cost_of("shr.u64 %x2, %x0, 40; xor.b64 %x9, %x2, %x1;"), 2);
  EXPECT_EQ(long_cost_of("mul.lo.u64 %x9, %x0, %x1;"), 4);
  EXPECT_EQ(long_cost_of("mul.lo.u64 %x2, %x0, %x1; mul.hi.u64 %x3, %x0, %x1; xor.b64 %x9, %x2, %x3;"), 1 + 7 + 2);
  EXPECT_EQ(long_cost_of("shr.u64 %x2, %x0, 32; mul.lo.u64 %x9, %x2, %x1;"), 3);
  EXPECT_EQ(long_cost_of("mul.lo.u64 %x2, %x0, %x1; add.u64 %x2, %x2, %x2; and.b64 %x9, %x2, 255;"), 3);
}

TEST(LongIntegers, ARotationIsTwoShifts) {
  const std::string rotation = "shl.b64 %x2, %x0, 13; shr.b64 %x3, %x0, 51; add.u64 %x9, %x2, %x3;";
  EXPECT_EQ(long_cost_of(rotation), 2);
  EXPECT_EQ(long_cost_of("shl.b64 %x2, %x0, 32; shr.b64 %x3, %x0, 32; or.b64 %x2, %x2, %x3; xor.b64 %x9, %x2, %x1;"),
            2);
  EXPECT_EQ(first_words({"cvt.u64.u32 %x0, %t; shl.b64 %x0, %x0, 52;" + rotation + "st.global.u32 [%own], %x9;"}),
            by_lane([](unsigned lane) { return 2 * lane; }));
}

TEST(LongIntegers, TheLowHalvesOfAChainDoNotWaitForTheHighOnes) {
  const Program program =
      lowered({"ld.global.v2.u64 {%x0, %x1}, [%own]; add.u64 %x0, %x0, %x1; add.u64 %x1, %x1, %x0;"
               "st.global.v2.u64 [%own], {%x0, %x1};"});
  std::vector<isa::Instruction> low, high;
  for (const isa::Instruction& one : program.machine.instructions) {
    if (one.opcode == "IADD3") low.push_back(one);
    if (one.opcode.ends_with(".X")) high.push_back(one);
  }
  EXPECT_EQ(std::ranges::count(low.at(1).reads, low.at(0).writes.at(0)), 1);
  EXPECT_EQ(std::ranges::count(low.at(1).reads, high.at(0).writes.at(0)), 0);
}

TEST(Conditions, TwoBranchesToOnePlaceBecomeOneIfLittleIsBetweenThem) {
  const auto source = [](const std::string& between) {
    return Source{
        "mov.u32 %r0, 7; setp.lt.u32 %p0, %t, 4; @%p0 bra L;" + between +
        "setp.lt.u32 %p1, %r1, 20; @!%p1 bra L; mov.u32 %r0, %t; bar.warp.sync 1 << 31; L: st.global.u32 [%own], %r0;"};
  };
  EXPECT_EQ(count_of(lowered(source("add.u32 %r1, %t, 2;")), "BRA"), 1);
  EXPECT_EQ(count_of(lowered(source("ld.global.u32 %r1, [%own];")), "BRA"), 2);
  EXPECT_EQ(
      first_words({"mov.u32 %r0, 7; setp.lt.u32 %p0, %t, 4; @%p0 bra L; add.u32 %r1, %t, 2; setp.lt.u32 %p1, %r1, 20;"
                   "@!%p1 bra L; mov.u32 %r0, %t; L: st.global.u32 [%own], %r0;"}),
      by_lane([](unsigned lane) { return lane >= 4 && lane < 18 ? lane : 7; }));
}

std::string summing_loop(const std::string& start, const std::string& step, const std::string& test,
                         const std::string& pragma = "") {
  return "mov.u32 %r0, " + start + "; mov.u32 %r1, 0; L:" + pragma +
         "ld.global.u32 %r2, [%own+4]; add.u32 %r1, %r1, %r2; add.s32 %r0, %r0, " + step + "; setp." + test +
         "; @%p0 bra L; st.global.u32 [%own], %r1;";
}

TEST(Unrolling, MakesFourTwoAndOneCopiesUnlessToldNotTo) {
  EXPECT_EQ(count_of(lowered({summing_loop("0", "1", "lt.s32 %p0, %r0, %n")}), "LDG"), 7);
  EXPECT_EQ(count_of(lowered({summing_loop("0", "1", "lt.s32 %p0, %r0, %n", ".pragma \"nounroll\";")}), "LDG"), 1);
}

TEST(Unrolling, AShortKnownLoopLosesItsBranch) {
  const Program program = lowered({summing_loop("0", "2", "ne.s32 %p0, %r0, 20")});
  EXPECT_EQ(count_of(program, "LDG"), 10);
  EXPECT_EQ(count_of(program, "BRA"), 0);
}

TEST(Unrolling, KeepsTheNumberOfTripsAtTheEdgesOfTheRange) {
  const auto trips = [](const std::string& loop, std::uint32_t n) { return first_words({loop}, n)[0]; };
  EXPECT_EQ(trips(summing_loop("0", "1", "lt.s32 %p0, %r0, %n"), 0x80000000), 1U);
  EXPECT_EQ(trips(summing_loop("0x7ffffff0", "1", "lt.s32 %p0, %r0, %n"), 0x7fffffff), 15U);
  EXPECT_EQ(trips(summing_loop("0", "4", "le.u32 %p0, %r0, %n"), 2), 1U);
  EXPECT_EQ(trips(summing_loop("%n", "-3", "ge.s32 %p0, %r0, 0"), 30), 11U);
  EXPECT_EQ(trips(summing_loop("-6", "2", "ne.s32 %p0, %r0, %n"), 8), 7U);
  EXPECT_EQ(trips(summing_loop("0", "1", "lt.u32 %p0, %r0, 1009"), 0), 1009U);
}

TEST(Unrolling, LanesStayTogetherOnEachTripIfTheyCanTell) {
  // On trip i, the lanes from i on are active, so lane t sees 32 - i of them.
  const Source source{R"(mov.u32 %r0, 0; mov.u32 %r1, 0;
      L: activemask.b32 %r2; popc.b32 %r2, %r2; add.u32 %r1, %r1, %r2; add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %t; @%p0 bra L;
      st.global.u32 [%own], %r1;)"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return 32 * (lane + 1) - lane * (lane + 1) / 2; }));
}

TEST(Predication, AShortBodyIsGuardedAndALongOneIsNot) {
  const auto branches = [](int length) {
    const std::string body = repeated(length, [](int) { return "mul.lo.u32 %r0, %r0, %r0;"; });
    return count_of(
        lowered({"mov.u32 %r0, %t; setp.eq.u32 %p0, %t, 0; @%p0 bra L;" + body + "L: st.global.u32 [%own], %r0;"}),
        "BRA");
  };
  EXPECT_EQ(branches(8), 0);
  EXPECT_EQ(branches(10), 1);
}

TEST(Predication, ALongerBodyIsGuardedIfItLoadsFromAnotherPlaceInEachTrip) {
  const auto branches = [](const std::string& step) {
    return count_of(lowered({"mov.u64 %x0, %own; mov.u32 %r1, 0; A: setp.lt.u32 %p0, %t, %r1; @%p0 bra L;"
                             "ld.global.u32 %r0, [%x0];" +
                             repeated(10, [](int) { return "mul.lo.u32 %r0, %r0, %r0;"; }) +
                             "st.shared.u32 [%t], %r0; L: bar.sync 0;" + step +
                             "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, %n; @%p1 bra A;"}),
                    "BRA");
  };
  EXPECT_EQ(branches("add.u64 %x0, %x0, 64;"), 1);
  EXPECT_EQ(branches(""), 2);
}

TEST(Fusion, TwoHalvesAreRoundedAndPackedAtOnceAndAMaskedOneNeedsNoWidening) {
  EXPECT_EQ(cost_of("{ .reg .b16 a, b; cvt.rn.f16.f32 a, %f0; cvt.rn.f16.f32 b, %f1; mov.b32 %r9, {a, b}; }"), 1);
  EXPECT_EQ(cost_of("{ .reg .b16 a; cvt.u16.u32 a, %r0; and.b16 a, a, 63; cvt.u32.u16 %r9, a; }"), 1);
}

TEST(ConstantMerging, NeighboursAreLoadedInPairs) {
  const Source source{repeated(4, [](int at) { return fmt::format("ld.const.u32 %r{}, [c+{}];", at, 4 * at); }) +
                          "st.global.v4.u32 [%own], {%r3, %r2, %r1, %r0};",
                      ".const .b32 c[4] = {5, 6, 7, 8};"};
  EXPECT_EQ(std::ranges::count(lowered(source).machine.instructions, isa::Space::Constant, &isa::Instruction::space),
            2);
  EXPECT_EQ(first_words(source), Words(warp_size, 8));
}

TEST(Scheduling, AccessesAreSpreadOverTheArithmeticRoundThem) {
  const Program program =
      lowered({"ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%own];" +
               repeated(64, [](int at) { return fmt::format("mul.rn.f32 %f{0}, %f{0}, %f{0};", at % 4); }) +
               repeated(4, [](int at) { return fmt::format("st.shared.u32 [%t+{}], %t;", 128 * at); }) +
               "st.global.v4.f32 [%own], {%f0, %f1, %f2, %f3};"});
  EXPECT_LT(place_of(program, "STS", 3), place_of(program, "FMUL", 56));
}

TEST(Scheduling, ABarrierDoesNotRiseForAStoreAlone) {
  const Program program =
      lowered({"ld.shared.f32 %f0, [%t]; mul.rn.f32 %f1, %f0, %f0; bar.sync 0; st.shared.f32 [%t], %f1;"});
  EXPECT_LT(place_of(program, "FMUL"), place_of(program, "BAR"));
}

/// Two chains of a shuffle, a sum and a shuffle.
constexpr const char* two_reductions = R"(ld.global.v2.u32 {%r0, %r1}, [%own];
    shfl.sync.bfly.b32 %r2, %r0, 2, 31, -1; xor.b32 %r0, %r0, %r2; shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;
    shfl.sync.bfly.b32 %r3, %r1, 2, 31, -1; xor.b32 %r1, %r1, %r3; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;
    st.global.v2.u32 [%own], {%r0, %r1};)";

TEST(Scheduling, IndependentShufflesOverlap) {
  const Program program = lowered({two_reductions});
  EXPECT_EQ(place_of(program, "SHFL", 1), place_of(program, "SHFL", 0) + 1);
}

TEST(Scheduling, ShufflesKeepTheirOrderIfLanesMeetFromDifferentBranches) {
  const std::string other_way = "mov.u32 %r0, %t;" + repeated(4, [](int at) {
                                  return fmt::format("shfl.sync.bfly.b32 %r0, %r0, {}, 31, -1;", 16 + at);
                                });
  const Source source{"setp.lt.u32 %p0, %t, 16; @%p0 bra LOW;" + other_way +
                      "st.global.u32 [%own], %r0; bra END; LOW:" + two_reductions + "END:"};
  EXPECT_EQ(results_of(source, 0), results_of(source, 0, {.optimize = false}));
}

TEST(SharedMerging, NeedsProofOfAlignment) {
  const auto loads = [](int stride, const std::string& between) {
    return count_of(lowered({fmt::format(R"(.shared .align 4 .b8 s[1024]; mov.u32 %r0, s; mad.lo.u32 %r0, %t, {}, %r0;
        ld.shared.u32 %r1, [%r0]; ld.shared.u32 %r2, [%r0+4]; {} ld.shared.u32 %r3, [%r0+8]; ld.shared.u32 %r4, [%r0+12];
        st.global.v4.u32 [%own], {{%r1, %r2, %r3, %r4}};)",
                                         stride, between)}),
                    "LDS");
  };
  EXPECT_EQ(loads(16, ""), 1);
  EXPECT_EQ(loads(24, ""), 2);
  EXPECT_EQ(loads(20, ""), 4);
  EXPECT_EQ(loads(16, "bar.sync 0;"), 2);
  EXPECT_EQ(loads(16, "mov.b32 %f0, %r1; sqrt.rn.f32 %f0, %f0; mov.b32 %r1, %f0;"), 2)
      << "its slow path ends the block";
}

TEST(SharedMerging, DoesNotAddUpAPointerAndAnOffsetThatAreBothUnaligned) {
  const auto loads = [](int start) {
    return count_of(lowered({fmt::format(R"(.shared .align 16 .b8 s[1024]; mov.u32 %r0, s; add.u32 %r0, %r0, {0};
        L: .pragma "nounroll"; ld.shared.u32 %r1, [%r0+-{0}]; ld.shared.u32 %r2, [%r0+4-{0}];
        st.global.v2.u32 [%own], {{%r1, %r2}}; add.u32 %r0, %r0, 16; setp.lt.u32 %p0, %r0, %n; @%p0 bra L;)",
                                         start)}),
                    "LDS");
  };
  EXPECT_EQ(loads(8), 1);
  EXPECT_EQ(loads(12), 2);
}

TEST(LocalMerging, AnArrayIsClearedFourWordsAtATime) {
  const Source source{".local .align 4 .b8 own[32];" +
                      repeated(8, [](int at) { return fmt::format("st.local.u32 [own+{}], {};", 4 * at, at); }) +
                      "and.b32 %r0, %t, 28; mov.u32 %r1, own; add.u32 %r1, %r1, %r0; ld.local.u32 %r0, [%r1];"
                      "st.global.u32 [%own], %r0;"};
  EXPECT_EQ(count_of(lowered(source), "STL"), 2);
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane / 4; }));
}

TEST(Scheduling, ALoadRisesUnlessSomethingOrdersIt) {
  const auto rises = [](const std::string& between, const std::string& load = "ld.global.f32 %f2, [%own+4];") {
    const Program program = lowered({"ld.global.f32 %f0, [%own]; mul.rn.f32 %f1, %f0, %f0;" + between + load +
                                     "st.global.v2.f32 [%own], {%f1, %f2};"});
    return place_of(program, "LDG", 1) < std::min(place_of(program, "FMUL"), place_of(program, "BAR"));
  };
  EXPECT_TRUE(rises(""));
  EXPECT_TRUE(rises("st.shared.f32 [%t], %f1;"));
  EXPECT_TRUE(rises("st.global.f32 [%own+8], %f1;"));
  EXPECT_TRUE(rises("st.global.f32 [%out], %f1;", "ld.global.nc.f32 %f2, [%own+4];"));
  EXPECT_FALSE(rises("st.global.f32 [%out], %f1;"));
  EXPECT_FALSE(rises("st.f32 [%out], %f1;"));
  EXPECT_FALSE(rises("bar.sync 0;"));
}

TEST(Scheduling, ABarrierRisesOnlyForAnAccessBehindIt) {
  const auto rises = [](const std::string& behind) {
    const Program program = lowered({"ld.shared.f32 %f0, [%t]; mul.rn.f32 %f1, %f0, %f0; bar.sync 0;" + behind +
                                     "mov.u32 %r0, %clock; st.global.v4.b32 [%own], {%f1, %f2, %r0, 0};"});
    return place_of(program, "BAR") < place_of(program, "FMUL");
  };
  EXPECT_TRUE(rises("ld.global.f32 %f2, [%own];"));
  EXPECT_FALSE(rises("mov.f32 %f2, 0.0;"));
}

TEST(Scheduling, ALoopsSumsAreMadeBeforeItsClosingBarrier) {
  const Program program = lowered({R"(mov.u32 %r0, 0; mov.f32 %f0, 0.0;
      L: .pragma "nounroll"; ld.shared.f32 %f1, [%t]; fma.rn.f32 %f0, %f1, %f1, %f0; bar.sync 0;
      add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %n; @%p0 bra L;
      st.global.f32 [%own], %f0;)"});
  EXPECT_LT(place_of(program, "FFMA"), place_of(program, "BAR"));
}

TEST(Scheduling, NothingCrossesAReadOfTheClock) {
  const Program program =
      lowered({"mov.u32 %r0, %clock; ld.global.u32 %r1, [%own]; popc.b32 %r1, %r1; mov.u32 %r2, %clock; "
               "st.global.v4.u32 [%own], {%r0, %r1, %r2, 0};"});
  EXPECT_LT(place_of(program, "CS2R", 0), place_of(program, "LDG"));
  EXPECT_LT(place_of(program, "POPC"), place_of(program, "CS2R", 1));
  EXPECT_EQ(count_of(program, "CS2R"), 2);
}

TEST(Scheduling, MoreRegistersPutMoreLoadsInFlight) {
  const Source source{
      "mov.f32 %f0, 0.0;" +
      repeated(50, [](int at) { return fmt::format("ld.global.f32 %f1, [%own+{}]; add.f32 %f0, %f0, %f1;", 4 * at); }) +
      "st.global.f32 [%own], %f0;"};
  const Program tight = lowered(source), roomy = lowered(source, {.registers = 64});
  EXPECT_LE(tight.hardware_registers, 32U);
  EXPECT_LT(place_of(tight, "LDG", 20), place_of(tight, "FADD"));
  EXPECT_LT(place_of(roomy, "LDG", 49), place_of(roomy, "FADD"));
}

TEST(Counters, TheFourthLoadInFlightIsWaitedForWithAllLaterOnes) {
  const Program program =
      lowered({repeated(6, [](int at) { return fmt::format("ld.global.f32 %f{}, [%own+{}];", at, 4 * at); }) +
               "mov.u32 %r0, %clock; mov.f32 %f9, 1.5;" +
               repeated(6, [](int at) { return fmt::format("add.rn.f32 %f9, %f9, %f{};", at); }) +
               "st.global.v2.b32 [%own], {%f9, %r0};"});
  const auto awaits = [&](int addition, int load) {
    const auto& code = program.machine.instructions;
    return std::ranges::count(code.at(place_of(program, "FADD", addition)).reads,
                              code.at(place_of(program, "LDG", load)).writes.at(0)) != 0;
  };
  for (int addition = 0; addition <= 3; ++addition) {
    for (int load = addition; load < 6; ++load)
      EXPECT_EQ(awaits(addition, load), load == addition || addition == 3) << addition << ", " << load;
  }
}

TEST(Spilling, ALimitOnRegistersCostsLocalMemoryButNoResult) {
  Source source{
      repeated(40, [](int at) { return fmt::format("ld.volatile.global.u32 %r{}, [%own+{}];", at, at % 16 * 4); }) +
      "mov.u32 %r63, 0;" +
      repeated(40, [](int at) { return fmt::format("xor.b32 %r63, %r63, %r{}; add.u32 %r63, %r63, %r63;", 39 - at); }) +
      "st.global.u32 [%own], %r63;"};
  const Words unlimited = first_words(source);
  EXPECT_EQ(count_of(lowered(source), "STL"), 0);
  source.directives = ".maxnreg 24";
  EXPECT_GE(count_of(lowered(source), "STL"), 40 - 24);
  EXPECT_EQ(lowered(source).hardware_registers, 24U);
  EXPECT_EQ(first_words(source), unlimited);
}

TEST(Spilling, IsNotNeededIfAnotherOrderOrWorkingValuesOutAgainWillDo) {
  const auto spills = [](const std::string& start, const std::string& between) {
    const Source source{
        start + repeated(40, [](int at) { return fmt::format("mul.lo.u32 %r{}, %r63, {};", at, 2 * at + 3); }) +
            between +
            repeated(40, [](int at) { return fmt::format("st.global.u32 [%own+{}], %r{};", at % 16 * 4, at); }),
        "", ".maxnreg 24"};
    return count_of(lowered(source), "STL") != 0;
  };
  const std::string wall = "mov.u32 %r62, %clock; st.global.u32 [%out], %r62;";
  EXPECT_TRUE(spills("ld.global.u32 %r63, [%own];", wall));
  EXPECT_FALSE(spills("ld.global.u32 %r63, [%own];", ""));
  EXPECT_FALSE(spills("mov.u32 %r63, %t;", wall));
}

TEST(Atomics, OneLaneAddsForTheWarpIfAllNameOneAddress) {
  const Source source{
      "setp.lt.u32 %p0, %t, 4; @%p0 exit; atom.global.add.u32 %r0, [%out+4], 10; st.global.u32 [%own], %r0;"};
  const Program program = lowered(source);
  EXPECT_TRUE(program.machine.instructions.at(place_of(program, "ATOMG")).guard);
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane < 4 ? 16 * lane : 1 + 10 * (lane - 4); }));
  EXPECT_EQ(count_of(lowered({"red.global.max.u32 [%out], %t;"}), "REDUX"), 1);
  EXPECT_EQ(count_of(lowered({"red.global.max.u32 [%own], %t;"}), "REDUX"), 0);
  EXPECT_EQ(count_of(lowered({"setp.ne.u32 %p0, %t, 0; @%p0 exit; red.global.max.u32 [%out], %t;"}), "REDUX"), 0);
}

TEST(Atomics, TheAssemblerDoesNotSeeThatAMaskLeavesOneLane) {
  const Source source{"and.b32 %r0, %t, 31; setp.ne.u32 %p0, %r0, 0; @%p0 exit; red.global.max.u32 [%out], %t;"};
  EXPECT_EQ(count_of(lowered(source), "REDUX"), 1);
}

TEST(Atomics, AWholeWarpAddsUpItsOwnAmountsAndPartOfOneGoesLaneByLane) {
  const Source source{
      "setp.lt.u32 %p0, %t, %n; @%p0 exit; atom.global.add.u32 %r0, [%out+4], %t; st.global.u32 [%own], %r0;"};
  EXPECT_EQ(count_of(lowered(source), "SHFL"), 6);
  const auto sum_below = [](unsigned lane) { return lane * (lane - 1) / 2; };
  EXPECT_EQ(first_words(source), by_lane([&](unsigned lane) { return 1 + sum_below(lane); }));
  EXPECT_EQ(first_words(source, 5),
            by_lane([&](unsigned lane) { return lane < 5 ? 16 * lane : 1 + sum_below(lane) - sum_below(5); }));
}

TEST(Atomics, SharedAndLongCountersAreAddedToOnceToo) {
  const Source shared{"st.shared.u32 [s], 7; bar.sync 0; atom.shared.add.u32 %r0, [s], 3; st.global.u32 [%own], %r0;",
                      ".shared .u32 s;"};
  EXPECT_EQ(count_of(lowered(shared), "SHFL"), 1);
  EXPECT_EQ(first_words(shared), by_lane([](unsigned lane) { return 7 + 3 * lane; }));

  // The counter starts with the words 2 and 3, and each lane's amount carries into the upper one.
  const Source wide{
      "atom.global.add.u64 %x0, [%out+8], 0xffffffff; shr.u64 %x0, %x0, 32; cvt.u32.u64 %r0, %x0; "
      "st.global.u32 [%own], %r0;"};
  EXPECT_EQ(count_of(lowered(wide), "SHFL"), 2);
  EXPECT_EQ(first_words(wide), by_lane([](unsigned lane) { return lane <= 2 ? 3 + lane : 2 + lane; }));
}

TEST(Atomics, AnAddressFromMemoryOrALoopCountsAsShared) {
  const Source source{
      "ld.global.u32 %r0, [%out+16]; mul.wide.u32 %x0, %r0, 16; add.u64 %x0, %x0, %out; red.global.add.u32 [%x0], %t;"};
  EXPECT_EQ(count_of(lowered(source), "REDUX"), 1);
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return 16 * lane + (lane == 1 ? 31 * 32 / 2 : 0); }));
}

TEST(Reloading, OnlyALoopThatIsShortOfRegistersLoadsItsPointerAgain) {
  const auto reloads = [](int loads) {
    const Program program = lowered(
        {"mov.u32 %r0, %t; mov.f32 %f0, 0.0; bar.sync 0; L: .pragma \"nounroll\"; mul.wide.u32 %x0, %r0, 4; "
         "add.u64 %x0, %x0, %out;" +
         repeated(loads,
                  [](int at) { return fmt::format("ld.global.f32 %f1, [%x0+{}]; add.f32 %f0, %f0, %f1;", 4 * at); }) +
         "add.u32 %r0, %r0, %t; setp.lt.u32 %p0, %r0, 99; @%p0 bra L; st.shared.f32 [%t], %f0;"});
    const std::size_t start =
        program.instructions.at(place_of(program, "BRA")).operations.back().operands[0].values[0].index;
    return place_of(program, "LDC", count_of(program, "LDC") - 1) >= start;
  };
  EXPECT_FALSE(reloads(4));
  EXPECT_TRUE(reloads(40));
}

TEST(Scheduling, OtherWorkGoesBetweenSpecialFunctions) {
  const Program program = lowered(
      {"ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%own]; ex2.approx.ftz.f32 %f0, %f0; ex2.approx.ftz.f32 %f1, %f1; "
       "mul.rn.f32 %f2, %f2, %f2; mul.rn.f32 %f3, %f3, %f3; st.global.v4.f32 [%own], {%f0, %f1, %f2, %f3};"});
  EXPECT_LT(place_of(program, "MUFU", 0), place_of(program, "FMUL", 0));
  EXPECT_LT(place_of(program, "FMUL", 1), place_of(program, "MUFU", 1));
}

TEST(Atomics, AnUnusedResultNeedsNoReply) {
  EXPECT_EQ(count_of(lowered({"atom.global.add.u32 %r0, [%own], 1;"}), "REDG"), 1);
  EXPECT_EQ(count_of(lowered({"atom.shared.add.u32 %r0, [%t], 1;"}), "ATOMS.POPC.INC"), 1);
}

TEST(UniformDatapath, TakesWhatIsTheSameForAWarpFromTuringOn) {
  const Source source{"xor.b32 %r0, %n, 5; add.u32 %r0, %r0, %t; st.global.u32 [%own], %r0;"};
  EXPECT_EQ(count_of(lowered(source), "ULOP3"), 1);
  EXPECT_EQ(count_of(lowered(source, {.architecture = 70}), "ULOP3"), 0);
}

TEST(UniformDatapath, WorksInsideAPlainIfButNotInALoopThatLanesLeaveApart) {
  const auto uniform = [](const std::string& end) {
    return count_of(lowered({"mov.u32 %r1, %t; setp.lt.u32 %p0, %t, 4; @%p0 bra L; xor.b32 %r0, %n, 5;"
                             "A: .pragma \"nounroll\"; add.u32 %r1, %r1, %r0; bar.warp.sync 1;" +
                             end + "L: st.global.u32 [%own], %r1;"}),
                    "ULOP3");
  };
  EXPECT_EQ(uniform(""), 1);
  EXPECT_EQ(uniform("setp.lt.u32 %p1, %r1, 99; @%p1 bra A;"), 0);
}

TEST(UniformDatapath, LoadsConstantMemoryAtAnAddressThatTheWarpShares) {
  const auto uniform_loads = [](const std::string& index) {
    const Program program = lowered({"mov.u32 %r0, c; add.u32 %r0, %r0, " + index +
                                         "; ld.const.u32 %r1, [%r0]; xor.b32 %r1, %r1, %t; st.global.u32 [%own], %r1;",
                                     ".const .b32 c[64];"});
    return std::ranges::count_if(program.machine.instructions, [](const isa::Instruction& instruction) {
      return instruction.opcode == "ULDC" && instruction.kind == isa::Kind::Load;
    });
  };
  EXPECT_EQ(uniform_loads("8"), 1);
  EXPECT_EQ(uniform_loads("%t"), 0);
}

}  // namespace
}  // namespace warpsight::lower
