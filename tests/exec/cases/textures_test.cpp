#include <bit>

#include "tests/exec/cases/rig.h"

namespace warpsight::testing {
namespace {

using Addressing = exec::Texture::Addressing;

class Textures : public ExecTest {
 protected:
  /// 4 x 2 floats, and the same again plus 100 as a second slice.
  exec::Texture texture() {
    const std::array<float, 16> texels{0, 1, 2, 3, 10, 11, 12, 13, 100, 101, 102, 103, 110, 111, 112, 113};
    return {.image = {upload(texels.data(), sizeof texels), 4, 2, 2, 16}};
  }

  float sample(const exec::Texture& sampled, const std::string& geometry, const std::string& coordinates) {
    const std::string body = "tex." + geometry + ".v4.f32.f32 {%f0, %f1, %f2, %f3}, [%in, {" + coordinates +
                             "}]; st.global.f32 [%own], %f0;";
    return std::bit_cast<float>(run({body}, 1, machine().create_texture(sampled))[0]);
  }
};
INSTANTIATE_TEST_SUITE_P(, Textures, ::testing::Values(Mode::Untimed, Mode::Windowed), mode_name);

TEST_P(Textures, ALinearFilterWeighsTheNearestTexelCentres) {
  exec::Texture filtered = texture();
  EXPECT_EQ(sample(filtered, "2d", "1.75, 1.0"), 11);
  filtered.linear_filter = true;
  EXPECT_EQ(sample(filtered, "2d", "1.75, 1.0"), 6.25);
  EXPECT_EQ(sample(filtered, "3d", "1.75, 1.0, 0.75, 0.0"), 31.25);
  EXPECT_EQ(sample(filtered, "a2d", "1, 1.75, 1.0, 0.0"), 106.25);
  EXPECT_EQ(sample(filtered, "1d", "0.501"), 0) << "weights have 8 bits";
}

TEST_P(Textures, EachAddressModeFindsItsTexelBeyondTheEdge) {
  exec::Texture addressed = texture();
  addressed.normalized_coordinates = true;
  addressed.border = {7};
  for (const auto& [mode, expected] :
       {std::pair{Addressing::Wrap, 1}, {Addressing::Clamp, 3}, {Addressing::Mirror, 2}, {Addressing::Border, 7}}) {
    addressed.addressing[0] = mode;
    EXPECT_EQ(sample(addressed, "1d", "1.375"), expected);
  }
}

TEST_P(Textures, BytesAreReadAsSharesOfTheirRange) {
  const std::array<std::uint8_t, 2> bytes{51, 255};
  const exec::Texture shares{.image = {upload(bytes.data(), 2), 2, 1, 1, 2, exec::Image::Format::Unsigned, 1, 1},
                             .normalized_values = true};
  EXPECT_EQ(sample(shares, "1d", "0.5"), 0.2F);
  EXPECT_EQ(sample(shares, "1d", "1.5"), 1);
}

TEST_P(Textures, AReadWithNoOffsetsEqualsOneWithOffsetsOfZero) {  // Only the first has vector code.
  exec::Texture sampled = texture();
  for (unsigned variant = 0; variant < 16; ++variant) {
    sampled.linear_filter = variant % 2 == 1;
    sampled.normalized_coordinates = variant / 2 % 2 == 1;
    sampled.addressing.fill(static_cast<Addressing>(variant / 4));
    const auto read = [&](const std::string& offsets) {
      return run({"cvt.rn.f32.u32 %f4, %t; fma.rn.f32 %f5, %f4, 0.0071, -0.3; fma.rn.f32 %f6, %f4, -0.0029, 1.6;"
                  "tex.2d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%in, {%f5, %f6}]" +
                      offsets + "; st.global.f32 [%own], %f0;",
                  1024},
                 1024, machine().create_texture(sampled));
    };
    EXPECT_EQ(read(""), read(", {0, 0}")) << variant;
  }
}

TEST_P(Textures, AFetchOutsideLinearMemoryGivesZero) {
  const exec::Texture linear{.image = {upload({5, 6}), 2, 1, 1, 8, exec::Image::Format::Unsigned},
                             .linear_memory = true};
  EXPECT_EQ(
      run({"sub.u32 %r0, %t, 1; tex.1d.v4.u32.s32 {%r1, %r2, %r3, %r4}, [%in, {%r0}]; st.global.u32 [%own], %r1;"}, 4,
          machine().create_texture(linear)),
      (Words{0, 5, 6, 0}));
}

TEST_P(Textures, ASurfaceIsAddressedInBytesAndItsEdgeIsAsTheInstructionSays) {
  const auto access = [](const std::string& outside) {
    return TestKernel{.body =
                          "shl.b32 %r0, %t, 2; mov.u32 %r1, 1; add.u32 %r2, %t, 1; setp.lt.u32 %p0, %t, 4;"
                          "@%p0 sust.b.2d.b32.trap [%in, {%r0, %r1}], {%r2}; membar.cta; suld.b.2d.b32." +
                          outside + " {%r3}, [%in, {%r0, %r1}]; st.global.u32 [%own], %r3;",
                      .threads = 6};
  };
  const std::uint64_t surface = machine().create_texture(texture());
  EXPECT_EQ(run(access("zero"), 6, surface), (Words{1, 2, 3, 4, 0, 0}));
  EXPECT_EQ(run(access("clamp"), 6, surface), (Words{1, 2, 3, 4, 4, 4}));
  EXPECT_TRUE(contains(fault_of(access("trap"), exec::FaultKind::IllegalAddress, surface), "byte 16 of row 1"));
  EXPECT_TRUE(contains(fault_of(access("zero"), exec::FaultKind::IllegalAddress, 99), "0x63 is no texture or surface"));
}

}  // namespace
}  // namespace warpsight::testing
