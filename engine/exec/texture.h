#pragma once

#include <algorithm>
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
  std::uint8_t dimensions = 2;     ///< Of one layer.
  bool layered = false, cube = false;
  bool normalized = false;  ///< Its integers stand for floats in [0, 1] or [-1, 1], in stores too.

  std::uint32_t texel_bytes() const { return std::uint32_t{channels} * channel_bytes; }
  Bytes slice_bytes() const { return row_bytes * height; }
  Bytes bytes() const { return slice_bytes() * depth; }

  /// In a mipmapped array, each level follows the one before it.
  Image level(unsigned index) const {
    Image image = *this;
    for (; index > 0; --index) {
      image.address += image.bytes();
      image.width = std::max(image.width / 2, 1U);
      image.height = std::max(image.height / 2, 1U);
      if (dimensions == 3) image.depth = std::max(image.depth / 2, 1U);
      image.row_bytes = Bytes{image.width} * texel_bytes();
    }
    return image;
  }
};

struct Texture {
  enum class Addressing : std::uint8_t { Wrap, Clamp, Mirror, Border };  ///< Numbered as in CUDA.

  struct Mipmapping {
    std::uint32_t levels = 1;
    bool blends = false;  ///< Between the two nearest levels.
    float bias = 0, least = 0, most = 0;
  };

  Image image;
  std::array<Addressing, 3> addressing{Addressing::Clamp, Addressing::Clamp, Addressing::Clamp};
  bool linear_memory = false;  ///< Not an array: a fetch outside it gives 0.
  bool linear_filter = false;
  bool normalized_coordinates = false;
  bool normalized_values = false;  ///< Integer texels are read as floats in [0, 1] or [-1, 1].
  std::array<float, 4> border{};
  Mipmapping mipmapping;
  std::uint32_t first_layer = 0, last_layer = UINT32_MAX;  ///< Those that a resource view shows.
};

}  // namespace warpsight::exec
