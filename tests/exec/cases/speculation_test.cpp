// Untimed launches on several host threads.

#include <cstring>
#include <random>

#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

class Speculation : public ExecTest {
 protected:
  static constexpr std::size_t arena_words = 1 << 16;

  /// The arena after the kernel, which gets it as %in.
  Words arena_after(const TestKernel& kernel, unsigned threads, bool vectors = true) {
    forget_machine();
    options.threads = threads;
    options.vectors = vectors;
    const Address arena = upload(words_by(arena_words, [](std::uint32_t index) { return index * 2654435761U >> 9; }));
    run(kernel, 0, arena);
    Words words(arena_words);
    std::memcpy(words.data(), machine().memory().host(arena), 4 * arena_words);
    return words;
  }
};
INSTANTIATE_TEST_SUITE_P(, Speculation, ::testing::Values(Mode::Untimed), mode_name);

/// Accesses of all kinds, each to one quarter of the arena, that feed on what the ones before have read.
std::string random_accesses(std::mt19937& random) {
  const std::array<std::string, 4> places{
      "mov.u32 %r2, %r0;",        // The thread's own.
      "xor.b32 %r2, %r0, 37;",    // Another thread's of its block.
      "add.u32 %r2, %r0, 1500;",  // A later block's.
      "mul.lo.u32 %r2, %r1, 2654435761; shr.u32 %r2, %r2, 18; and.b32 %r2, %r2, 16382;"};  // Anywhere.
  const std::array<std::string, 11> accesses{"ld.global.u32 %r3, [%x0];",
                                             "ld.global.u8 %r3, [%x0+1];",
                                             "ld.u32 %r3, [%x0];",
                                             "st.global.u32 [%x0], %r1;",
                                             "st.global.u16 [%x0+2], %r1;",
                                             "and.b64 %x0, %x0, -8; st.global.v2.u32 [%x0], {%r1, %r0};",
                                             "red.global.add.u32 [%x0], %r1;",
                                             "red.global.max.s32 [%x0], %r1;",
                                             "cvt.rn.f32.u32 %f0, %r1; red.global.add.f32 [%x0], %f0;",
                                             "atom.global.add.u32 %r3, [%x0], %r1;",
                                             "atom.global.cas.b32 %r3, [%x0], %r3, %r1;"};
  std::string body = "mov.u32 %r1, %r0; mov.u32 %r3, 0;\n";
  for (unsigned count = 2 + random() % 5; count > 0; --count) {
    body += places[random() % 2 == 0 ? 0 : random() % places.size()] +
            " mad.wide.u32 %x0, %r2, 4, %in; add.u64 %x0, %x0, " + std::to_string(random() % 4 * 65536) + "; " +
            accesses[random() % accesses.size()] + " mad.lo.u32 %r1, %r1, 31, %r3;\n";
  }
  return body + "mad.wide.u32 %x0, %r0, 4, %in; st.global.u32 [%x0+229376], %r1;";
}

TEST_P(Speculation, RandomRacesEndAsOnOneThread) {
  std::mt19937 random{7};
  for (int trial = 0; trial < 120; ++trial) {
    const TestKernel kernel{.body = random_accesses(random), .threads = 64, .blocks = 100};
    ASSERT_TRUE(arena_after(kernel, 2 + trial % 4, trial % 5 != 0) == arena_after(kernel, 1)) << kernel.body;
  }
}

TEST_P(Speculation, TicketsAreDrawnInTheOrderOfTheThreads) {
  const Words arena = arena_after({.body = "atom.global.add.u32 %r1, [%in], 1;\n"
                                           "mad.wide.u32 %x0, %r0, 4, %in; st.global.u32 [%x0+4], %r1;",
                                   .blocks = 200},
                                  4);
  EXPECT_EQ(Words(arena.begin() + 1, arena.begin() + 6401), words_by(6400, [](std::uint32_t index) { return index; }));
}

TEST_P(Speculation, AFloatSumIsRoundedInTheOrderOfTheThreads) {
  const Words arena =
      arena_after({.body = "cvt.rn.f32.u32 %f0, %r0; red.global.add.f32 [%in], %f0;", .blocks = 999}, 4);
  float sum = 0;
  for (unsigned thread = 0; thread < 999 * 32; ++thread) sum += static_cast<float>(thread);
  EXPECT_EQ(arena[0], std::bit_cast<std::uint32_t>(sum));
}

TEST_P(Speculation, AFaultThatStaleDataWouldCauseDoesNotCount) {
  // Each block leaves 0 where the next one finds its offset, which is far out of bounds before that.
  const Words arena = arena_after({.body = "mad.wide.u32 %x0, %b, 4, %in; ld.global.u32 %r1, [%x0];\n"
                                           "mad.wide.u32 %x1, %r1, 65536, %in; ld.global.u32 %r2, [%x1];\n"
                                           "st.global.u32 [%x0+4], %r2;",
                                   .blocks = 50},
                                  4);
  EXPECT_EQ(Words(arena.begin(), arena.begin() + 51), Words(51, 0));
}

TEST_P(Speculation, TheFirstBlockToFaultIsReported) {
  options.threads = 4;
  const std::string message =
      fault_of({.body = "setp.ge.u32 %p0, %b, 77; @%p0 trap;", .blocks = 400}, exec::FaultKind::Trap);
  EXPECT_TRUE(contains(message, "block 77,")) << message;
}

}  // namespace
}  // namespace warpsight::testing
