#pragma once

#include "engine/cuda/client/context.h"

// Arrays and textures, in the runtime's terms. The driver's calls are translated to these.

namespace warpsight::cuda::client {

/// An image that has only its format.
exec::Image image_of(Context& context, const abi::ChannelFormat& format);
abi::ChannelFormat format_of(const exec::Image& image);

Array* create_array(Context& context, const abi::ChannelFormat& format, abi::Extent extent, unsigned flags);
/// `levels` is cut to what the size allows.
Mipmap* create_mipmap(Context& context, const abi::ChannelFormat& format, abi::Extent extent, unsigned levels,
                      unsigned flags);

/// The memory of a texture or a surface, sampled in the default way.
exec::Texture texture_over(Context& context, const abi::ResourceDescription& resource);
std::uint64_t create_texture(Context& context, const abi::ResourceDescription& resource,
                             const abi::TextureDescription& sampling, const abi::ResourceView* view = nullptr);

}  // namespace warpsight::cuda::client
