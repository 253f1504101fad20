// Instructions of sm_100 and later that become several older ones.

#include <bit>

#include "tests/lower/kernels.h"

namespace warpsight::lower {
namespace {

Words same_float(float value) { return Words(warp_size, std::bit_cast<std::uint32_t>(value)); }

/// The last thread's words, less what its first word was at the start.
Words last_threads_words(const Source& source) {
  const Words all = results_of(source, 0);
  EXPECT_EQ(all, results_of(source, 0, {.optimize = false}));
  Words own{all.end() - Source::own_words, all.end()};
  for (std::uint32_t& word : own) word -= (warp_size - 1) * Source::own_words;
  return own;
}

TEST(Splitting, EightWordsMoveAsTwoAccessesOfFour) {
  const Source source{R"(ld.global.L2::evict_last.v8.b32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%own+32];
      st.global.v8.b32 [%own], {%r7, %r6, %r5, %r4, %r3, %r2, %r1, %r0};)"};
  EXPECT_EQ(last_threads_words(source), (Words{15, 14, 13, 12, 11, 10, 9, 8, 8, 9, 10, 11, 12, 13, 14, 15}));
  const Program program = lowered(source);
  EXPECT_EQ(count_of(program, "LDG"), 2);
  EXPECT_EQ(count_of(program, "STG"), 2);
  EXPECT_TRUE(program.lacking.empty());
}

TEST(Splitting, AWideLoadMayOverwriteItsOwnAddress) {
  const Source source{R"(mov.b64 %x0, %own; createpolicy.fractional.L2::evict_first.b64 %x9, 1.0;
      ld.global.L2::cache_hint.v4.u64 {%x0, %x1, %x2, %x3}, [%x0+32], %x9;
      st.global.v4.b64 [%own], {%x3, %x2, %x1, %x0};)"};
  EXPECT_EQ(last_threads_words(source), (Words{14, 15, 12, 13, 10, 11, 8, 9, 8, 9, 10, 11, 12, 13, 14, 15}));
}

TEST(Splitting, AWideAccessLeavesOutItsSinks) {
  const Source source{R"(ld.global.v4.b64 {_, %x1, %x2, _}, [%own+32]; st.global.v4.b64 [%own], {%x2, _, _, %x1};)"};
  EXPECT_EQ(last_threads_words(source), (Words{12, 13, 2, 3, 4, 5, 10, 11, 8, 9, 10, 11, 12, 13, 14, 15}));
}

TEST(Splitting, AGuardCoversBothHalves) {
  const Source source{R"(mov.b64 %x0, 1; mov.b64 %x3, 2; setp.lt.u32 %p0, %t, 5;
      @%p0 ld.global.v4.b64 {%x0, %x1, %x2, %x3}, [%own]; add.s64 %x0, %x0, %x3; st.global.u64 [%own], %x0;)"};
  EXPECT_EQ(first_words(source), by_lane([](unsigned lane) { return lane < 5 ? 32 * lane + 6 : 3; }));
}

TEST(Splitting, APairOfFloatsIsTwoFloats) {
  const auto pair = [](const std::string& operation) {
    return Source{R"(cvt.rn.f32.u32 %f0, %n; add.f32 %f1, %f0, 3.0; add.f32 %f2, %f0, 5.0;
        mov.b64 %x0, {%f1, %f2}; mov.b64 %x1, {%f2, 0f40000000};)" +
                  operation + "mov.b64 {%f3, %f4}, %x0; fma.rn.f32 %f3, %f3, 100.0, %f4; st.global.f32 [%own], %f3;"};
  };
  EXPECT_EQ(first_words(pair("add.f32x2 %x0, %x0, %x1;")), same_float(807));
  EXPECT_EQ(first_words(pair("sub.rn.ftz.f32x2 %x0, %x0, %x1;")), same_float(-197));
  EXPECT_EQ(first_words(pair("mul.rz.f32x2 %x0, %x0, %x1;")), same_float(1510));
  const Source fused = pair("fma.rn.f32x2 %x0, %x0, %x1, %x0;");
  EXPECT_EQ(first_words(fused), same_float(1815));
  EXPECT_EQ(count_of(lowered(fused), "FFMA"), 3);
  EXPECT_TRUE(testing::contains(testing::input_error_of([&] { lowered(pair("max.f32x2 %x0, %x0, %x1;")); }),
                                "only add, sub, mul and fma take .f32x2"));
}

TEST(Splitting, APairKeepsItsRounding) {
  // 1 + 2^-30 lies between 1 and the next float.
  const Source source{R"(mov.b64 %x0, {0f3f800000, 0f3f800000}; mov.b64 %x1, {0f30800000, 0f30800000};
      add.rp.f32x2 %x0, %x0, %x1; mov.b64 {%r0, %r1}, %x0; st.global.u32 [%own], %r1;)"};
  EXPECT_EQ(first_words(source), Words(warp_size, 0x3f800001));
}

TEST(Splitting, HalvesAreWidenedForASinglePrecisionSum) {
  const auto mixed = [](const std::string& operation) {
    return first_words(
        {".reg .b16 h; mov.b16 h, 0x4040; mov.f32 %f1, 1.0;" + operation + "st.global.f32 [%own], %f0;"});
  };
  // Those bits are 3 as a bf16, and 2.125 as an f16.
  EXPECT_EQ(mixed("add.rn.f32.bf16 %f0, h, 0f3f800000;"), same_float(4));
  EXPECT_EQ(mixed("sub.f32.f16 %f0, h, %f1;"), same_float(1.125F));
  EXPECT_EQ(mixed("fma.rn.f32.bf16 %f0, h, h, %f1;"), same_float(10));
}

TEST(Splitting, AnExtremeMayBeOfThree) {
  const auto extreme = [](const std::string& operation) {
    return first_words({"mov.f32 %f1, 2.0; mov.f32 %f2, -7.0; mov.f32 %f3, 5.0;" + operation +
                        " %f0, %f1, %f2, %f3; st.global.f32 [%own], %f0;"});
  };
  EXPECT_EQ(extreme("max.f32"), same_float(5));
  EXPECT_EQ(extreme("min.NaN.f32"), same_float(-7));
  EXPECT_EQ(extreme("max.abs.f32"), same_float(7));
}

}  // namespace
}  // namespace warpsight::lower
