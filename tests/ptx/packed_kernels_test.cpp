#include "engine/ptx/packed_kernels.h"

#include <gtest/gtest.h>

#include "tests/helpers/errors.h"

namespace warpsight::ptx {
namespace {

using testing::contains;

const std::string head = ".version 8.7\n.target sm_90\n.address_size 64\n";

TEST(PackedKernels, AKernelIsParsedWhenItIsAskedForAsAFileOfItsOwn) {
  std::string text = head + R"(.func helper() { ret; }
    .visible .entry first() { this is not PTX { at all } }
    .visible .entry second(.param .u64 .ptr .global p) .maxntid 64 {
      // A brace in a comment }
      /* or here } */ .pragma "or in a string }";
      .loc 1 7 0
      { ld.global.u32 %r1, [p]; } call helper; }
    .file 1 "/src/a.cu")";
  PackedKernels packed{text};
  Module module = parse(text, "lib.ptx");
  EXPECT_EQ(module.kernel_names(), (std::vector<std::string>{"first", "second"}));
  EXPECT_FALSE(contains(text, "ld.global"));

  const std::optional<PackedKernels::Text> file = packed.unpack("second", module);
  ASSERT_TRUE(file);
  EXPECT_EQ(file->name, "lib.k2.ptx");
  EXPECT_FALSE(contains(file->text, "first"));
  const Function& kernel = *module.find_function("second");
  EXPECT_EQ(kernel.parameters.size(), 1U);
  EXPECT_EQ(kernel.max_block->x, 64U);
  EXPECT_EQ(kernel.body.statements.size(), 3U);
  EXPECT_EQ(kernel.line, 6U) << "after four directives and a blank line";
  EXPECT_EQ(module.units[kernel.unit].source_files.at(1), "/src/a.cu");
  EXPECT_FALSE(packed.unpack("second", module));
  EXPECT_FALSE(packed.unpack("helper", module));
  EXPECT_TRUE(contains(testing::input_error_of([&] { packed.unpack("first", module); }), "lib.k1.ptx:6"));
}

TEST(PackedKernels, AKernelThatDeclaresAVariableOfTheModuleStays) {
  std::string text = head + ".entry counts() { .global .u32 calls; ret; }\n.entry other();\n.entry other() { ret; }";
  EXPECT_EQ(PackedKernels{text}.size(), 1U);
  EXPECT_EQ(parse(text, "lib.ptx").variables.size(), 1U);
}

TEST(PackedKernels, AllStayIfOneMayNeedTheBodyOfAnother) {
  for (const char* function : {".func f() { p: .callprototype _ (); }", ".func f(.param .b8 rest[]) { ret; }"}) {
    const std::string whole = head + ".entry k() { ret; }\n" + function;
    std::string text = whole;
    EXPECT_EQ(PackedKernels{text}.size(), 0U);
    EXPECT_EQ(text, whole);
  }
}

TEST(PackedKernels, ATextThatIsCutShortIsLeftForTheParserToRefuse) {
  const std::string whole = head + ".entry k(.param .u32 n) { /* a */ .pragma \"b\\\"\"; // c\n ret; }";
  for (std::size_t size = 0; size < whole.size(); ++size) {
    std::string text = whole.substr(0, size);
    EXPECT_EQ(PackedKernels{text}.size(), 0U);
    EXPECT_EQ(text, whole.substr(0, size));
  }
}

}  // namespace
}  // namespace warpsight::ptx
