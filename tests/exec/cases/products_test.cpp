// The vector handlers of matrix products must give the bits of the general one, which follows numeric/tensor_sum.h.

#include <random>

#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

struct ProductForm {
  const char* instruction;  ///< A is in %r0-3, B in %r4-5 or at %x0, and the sums in %s0-7.
  unsigned bits, fraction_bits;
};

constexpr std::array<ProductForm, 15> product_forms{{
    {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%s0,%s1,%s2,%s3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, "
     "{%s0,%s1,%s2,%s3};",
     16, 10},
    {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%s0,%s1}, {%r0,%r1}, {%r4}, {%s0,%s1};", 16, 10},
    {"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%s0,%s1,%s2,%s3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, "
     "{%s4,%s5,%s6,%s7};",
     16, 7},
    {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%s0,%s1,%s2,%s3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, "
     "{%s0,%s1,%s2,%s3};",
     32, 23},
    {"mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {%s0,%s1,%s2,%s3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, "
     "{%s0,%s1,%s2,%s3};",
     8, 3},
    {"mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32 {%s0,%s1,%s2,%s3}, {%r0,%r1,%r2,%r3}, {%r4,%r5}, "
     "{%s0,%s1,%s2,%s3};",
     8, 3},
    {"wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 1, 1, 1, 0, 1;",
     16, 10},
    {"wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 0, 1, -1, 1, 0;",
     16, 10},
    {"wgmma.mma_async.sync.aligned.m64n32k16.f16.f16.f16 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, {%r0,%r1,%r2,%r3}, %x0, 1, "
     "1, 1, 0;",
     16, 10},
    {"wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 0, 1, 1, 0, 0;",
     16, 7},
    {"wgmma.mma_async.sync.aligned.m64n16k8.f32.tf32.tf32 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 1, 1, 1;", 32,
     23},
    {"wgmma.mma_async.sync.aligned.m64n16k32.f32.e4m3.e4m3 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 1, 1, 1;", 8,
     3},
    {"wgmma.mma_async.sync.aligned.m64n16k32.f32.e5m2.e4m3 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 0, 1, 1;", 8,
     2},
    {"wgmma.mma_async.sync.aligned.m64n32k32.f16.e4m3.e5m2 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 1, 1, 1;", 8,
     3},
    {"wgmma.mma_async.sync.aligned.m64n16k32.s32.u8.s8 {%s0,%s1,%s2,%s3,%s4,%s5,%s6,%s7}, %x0, %x0, 1;", 8, 3},
}};

/// Each of 128 threads reads 8 words of factors, which also fill shared memory, and 8 words of sums.
std::string product_kernel(const ProductForm& form) {
  return std::string{R"(.reg .b32 %s<8>; .shared .align 1024 .b8 tiles[4096];
    mad.wide.u32 %x1, %t, 32, %in; mov.u32 %r8, tiles; mad.lo.u32 %r9, %t, 32, %r8;
    ld.global.v4.b32 {%r0,%r1,%r2,%r3}, [%x1]; ld.global.v4.b32 {%r4,%r5,%r6,%r7}, [%x1+16];
    ld.global.v4.b32 {%s0,%s1,%s2,%s3}, [%x1+4096]; ld.global.v4.b32 {%s4,%s5,%s6,%s7}, [%x1+4112];
    st.shared.v4.b32 [%r9], {%r0,%r1,%r2,%r3}; st.shared.v4.b32 [%r9+16], {%r4,%r5,%r6,%r7}; bar.sync 0;
    shr.u32 %r8, %r8, 4; cvt.u64.u32 %x0, %r8; or.b64 %x0, %x0, 0xc000001000080000; wgmma.fence.sync.aligned;
    )"} + form.instruction +
         R"(
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mad.wide.u32 %x1, %t, 32, %out;
    st.global.v4.b32 [%x1], {%s0,%s1,%s2,%s3}; st.global.v4.b32 [%x1+16], {%s4,%s5,%s6,%s7};)";
}

enum class Values : std::uint8_t { NearOne, Sparse, Tiny, AllLargest, Any };

std::uint32_t random_word(std::mt19937& random, Values values, unsigned bits, unsigned fraction_bits) {
  const std::uint32_t one = (1U << (bits - fraction_bits - 2)) - 1, fraction = (1U << fraction_bits) - 1;
  std::uint32_t word = 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    const std::uint32_t exponent = values == Values::Tiny ? random() % 3 : one + 2 - random() % 10 % (one + 3);
    std::uint32_t element = (random() & (1U << (bits - 1) | fraction)) | exponent << fraction_bits;
    if (values == Values::Sparse && random() % 4 != 0) element = 0;
    if (values == Values::AllLargest) element = one << fraction_bits | fraction;
    word |= element << shift;
  }
  return values == Values::Any ? random() : word;
}

IN_BOTH_MODES(MatrixProducts);

TEST_P(MatrixProducts, TheHostsVectorsChangeNoBit) {
  std::mt19937 random{GetParam() == Mode::Untimed ? 1U : 2U};
  for (const ProductForm& form : product_forms) {
    const bool half_sums = std::string_view{form.instruction}.find(".f32") == std::string_view::npos;
    for (const Values values : {Values::NearOne, Values::Sparse, Values::Tiny, Values::AllLargest, Values::Any}) {
      const Words in = words_by(2 * out_words, [&](std::uint32_t index) {
        if (index < out_words) return random_word(random, values, form.bits, form.fraction_bits);
        return half_sums ? random_word(random, values, 16, 10) : random_word(random, values, 32, 23);
      });
      const auto sums_with = [&](bool vectors) {
        forget_machine();
        options.vectors = vectors;
        return run({product_kernel(form), 128}, out_words, upload(in));
      };
      EXPECT_EQ(sums_with(true), sums_with(false)) << form.instruction << " on values " << static_cast<int>(values);
    }
  }
}

}  // namespace
}  // namespace warpsight::testing
