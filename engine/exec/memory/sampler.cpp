#include "engine/exec/memory/sampler.h"

#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using Addressing = Texture::Addressing;

/// The card places a sample to 1/256 of a texel.
constexpr s64 subtexels = 256;

/// Negative for the border.
s64 addressed(s64 index, s64 size, Addressing addressing) {
  if (index >= 0 && index < size) return index;
  if (addressing == Addressing::Border) return -1;
  if (addressing == Addressing::Clamp) return std::clamp<s64>(index, 0, size - 1);
  const s64 period = addressing == Addressing::Wrap ? size : 2 * size;
  const s64 within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

Addressing addressing_along(const Texture& texture, const SamplePoint& point, unsigned axis) {
  if (texture.linear_memory) return Addressing::Border;
  const Addressing chosen = texture.addressing[axis];
  return chosen == Addressing::Border || point.normalized ? chosen : Addressing::Clamp;
}

}  // namespace

void project_on_cube(const Texture& texture, SamplePoint& point) {
  const auto [x, y, z] = point.coordinates;
  const unsigned axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
  const float major = point.coordinates[axis];
  const unsigned face = 2 * axis + (major < 0 ? 1 : 0);
  const std::array<float, 6> across{-z, z, x, x, x, -x}, down{-y, -y, z, -z, -y, -y};
  point.coordinates = {(across[face] / std::abs(major) + 1) / 2, (down[face] / std::abs(major) + 1) / 2};
  point.normalized = true;
  point.layer = 6 * std::min(point.layer, std::max(texture.image.depth / 6, 1U) - 1) + face;
  point.dimensions = 2;
}

Footprint footprint_of(const Texture& texture, const SamplePoint& point) {
  const Image& image = texture.image;
  const std::array<s64, 3> sizes{image.width, image.height, image.depth};
  const std::array<Bytes, 3> strides{texel_bytes(image), image.row_bytes, image.row_bytes * image.height};
  const bool filters = !point.whole && (point.gathers || (texture.linear_filter && gives_floats(texture)));
  Footprint footprint;
  if (image.width == 0 || image.height == 0 || image.depth == 0) return footprint;
  footprint.taps[0].address = image.address + std::min(point.layer, image.depth - 1) * strides[2];
  for (unsigned turn = 0; turn < point.dimensions; ++turn) {
    // The order matters to the rounding of weights: x, z, y.
    const unsigned axis = point.dimensions == 3 ? (3 - turn) % 3 : turn;
    double at = std::isnan(point.coordinates[axis]) ? 0 : std::clamp(point.coordinates[axis], -0x1p24F, 0x1p24F);
    if (point.normalized) at *= static_cast<double>(sizes[axis]);
    const double fixed = filters ? std::floor((at - 0.5) * subtexels + 0.5) / subtexels : at;
    const s64 index = static_cast<s64>(std::floor(fixed)) + point.offsets[axis];
    const bool clamped =
        addressing_along(texture, point, axis) == Addressing::Clamp && (index < 0 || index >= sizes[axis] - 1);
    const float fraction = clamped ? 0 : static_cast<float>(fixed - std::floor(fixed));
    const auto moved = [&](Tap tap, s64 to, float weight) {
      const s64 inside = addressed(to, sizes[axis], addressing_along(texture, point, axis));
      return Tap{tap.address == 0 || inside < 0 ? 0 : tap.address + static_cast<u64>(inside) * strides[axis], weight};
    };
    for (unsigned i = 0; i < footprint.count; ++i) {
      // The product of two weights has 8 bits too, and the nearer texel gets what is left.
      const float share = footprint.taps[i].weight * fraction * subtexels;
      const float farther =
          filters ? (turn != 0 && i % 2 == 0 ? std::ceil(share - 0.5F) : std::floor(share + 0.5F)) / subtexels : 0;
      if (filters) footprint.taps[footprint.count + i] = moved(footprint.taps[i], index + 1, farther);
      footprint.taps[i] = moved(footprint.taps[i], index, footprint.taps[i].weight - farther);
    }
    if (filters) footprint.count *= 2;
  }
  return footprint;
}

Texel texel_value(const Texture& texture, const std::byte* data) {
  const Image& image = texture.image;
  const unsigned bits = 8U * image.channel_bytes;
  const bool with_sign = image.format == Image::Format::Signed;
  Texel texel{};
  for (unsigned channel = 0; channel < image.channels; ++channel) {
    u32 raw = 0;
    std::memcpy(&raw, data + channel * image.channel_bytes, image.channel_bytes);
    const auto whole = static_cast<s64>(extend(raw, bits, with_sign));
    texel[channel] = static_cast<u32>(whole);
    if (image.format == Image::Format::Float) {
      if (bits == 16) texel[channel] = std::bit_cast<u32>(primitive::from_half(raw));
    } else if (texture.normalized_values) {
      const auto largest = static_cast<float>(low_bits(with_sign ? bits - 1 : bits));
      texel[channel] = std::bit_cast<u32>(std::max(static_cast<float>(whole) / largest, -1.0F));
    }
  }
  return texel;
}

Texel border_value(const Texture& texture) {
  return texture.linear_memory ? Texel{} : std::bit_cast<Texel>(texture.border);
}

}  // namespace warpsight::exec
