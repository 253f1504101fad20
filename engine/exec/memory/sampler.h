#pragma once

#include <span>

#include "engine/exec/code/op.h"
#include "engine/exec/texture.h"

// From a texture's coordinates to its texels, and between a texel's bytes and its value. The roundings are those that
// an H100 showed.

namespace warpsight::exec {

/// Places within a texel, weights and levels of detail are all counted in 256ths.
inline constexpr s32 subtexels = 256;

/// A texel that counts towards a sample.
struct Tap {
  Address address;  ///< 0 for the border.
  s32 weight;
};

struct TexelFootprint {
  std::array<Tap, 16> taps;  ///< x fastest.
  unsigned count = 0;
};

struct SamplePoint {
  unsigned dimensions = 1;
  u32 layer = 0;  ///< In a cube map, six for each cube, plus the face.
  bool normalized = false;
  bool whole = false;    ///< The coordinates are indices, in `offsets`.
  bool gathers = false;  ///< The texels that a linear filter would take, whatever the filter.
  float level = 0;
  std::array<float, 3> coordinates{};
  std::array<s32, 3> offsets{};
};

/// Only normalized coordinates wrap or mirror.
inline Texture::Addressing addressing_along(const Texture& texture, bool normalized, unsigned axis) {
  using enum Texture::Addressing;
  const Texture::Addressing chosen = texture.linear_memory ? Border : texture.addressing[axis];
  return chosen == Border || normalized ? chosen : Clamp;
}

/// Turns a direction into a face, which is added to `point.layer`, and coordinates on it.
void project_on_cube(const Texture& texture, SamplePoint& point);

/// The level of detail for steps of `along_x` and `along_y` in the texture's coordinates.
float level_for_gradients(const Texture& texture, std::array<float, 3> along_x, std::array<float, 3> along_y);

TexelFootprint footprint_of(const Texture& texture, const SamplePoint& point);

/// Each channel as a float's or an integer's bits.
using Texel = std::array<u32, 4>;

/// `data` is null for the border.
Texel texel_value(const Texture& texture, const std::byte* data);
/// `data` has a texel for each tap.
Texel filtered_value(const Texture& texture, const TexelFootprint& footprint, std::span<const std::byte* const> data);
/// What a formatted store writes.
void encode_texel(const Image& image, const Texel& texel, std::byte* data);

}  // namespace warpsight::exec
