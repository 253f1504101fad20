#pragma once

#include "engine/exec/code/op.h"
#include "engine/exec/texture.h"

// From a texture's coordinates to its texels, and from a texel's bytes to its value.

namespace warpsight::exec {

/// A texel that counts towards a sample.
struct Tap {
  Address address = 0;  ///< 0 for the border.
  float weight = 1;
};

struct Footprint {
  std::array<Tap, 8> taps;  ///< x fastest.
  unsigned count = 1;
};

struct SamplePoint {
  unsigned dimensions = 1;
  u32 layer = 0;  ///< In a cube map, six for each cube, plus the face.
  bool normalized = false;
  bool whole = false;    ///< The coordinates are indices, in `offsets`.
  bool gathers = false;  ///< The texels that a linear filter would take, whatever the filter.
  std::array<float, 3> coordinates{};
  std::array<s32, 3> offsets{};
};

/// Turns a direction into a face, which is added to `point.layer`, and coordinates on it.
void project_on_cube(const Texture& texture, SamplePoint& point);

Footprint footprint_of(const Texture& texture, const SamplePoint& point);

inline u32 texel_bytes(const Image& image) { return u32{image.channels} * image.channel_bytes; }

/// Each channel as a float's or an integer's bits.
using Texel = std::array<u32, 4>;
Texel texel_value(const Texture& texture, const std::byte* data);
Texel border_value(const Texture& texture);
inline bool gives_floats(const Texture& texture) {
  return texture.image.format == Image::Format::Float || texture.normalized_values;
}

}  // namespace warpsight::exec
