#include <bit>

#include "engine/ptx/module.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::ptx {
namespace {

using testing::contains;
using Data = std::vector<std::uint8_t>;

/// `text` begins on line 2.
Module module_of(const std::string& text, const std::string& name = "a.ptx") {
  return parse(".version 8.7 .target sm_90a .address_size 64\n" + text, name);
}

std::string error_of(const std::string& text) {
  return testing::input_error_of([&] { module_of(text); });
}

/// The last term of a kernel's only instruction.
Term literal(const std::string& text) {
  return module_of(".entry k() { mov.b64 x, " + text + "; }").functions[0].body.terms.back();
}

TEST(Parser, ReadsTheHeaderAndAKernelsSignature) {
  const Module module = module_of(
      ".visible .entry k(.param .u64 .ptr .global .align 1 p, .param .align 16 .b8 s[24])\n"
      ".reqntid 128, 2 .maxnreg 40 .minnctapersm 3 { ret; }");
  EXPECT_EQ(module.units[0].version, 87U);
  EXPECT_EQ(module.units[0].architecture, 90U);
  const Function& kernel = *module.find_function("k");
  EXPECT_EQ(kernel.parameters[0].alignment, 8U) << "the .align after .ptr is that of the data";
  EXPECT_EQ(kernel.parameters[1].alignment, 16U);
  EXPECT_EQ(kernel.parameters[1].bytes, 24U);
  EXPECT_EQ(kernel.required_block, (Dim3{128, 2, 1}));
  EXPECT_EQ(kernel.max_registers, 40U);
  EXPECT_EQ(kernel.min_blocks_per_sm, 3U);
}

TEST(Parser, ReadsEveryFormOfOperand) {
  const Module module = module_of(".entry k() { @!p ld.global.L1::evict_last.v2.f32 {a, _}, [ b + -4 ], c|q, v[2]; }");
  const Body& body = module.functions[0].body;
  const Statement& load = body.statements[0];
  const auto operands = body.operands_of(load);
  EXPECT_EQ(load.text, "ld.global.L1::evict_last.v2.f32");
  EXPECT_TRUE(body.terms[load.guard].negated);
  ASSERT_EQ(operands.size(), 4U);
  EXPECT_EQ(body.terms_of(operands[0])[1].kind, Term::Kind::Sink);
  EXPECT_EQ(operands[1].form, Operand::Form::Address);
  EXPECT_EQ(static_cast<std::int64_t>(body.terms_of(operands[1])[0].bits), -4);
  EXPECT_EQ(operands[2].form, Operand::Form::Pair);
  EXPECT_EQ(operands[3].form, Operand::Form::Element);
}

TEST(Parser, EvaluatesLiteralsAndExpressionsAsCDoes) {
  EXPECT_EQ(literal("0x10 + 010 + 0b10").bits, 26U);
  EXPECT_EQ(literal("2 + 3 * 4 << 1").bits, 28U);
  EXPECT_EQ(literal("-1 < 0 ? WARP_SZ : 0").bits, 32U);
  EXPECT_EQ(literal("-1 < 0U").bits, 0U);
  EXPECT_EQ(literal("0f3F800000").kind, Term::Kind::Float32);
  EXPECT_EQ(std::bit_cast<double>(literal("1.5e1 / 2").bits), 7.5);
}

TEST(Parser, GivesEachBraceAScope) {
  const Module module = module_of(".entry k() { .reg .b32 a; { .reg .b64 a; { L: ret; } } { ret; } }");
  const Body& body = module.functions[0].body;
  EXPECT_EQ(body.parent_scopes, (std::vector<std::uint32_t>{none, 0, 1, 0}));
  EXPECT_EQ(body.declarations[1].scope, 1U);
  EXPECT_EQ(body.statements[0].scope, 2U);
}

TEST(Parser, PadsShortRowsOfAnInitializerAndSizesAnOpenArray) {
  const Module module = module_of(".global .u8 m[][3] = {{1}, {2, 3}}; .const .f32 one = 1;");
  EXPECT_EQ(module.find_variable("m")->bytes, 6U);
  EXPECT_EQ(module.find_variable("m")->initializer, (Data{1, 0, 0, 2, 3}));
  EXPECT_EQ(module.find_variable("one")->initializer, (Data{0, 0, 0x80, 0x3f}));
}

TEST(Parser, LeavesAddressesInInitializersToTheLoader) {
  const Module module = module_of(".global .u32 x[4]; .global .u64 p[2] = {0, generic(x) + 8};");
  const Relocation& relocation = module.find_variable("p")->relocations.at(0);
  EXPECT_EQ(relocation.offset, 8U);
  EXPECT_EQ(relocation.symbol, "x");
  EXPECT_EQ(relocation.addend, 8);
  EXPECT_TRUE(relocation.generic);
}

TEST(Parser, SkipsDebugSectionsAndThePaddingOfAFatBinary) {
  const Module module = module_of(
      ".entry k() { ret; }\n.file 1 \"a \\\"b\\\".cu\"\n.section .debug_str { s: .b8 1,2 }\n" + std::string(3, '\0'));
  EXPECT_EQ(module.units[0].source_files.at(1), "a \"b\".cu");
}

TEST(Parser, ReadsAFileAsAWindowsEditorSavesIt) {
  const testing::ScratchFolder folder;
  const Module module = parse_file(
      folder.write("w.ptx", "\xef\xbb\xbf.version 8.0\r\n.target sm_80\r\n.entry k()\r\n{\r\nret;\r\n} // end"));
  EXPECT_EQ(module.find_function("k")->body.statements[0].line, 5U);
}

TEST(Parser, ErrorsSayWhereAndWhy) {
  EXPECT_TRUE(contains(error_of(".entry k() {\nmov.b32 a, b\nret; }"), "a.ptx:4: unexpected 'ret'"));
  EXPECT_TRUE(contains(error_of("\n/* never\nclosed"), "a.ptx:3: this comment is never closed"));
  EXPECT_TRUE(contains(error_of(".entry k() {"), "a.ptx:2: unexpected end of file"));
  EXPECT_TRUE(contains(error_of(".global .u8 a[2] = {1, 2, 3};"), "a.ptx:2: too many values"));
  EXPECT_TRUE(contains(error_of(".global .u8 a[] = 1;"), "a.ptx:2: the initializer of a needs braces"));
  EXPECT_TRUE(contains(error_of(".address_size 32"), "a.ptx:2: only .address_size 64 is supported"));
  EXPECT_TRUE(contains(error_of(".global .u8 a[1 / 0];"), "division by zero"));
  EXPECT_TRUE(contains(error_of(".global .u64 p = missing;"), "missing is not declared"));
  EXPECT_TRUE(contains(error_of(".entry k() {}\n.entry k() {}"), "a.ptx:3: k is already defined at a.ptx:2"));
  EXPECT_TRUE(contains(error_of("\x7f"
                                "ELF"),
                       "is this PTX text?"));
}

TEST(Parser, RefusesOneScopeMoreThanTheLimit) {
  const auto nested = [](std::size_t depth) {
    return ".entry k()" + std::string(depth, '{') + std::string(depth, '}');
  };
  EXPECT_EQ(error_of(nested(1024)), "no error");
  EXPECT_TRUE(contains(error_of(nested(1025)), "1,024 scopes"));
}

TEST(Parser, RefusesAFilePastTheLimit) {
  const testing::ScratchFolder folder;
  const auto path = folder.write("big.ptx", "");
  std::filesystem::resize_file(path, max_module_bytes + 1);
  EXPECT_TRUE(contains(testing::input_error_of([&] { parse_file(path); }), "256 MiB"));
}

TEST(Linker, ADefinitionReplacesADeclarationAndAWeakOne) {
  const Module linked = link({module_of(".extern .func f(); .weak .global .u8 v = 1;"),
                              module_of(".visible .func f() { ret; } .visible .global .u8 v = 2;", "b.ptx")});
  EXPECT_TRUE(linked.find_function("f")->defined);
  EXPECT_EQ(linked.units[linked.find_function("f")->unit].name, "b.ptx");
  EXPECT_EQ(linked.find_variable("v")->initializer, Data{2});
}

TEST(Linker, KeepsFileLocalNamesApart) {
  const Module linked = link({module_of(".global .u8 v = 1;"), module_of(".global .u8 v = 2;")});
  EXPECT_EQ(linked.find_variable(linked.resolve(0, "v"))->initializer, Data{1});
  EXPECT_EQ(linked.find_variable(linked.resolve(1, "v"))->initializer, Data{2});
}

TEST(Linker, RefusesTwoStrongDefinitions) {
  const std::string text = ".visible .func f() { ret; }";
  EXPECT_TRUE(contains(testing::input_error_of([&] {
                         link({module_of(text), module_of(text, "b.ptx")});
                       }),
                       "b.ptx:2: f is already defined at a.ptx:2"));
}

}  // namespace
}  // namespace warpsight::ptx
