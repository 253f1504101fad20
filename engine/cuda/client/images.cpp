#include "engine/cuda/client/images.h"

#include <algorithm>

#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {

using FormatKind = abi::ChannelFormat::Kind;
using Format = exec::Image::Format;

exec::Image image_of(Context& context, const abi::ChannelFormat& format) {
  if (format.kind > FormatKind::None) context.refuse("a normalized, planar or block-compressed texture format");
  const int bits = format.bits[0];
  const auto channels = std::count(format.bits.begin(), format.bits.end(), bits);
  const bool uniform = std::count(format.bits.begin() + channels, format.bits.end(), 0) == 4 - channels;
  require(uniform && channels != 3 && format.kind != FormatKind::None &&
              (bits == 16 || bits == 32 || (bits == 8 && format.kind != FormatKind::Float)),
          Status::InvalidChannelDescriptor);
  return {.format = format.kind == FormatKind::Float    ? Format::Float
                    : format.kind == FormatKind::Signed ? Format::Signed
                                                        : Format::Unsigned,
          .channels = static_cast<std::uint8_t>(channels),
          .channel_bytes = static_cast<std::uint8_t>(bits / 8)};
}

abi::ChannelFormat format_of(const exec::Image& image) {
  abi::ChannelFormat format{.kind = image.format == Format::Float    ? FormatKind::Float
                                    : image.format == Format::Signed ? FormatKind::Signed
                                                                     : FormatKind::Unsigned};
  std::fill_n(format.bits.begin(), image.channels, 8 * image.channel_bytes);
  return format;
}

Array* create_array(Context& context, const abi::ChannelFormat& format, abi::Extent extent, unsigned flags) {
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
  image.row_bytes = extent.width * texel_bytes(image);
  image.address = context.allocate(image.row_bytes * image.height * image.depth);
  return context.arrays.add({image, extent, flags});
}

exec::Texture texture_over(Context& context, const abi::ResourceDescription& resource) {
  using Type = abi::ResourceDescription::Type;
  if (resource.type == Type::Array) return {context.arrays.at(as_pointer(resource.address)).image};
  if (resource.type == Type::Mipmap) context.refuse("a mipmapped texture");
  require(resource.type == Type::Linear || resource.type == Type::Pitched);
  require(context.memory.find(resource.address) != nullptr);

  exec::Texture texture{.image = image_of(context, resource.format), .linear_memory = resource.type == Type::Linear};
  exec::Image& image = texture.image;
  image.address = context.memory.device_address(resource.address);
  image.width =
      static_cast<std::uint32_t>(texture.linear_memory ? resource.width / texel_bytes(image) : resource.width);
  image.height = static_cast<std::uint32_t>(texture.linear_memory ? 1 : resource.height);
  image.row_bytes = texture.linear_memory ? resource.width : resource.pitch;
  require(image.width > 0 && image.height > 0 && image.row_bytes >= image.width * texel_bytes(image));
  return texture;
}

std::uint64_t create_texture(Context& context, const abi::ResourceDescription& resource,
                             const abi::TextureDescription& sampling) {
  exec::Texture texture = texture_over(context, resource);
  const bool is_integer = texture.image.format != Format::Float;
  if (sampling.srgb != 0) context.refuse("an sRGB texture");
  texture.normalized_values = is_integer && sampling.normalized_values != 0;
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
  context.textures[handle] = {resource, sampling};
  return handle;
}

}  // namespace warpsight::cuda::client
