#include "engine/isa/mnemonic.h"

#include <gtest/gtest.h>

#include <type_traits>

#include "engine/isa/spelled.h"

namespace warpsight::isa {
namespace {

// A template argument must be a constant, so these are false for a literal that would not compile.
template <auto text>
concept Compiles = requires {
  typename std::bool_constant<(SpelledMnemonic{text()}, true)>;
};
static_assert(Compiles<[] { return "ld.global.v2.f32"; }>);
static_assert(!Compiles<[] { return "ld.globl.v2.f32"; }>);
static_assert(!Compiles<[] { return "lod.global"; }>);

TEST(Mnemonic, EachSpellingHasOneLineInItsTable) {
  for (unsigned at = 1; at < opcode_table.size(); ++at) {
    EXPECT_EQ(opcode_named(opcode_table[at].spelling), static_cast<Opcode>(at)) << opcode_table[at].spelling;
  }
  for (unsigned at = 1; at < static_cast<unsigned>(Modifier::OtherShape); ++at) {
    EXPECT_EQ(modifier_named(modifier_table[at].spelling), static_cast<Modifier>(at)) << modifier_table[at].spelling;
  }
  EXPECT_EQ(type_of(Modifier::F64), Type::F64);
}

TEST(Mnemonic, ItKeepsItsModifiersInOrderAndTheTextOfUnknownOnes) {
  const Mnemonic parsed = Mnemonic::parse("ld.relaxed.gpu /* why */ .L2::256B.sideways.v4.f32");

  using enum Modifier;
  EXPECT_EQ(parsed.opcode(), Opcode::Ld);
  EXPECT_TRUE(std::ranges::equal(parsed.modifiers(), std::array{Relaxed, Gpu, L2Fetch256, Unknown, V4, F32}));
  EXPECT_EQ(parsed.modifier_text(3), "sideways");
  EXPECT_EQ(parsed.text(), "ld.relaxed.gpu.L2::256B.sideways.v4.f32");
  EXPECT_EQ(parsed.find(Category::Scope), Gpu);
  EXPECT_EQ(parsed.find(Category::Space), Unknown);
  EXPECT_EQ(parsed.vector_length(), 4);
}

TEST(Mnemonic, AShapeNeedsNoLine) {
  const MatrixShape shape = Mnemonic::parse("wgmma.mma_async.m64n136k16").shape();
  EXPECT_EQ((std::array{shape.m, shape.n, shape.k}), (std::array{64U, 136U, 16U}));
  for (const char* text : {"mma.m16n8k16x", "mma.m16", "mma.mn8k8", "mma.m99999999999n8k8"}) {
    EXPECT_EQ(Mnemonic::parse(text).modifiers()[0], Modifier::Unknown) << text;
  }
}

TEST(Mnemonic, AChangedCopyKeepsTheOtherWords) {
  const Mnemonic atom = Mnemonic::parse("atom.sideways.add.v8");

  EXPECT_EQ(atom.with_opcode(Opcode::Red).with_first(Modifier::Global).text(), "red.global.sideways.add.v8");
  EXPECT_EQ(atom.without({Modifier::Add}).replacing(Modifier::V8, Modifier::V4).text(), "atom.sideways.v4");
  EXPECT_TRUE(atom.with(TypeFamily::Unsigned, 64).has(Modifier::U64));
  EXPECT_EQ(atom.with(TypeFamily::Signed, 128).text(), "atom.sideways.add.v8.s128");
}

}  // namespace
}  // namespace warpsight::isa
