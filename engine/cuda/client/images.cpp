#include "engine/cuda/client/images.h"

#include <algorithm>
#include <bit>

#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {

using FormatKind = abi::ChannelFormat::Kind;
using Format = exec::Image::Format;

namespace {

/// It has no memory yet.
Array plan_array(Context& context, const abi::ChannelFormat& format, abi::Extent extent, unsigned flags) {
  constexpr unsigned layered = 1, cubemap = 4, known_flags = 0xf;
  constexpr Bytes largest_side = 131072;
  if (flags > known_flags) context.refuse("a sparse or deferred array");
  require(extent.width > 0 && std::max({extent.width, extent.height, extent.depth}) <= largest_side);
  require(extent.height > 0 || extent.depth == 0 || (flags & layered) != 0);
  require((flags & cubemap) == 0 || (extent.width == extent.height && extent.depth > 0 && extent.depth % 6 == 0));
  exec::Image image = image_of(context, format);
  image.width = static_cast<std::uint32_t>(extent.width);
  image.height = static_cast<std::uint32_t>(std::max<Bytes>(extent.height, 1));
  image.depth = static_cast<std::uint32_t>(std::max<Bytes>(extent.depth, 1));
  image.row_bytes = extent.width * image.texel_bytes();
  image.layered = (flags & layered) != 0;
  image.cube = (flags & cubemap) != 0;
  image.dimensions = extent.height == 0 ? 1 : extent.depth == 0 || image.layered || image.cube ? 2 : 3;
  return {image, extent, flags};
}

void apply_view(Context& context, const abi::ResourceView& view, exec::Texture& texture) {
  // Views number their formats in threes, for 1, 2 and 4 channels.
  constexpr std::array formats{Format::Unsigned, Format::Signed, Format::Unsigned, Format::Signed,
                               Format::Unsigned, Format::Signed, Format::Float,    Format::Float};
  constexpr std::array<std::uint8_t, formats.size()> sizes{1, 1, 2, 2, 4, 4, 2, 4};
  if (view.format > 3 * formats.size()) context.refuse("a block-compressed texture format");
  require(view.first_level <= view.last_level && view.last_level < texture.mipmapping.levels &&
          view.first_layer <= view.last_layer);
  exec::Image& image = texture.image = texture.image.level(view.first_level);
  texture.mipmapping.levels = view.last_level - view.first_level + 1;
  if (image.layered && !image.cube) {
    texture.first_layer = view.first_layer;
    texture.last_layer = view.last_layer;
  }
  if (view.format == 0) return;
  const std::uint32_t bytes = image.texel_bytes(), index = view.format - 1;
  image.format = formats[index / 3];
  image.channel_bytes = sizes[index / 3];
  image.channels = static_cast<std::uint8_t>(1U << index % 3);
  image.normalized = false;
  require(image.texel_bytes() == bytes);
}

}  // namespace

exec::Image image_of(Context& context, const abi::ChannelFormat& format) {
  const bool normalized = format.kind >= FormatKind::UnsignedNormalized && format.kind < FormatKind::Compressed;
  if (format.kind > FormatKind::None && !normalized)
    context.refuse("a planar, packed or block-compressed texture format");
  const bool with_sign = format.kind == FormatKind::Signed || format.kind >= FormatKind::SignedNormalized;
  const int bits = format.bits[0];
  const auto channels = std::count(format.bits.begin(), format.bits.end(), bits);
  const bool uniform = std::count(format.bits.begin() + channels, format.bits.end(), 0) == 4 - channels;
  require(uniform && channels != 3 && format.kind != FormatKind::None &&
              (bits == 16 || bits == 32 || (bits == 8 && format.kind != FormatKind::Float)),
          Status::InvalidChannelDescriptor);
  return {.format = format.kind == FormatKind::Float ? Format::Float
                    : with_sign                      ? Format::Signed
                                                     : Format::Unsigned,
          .channels = static_cast<std::uint8_t>(channels),
          .channel_bytes = static_cast<std::uint8_t>(bits / 8),
          .normalized = normalized};
}

abi::ChannelFormat format_of(const exec::Image& image) {
  abi::ChannelFormat format{.kind = image.format == Format::Float    ? FormatKind::Float
                                    : image.format == Format::Signed ? FormatKind::Signed
                                                                     : FormatKind::Unsigned};
  std::fill_n(format.bits.begin(), image.channels, 8 * image.channel_bytes);
  if (image.normalized) {
    const FormatKind first =
        image.format == Format::Signed ? FormatKind::SignedNormalized : FormatKind::UnsignedNormalized;
    format.kind = static_cast<FormatKind>(static_cast<int>(first) + 3 * (image.channel_bytes - 1) + image.channels / 2);
  }
  return format;
}

Array* create_array(Context& context, const abi::ChannelFormat& format, abi::Extent extent, unsigned flags) {
  Array array = plan_array(context, format, extent, flags);
  array.image.address = context.allocate(array.image.bytes());
  return context.arrays.add(array);
}

Mipmap* create_mipmap(Context& context, const abi::ChannelFormat& format, abi::Extent extent, unsigned levels,
                      unsigned flags) {
  exec::Image base = plan_array(context, format, extent, flags).image;
  const std::uint32_t longest = std::max({base.width, base.height, base.dimensions == 3 ? base.depth : 1});
  levels = std::clamp<unsigned>(levels, 1, std::bit_width(longest));
  base.address = context.allocate(base.level(levels).address);
  Mipmap* mipmap = context.mipmaps.add();
  for (unsigned index = 0; index < levels; ++index) {
    const exec::Image image = base.level(index);
    const abi::Extent own{image.width, extent.height == 0 ? 0 : image.height, extent.depth == 0 ? 0 : image.depth};
    mipmap->levels.push_back(context.arrays.add({image, own, flags, true}));
  }
  return mipmap;
}

exec::Texture texture_over(Context& context, const abi::ResourceDescription& resource) {
  using Type = abi::ResourceDescription::Type;
  if (resource.type == Type::Array) return {context.arrays.at(as_pointer(resource.address)).image};
  if (resource.type == Type::Mipmap) {
    const std::vector<Array*>& levels = context.mipmaps.at(as_pointer(resource.address)).levels;
    return {.image = levels.front()->image, .mipmapping = {.levels = static_cast<std::uint32_t>(levels.size())}};
  }
  require(resource.type == Type::Linear || resource.type == Type::Pitched);
  require(context.memory.find(resource.address) != nullptr);

  exec::Texture texture{.image = image_of(context, resource.format), .linear_memory = resource.type == Type::Linear};
  exec::Image& image = texture.image;
  image.address = resource.address;
  image.dimensions = texture.linear_memory ? 1 : 2;
  image.width =
      static_cast<std::uint32_t>(texture.linear_memory ? resource.width / image.texel_bytes() : resource.width);
  image.height = static_cast<std::uint32_t>(texture.linear_memory ? 1 : resource.height);
  image.row_bytes = texture.linear_memory ? resource.width : resource.pitch;
  require(image.width > 0 && image.height > 0 && image.row_bytes >= image.width * image.texel_bytes());
  return texture;
}

std::uint64_t create_texture(Context& context, const abi::ResourceDescription& resource,
                             const abi::TextureDescription& sampling, const abi::ResourceView* view) {
  exec::Texture texture = texture_over(context, resource);
  if (view != nullptr) {
    require(resource.type <= abi::ResourceDescription::Type::Mipmap);
    apply_view(context, *view, texture);
  }
  const abi::Mipmapping& levels = sampling.mipmapping;
  texture.mipmapping = {texture.mipmapping.levels, levels.blends != 0, levels.bias, levels.least, levels.most};
  if (levels.anisotropy > 1) context.warn_once("anisotropic filtering is not modelled, and changes nothing");
  if (sampling.seamless_cube != 0) context.warn_once("a seamless cube map is filtered here within one face");
  const bool is_integer = texture.image.format != Format::Float;
  if (sampling.srgb != 0) context.refuse("an sRGB texture");
  texture.normalized_values = is_integer && (sampling.normalized_values != 0 || texture.image.normalized);
  require(!texture.normalized_values || texture.image.channel_bytes < 4, Status::InvalidNormSetting);
  if (!texture.linear_memory) {
    texture.linear_filter = sampling.linear_filter != 0;
    require(!texture.linear_filter || !is_integer || texture.normalized_values, Status::InvalidFilterSetting);
    texture.normalized_coordinates = sampling.normalized_coordinates != 0;
    texture.border = sampling.border;
    for (std::size_t axis = 0; axis < texture.addressing.size(); ++axis) {
      require(sampling.addressing[axis] >= 0 && sampling.addressing[axis] <= 3);
      texture.addressing[axis] = static_cast<exec::Texture::Addressing>(sampling.addressing[axis]);
    }
  }
  const std::uint64_t handle = context.connection.ask(protocol::CreateTexture{texture}).reply.first;
  context.textures[handle] = {resource, sampling, view != nullptr ? std::optional{*view} : std::nullopt};
  return handle;
}

}  // namespace warpsight::cuda::client
