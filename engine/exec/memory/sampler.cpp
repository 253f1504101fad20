#include "engine/exec/memory/sampler.h"

#include "engine/exec/numeric/formats.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using Addressing = Texture::Addressing;

/// Negative for the border.
s64 addressed(s64 index, s64 size, Addressing addressing) {
  if (index >= 0 && index < size) return index;
  if (addressing == Addressing::Border) return -1;
  if (addressing == Addressing::Clamp) return std::clamp<s64>(index, 0, size - 1);
  const s64 period = addressing == Addressing::Wrap ? size : 2 * size;
  const s64 within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

/// Not std::floor, which is a call on a baseline x86-64.
s64 floor_of(double value) {
  const auto cut = static_cast<s64>(value);
  return cut - (static_cast<double>(cut) > value ? 1 : 0);
}

/// Of a coordinate or a level, which may be anything.
double tamed(float value) { return std::isnan(value) ? 0 : std::clamp(value, -0x1p24F, 0x1p24F); }

/// The card's estimate.
float length_of(std::array<float, 3> vector) {
  for (float& part : vector) part = std::abs(part);
  std::ranges::sort(vector);
  return vector[2] + vector[1] * 11 / 32 + vector[0] / 4;
}

/// Adds the taps in one level, whose weights come to `weight`.
void add_level(const Texture& texture, const Image& image, const SamplePoint& point, s32 weight,
               TexelFootprint& footprint) {
  const std::array<s64, 3> sizes{image.width, image.height, image.depth};
  const std::array<Bytes, 3> strides{image.texel_bytes(), image.row_bytes, image.slice_bytes()};
  const bool gives_floats = image.format == Image::Format::Float || texture.normalized_values;
  const bool filters = !point.whole && (point.gathers || (texture.linear_filter && gives_floats));
  const u64 layer = std::min({u64{point.layer} + texture.first_layer, u64{texture.last_layer}, u64{image.depth} - 1});
  Tap* const taps = &footprint.taps[footprint.count];
  unsigned count = 1;
  taps[0] = {image.address + layer * strides[2], weight};
  for (unsigned turn = 0; turn < point.dimensions; ++turn) {
    // The order matters to the rounding of weights: x, z, y.
    const unsigned axis = point.dimensions == 3 ? (3 - turn) % 3 : turn;
    const double at = tamed(point.coordinates[axis]) * static_cast<double>(point.normalized ? sizes[axis] : 1);
    const s64 fixed = floor_of(filters ? (at - 0.5) * subtexels + 0.5 : at * subtexels);
    const s64 index = (fixed >> 8) + point.offsets[axis];
    const Addressing addressing = addressing_along(texture, point.normalized, axis);
    const auto moved = [&](Address address, s64 inside) {
      return address == 0 || inside < 0 ? 0 : address + static_cast<u64>(inside) * strides[axis];
    };
    const s64 nearer = addressed(index, sizes[axis], addressing);
    if (!filters) {
      taps[0].address = moved(taps[0].address, nearer);
      continue;
    }
    const s64 farther = addressed(index + 1, sizes[axis], addressing);
    const bool clamped = addressing == Addressing::Clamp && (index < 0 || index >= sizes[axis] - 1);
    const s32 fraction = clamped ? 0 : static_cast<s32>(fixed & (subtexels - 1));
    for (unsigned i = 0; i < count; ++i) {
      // The product of two weights has 8 bits too, and the nearer texel gets what is left.
      const s32 share = (taps[i].weight * fraction + subtexels / 2 - (turn != 0 && i % 2 == 0 ? 1 : 0)) / subtexels;
      taps[count + i] = {moved(taps[i].address, farther), share};
      taps[i] = {moved(taps[i].address, nearer), taps[i].weight - share};
    }
    count *= 2;
  }
  footprint.count += count;
}

s64 largest_integer(const Image& image) {
  return static_cast<s64>(low_bits(8U * image.channel_bytes - (image.format == Image::Format::Signed ? 1 : 0)));
}

s64 least_integer(const Image& image) {
  return image.format == Image::Format::Signed ? -largest_integer(image) - 1 : 0;
}

/// The integer that stands for `value`, before any rounding.
double denormalized(const Image& image, float value) {
  return std::clamp<double>(tamed(value), image.format == Image::Format::Signed ? -1 : 0, 1) *
         static_cast<double>(largest_integer(image));
}

/// The card first cuts the value to four bits more than the integer has.
s64 nearest_integer(const Image& image, float value) {
  const s64 largest = largest_integer(image), one = 16 * (largest + 1);
  const auto fixed =
      static_cast<s64>(denormalized(image, value) / static_cast<double>(largest) * static_cast<double>(one));
  const s64 magnitude = (std::abs(fixed) * largest + one / 2 - 1) / one;
  return fixed < 0 ? -magnitude : magnitude;
}

u32 stored_channel(const Image& image, const std::byte* data, unsigned channel) {
  u32 bits = 0;
  if (image.channel_bytes == 4) std::memcpy(&bits, data + 4 * channel, 4);
  if (image.channel_bytes == 2) std::memcpy(&bits, data + 2 * channel, 2);
  if (image.channel_bytes == 1) std::memcpy(&bits, data + channel, 1);
  return static_cast<u32>(extend(bits, 8U * image.channel_bytes, image.format == Image::Format::Signed));
}

/// For a texture with normalized values. The border is cut to the texels' format.
s64 integer_channel(const Texture& texture, const std::byte* data, unsigned channel) {
  if (data)
    return std::max<s64>(static_cast<s32>(stored_channel(texture.image, data, channel)),
                         -largest_integer(texture.image));
  return texture.linear_memory ? 0 : static_cast<s64>(denormalized(texture.image, texture.border[channel]));
}

u32 channel_value(const Texture& texture, const std::byte* data, unsigned channel) {
  const Image& image = texture.image;
  if (texture.normalized_values) {
    return std::bit_cast<u32>(static_cast<float>(integer_channel(texture, data, channel)) /
                              static_cast<float>(largest_integer(image)));
  }
  if (!data) return texture.linear_memory ? 0 : std::bit_cast<u32>(texture.border[channel]);
  const u32 bits = stored_channel(image, data, channel);
  return image.format == Image::Format::Float && image.channel_bytes == 2
             ? std::bit_cast<u32>(primitive::from_half(bits))
             : bits;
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

float level_for_gradients(const Texture& texture, std::array<float, 3> along_x, std::array<float, 3> along_y) {
  constexpr float diagonal = 11.0F / 16;
  const std::array sizes{texture.image.width, texture.image.height,
                         texture.image.cube ? texture.image.width : texture.image.depth};
  std::array<float, 3> sum{}, difference{};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    along_x[axis] = static_cast<float>(tamed(along_x[axis]) * sizes[axis]);
    along_y[axis] = static_cast<float>(tamed(along_y[axis]) * sizes[axis]);
    sum[axis] = along_x[axis] + along_y[axis];
    difference[axis] = along_x[axis] - along_y[axis];
  }
  return std::log2(
      std::max({length_of(along_x), length_of(along_y), diagonal * length_of(sum), diagonal * length_of(difference)}));
}

TexelFootprint footprint_of(const Texture& texture, const SamplePoint& point) {
  const Image& image = texture.image;
  const Texture::Mipmapping& mipmapping = texture.mipmapping;
  TexelFootprint footprint;
  if (image.width == 0 || image.height == 0 || image.depth == 0) {
    footprint.taps.fill({});
    footprint.count = point.gathers ? 4 : 1;
  } else if (mipmapping.levels <= 1) {
    add_level(texture, image, point, subtexels, footprint);
  } else {
    const auto fixed = [](float value) { return floor_of(tamed(value) * subtexels); };
    s64 level = std::min(std::max(fixed(point.level) + fixed(mipmapping.bias), fixed(mipmapping.least)),
                         fixed(mipmapping.most));
    level = std::clamp<s64>(level, 0, s64{mipmapping.levels - 1} * subtexels);
    const bool blends = mipmapping.blends && !point.gathers && !point.whole &&
                        (image.format == Image::Format::Float || texture.normalized_values);
    const auto first = static_cast<unsigned>((level + (blends ? 0 : subtexels / 2)) / subtexels);
    const auto share = static_cast<s32>(blends ? level % subtexels : 0);
    add_level(texture, image.level(first), point, subtexels - share, footprint);
    if (share != 0) add_level(texture, image.level(first + 1), point, share, footprint);
  }
  return footprint;
}

Texel texel_value(const Texture& texture, const std::byte* data) {
  Texel texel{};
  for (unsigned channel = 0; channel < texture.image.channels; ++channel)
    texel[channel] = channel_value(texture, data, channel);
  return texel;
}

Texel filtered_value(const Texture& texture, const TexelFootprint& footprint, std::span<const std::byte* const> data) {
  const Image& image = texture.image;
  Texel texel{};
  for (unsigned channel = 0; channel < image.channels; ++channel) {
    double sum = 0;
    for (unsigned tap = 0; tap < footprint.count; ++tap) {
      if (footprint.taps[tap].weight == 0) continue;
      const double value = texture.normalized_values ? static_cast<double>(integer_channel(texture, data[tap], channel))
                                                     : std::bit_cast<float>(channel_value(texture, data[tap], channel));
      sum += footprint.taps[tap].weight * value;
    }
    sum /= subtexels;
    if (texture.normalized_values) {  // Integers are filtered to 16 bits.
      const double finest = image.format == Image::Format::Signed ? INT16_MAX : UINT16_MAX;
      sum = static_cast<double>(floor_of(sum * finest / static_cast<double>(largest_integer(image)) + 0.5)) / finest;
    }
    texel[channel] = std::bit_cast<u32>(primitive::canonical(static_cast<float>(sum)));
  }
  return texel;
}

void encode_texel(const Image& image, const Texel& texel, std::byte* data) {
  for (unsigned channel = 0; channel < image.channels; ++channel) {
    const auto real = std::bit_cast<float>(texel[channel]);
    auto value = static_cast<s64>(extend(texel[channel], 32, image.format == Image::Format::Signed));
    if (image.format != Image::Format::Float) {
      value = image.normalized ? nearest_integer(image, real)
                               : std::clamp(value, least_integer(image), largest_integer(image));
    } else if (image.channel_bytes == 2) {
      value = static_cast<s64>(narrow(Type::F16, real, Rounding::TowardZero));
    }
    std::memcpy(data + channel * image.channel_bytes, &value, image.channel_bytes);
  }
}

}  // namespace warpsight::exec
