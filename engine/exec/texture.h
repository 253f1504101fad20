#pragma once

#include <array>

#include "engine/base/units.h"

namespace warpsight::exec {

/// Texels in device memory, row after row: a CUDA array is an ordinary allocation. It is all that a surface needs.
struct Image {
  enum class Format : std::uint8_t { Unsigned, Signed, Float };

  Address address = 0;
  std::uint32_t width = 1, height = 1;
  std::uint32_t depth = 1;  ///< Or the number of layers; six for each in a cube map.
  Bytes row_bytes = 0;      ///< A slice takes `row_bytes * height`.
  Format format = Format::Float;
  std::uint8_t channels = 1;       ///< 1, 2 or 4.
  std::uint8_t channel_bytes = 4;  ///< 1, 2 or 4.
};

struct Texture {
  enum class Addressing : std::uint8_t { Wrap, Clamp, Mirror, Border };  ///< Numbered as in CUDA.

  Image image;
  std::array<Addressing, 3> addressing{Addressing::Clamp, Addressing::Clamp, Addressing::Clamp};
  bool linear_memory = false;  ///< Not an array: a fetch outside it gives 0.
  bool linear_filter = false;
  bool normalized_coordinates = false;
  bool normalized_values = false;  ///< Integer texels are read as floats in [0, 1] or [-1, 1].
  std::array<float, 4> border{};
};

}  // namespace warpsight::exec
