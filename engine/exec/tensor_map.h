#pragma once

#include <array>
#include <cstdint>

namespace warpsight::exec {

/// What we keep in the 128 opaque bytes of a CUtensorMap. The enumerations are numbered as in the driver API.
struct TensorMap {
  static constexpr std::uint32_t valid = 0x54534d31;
  static constexpr std::uint32_t opaque_bytes = 128;

  std::uint32_t magic = valid;
  std::uint8_t data_type = 0;
  std::uint8_t rank = 0;
  std::uint8_t swizzle = 0;  ///< None, or over 32, 64 or 128 bytes.
  std::uint8_t fills_with_nan = 0;
  std::uint64_t unused = 0;  ///< Triton clears a bit of this word, to work around a fault of the driver.
  std::uint64_t address = 0;
  std::array<std::uint64_t, 5> sizes{};    ///< In elements, innermost first.
  std::array<std::uint64_t, 4> strides{};  ///< In bytes, of dimensions 1 and up.
  std::array<std::uint16_t, 5> box{};
  std::array<std::uint8_t, 5> element_strides{};
  std::uint8_t interleave = 0;  ///< None, or in groups of 16 or 32 bytes.

  // An im2col box is `box[0]` channels of this many pixels. It runs through images that the corners grow or shrink.
  std::uint16_t pixels = 0;
  std::array<std::int16_t, 3> lower_corner{}, upper_corner{};

  std::uint8_t promotion = 0;  ///< None, or a miss in L2 brings in 64, 128 or 256 bytes.
};
static_assert(sizeof(TensorMap) <= TensorMap::opaque_bytes);

}  // namespace warpsight::exec
