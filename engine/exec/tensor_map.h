#pragma once

#include <array>
#include <cstdint>

namespace warpsight::exec {

/// What we keep in the 128 opaque bytes of a CUtensorMap. The enumerations are numbered as in the driver API.
struct TensorMap {
  static constexpr std::uint32_t valid = 0x54534d31;

  std::uint32_t magic = valid;
  std::uint8_t data_type = 0;
  std::uint8_t rank = 0;
  std::uint8_t swizzle = 0;  ///< None, or over 32, 64 or 128 bytes.
  bool fills_with_nan = false;
  std::uint64_t address = 0;
  std::array<std::uint64_t, 5> sizes{};    ///< In elements, innermost first.
  std::array<std::uint64_t, 4> strides{};  ///< In bytes, of dimensions 1 and up.
  std::array<std::uint16_t, 5> box{};
  std::array<std::uint8_t, 5> element_strides{};
};
static_assert(sizeof(TensorMap) <= 128);

}  // namespace warpsight::exec
