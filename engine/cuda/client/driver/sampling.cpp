// The driver's arrays, texture objects, and texture and surface references.

#include "engine/cuda/client/images.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

using ResourceType = abi::ResourceDescription::Type;

constexpr unsigned read_as_integer = 1, normalized_coordinates = 2, srgb = 0x10, seamless_cube = 0x40;
/// The normalized formats follow in the same order as the runtime's.
constexpr unsigned first_normalized_code = 0xc0;

/// A CUarray_format and a number of channels.
struct DriverFormat {
  unsigned code, channels;
};

struct ArrayDescriptor {
  Bytes width, height;
  DriverFormat format;
};

struct ArrayDescriptor3D {
  abi::Extent extent;
  DriverFormat format;
  unsigned flags;
};

/// CUDA_RESOURCE_DESC
struct DriverResource {
  ResourceType type;
  Address address;
  DriverFormat format;
  Bytes width, height, pitch;
};

/// CUDA_TEXTURE_DESC
struct DriverSampling {
  std::array<int, 3> addressing;
  int linear_filter;
  unsigned flags;
  abi::Mipmapping mipmapping;
  std::array<float, 4> border;
};

struct FormatCode {
  unsigned code;
  abi::ChannelFormat::Kind kind;
  int bits;
};

using enum abi::ChannelFormat::Kind;
constexpr std::array<FormatCode, 8> format_codes{{{1, Unsigned, 8},
                                                  {2, Unsigned, 16},
                                                  {3, Unsigned, 32},
                                                  {8, Signed, 8},
                                                  {9, Signed, 16},
                                                  {10, Signed, 32},
                                                  {16, Float, 16},
                                                  {32, Float, 32}}};

abi::ChannelFormat runtime_format(Context& context, DriverFormat format) {
  require(format.channels == 1 || format.channels == 2 || format.channels == 4);
  for (const FormatCode& known : format_codes) {
    if (known.code != format.code) continue;
    abi::ChannelFormat result{.kind = known.kind};
    std::fill_n(result.bits.begin(), format.channels, known.bits);
    return result;
  }
  const unsigned index = format.code - first_normalized_code;
  if (index >= 12) context.refuse("a planar, packed or block-compressed texture format");
  abi::ChannelFormat result{
      .kind = static_cast<abi::ChannelFormat::Kind>(static_cast<unsigned>(UnsignedNormalized) + index)};
  std::fill_n(result.bits.begin(), 1U << index % 3, 8 << index / 3 % 2);
  return result;
}

DriverFormat driver_format(const exec::Image& image) {
  const abi::ChannelFormat format = format_of(image);
  if (image.normalized)
    return {first_normalized_code + static_cast<unsigned>(format.kind) - static_cast<unsigned>(UnsignedNormalized),
            image.channels};
  const auto known = std::find_if(format_codes.begin(), format_codes.end(), [&](const FormatCode& code) {
    return code.kind == format.kind && code.bits == format.bits[0];
  });
  return {known->code, image.channels};
}

abi::ResourceDescription runtime_resource(Context& context, const DriverResource& resource) {
  if (resource.type == ResourceType::Array || resource.type == ResourceType::Mipmap)
    return {resource.type, resource.address};
  return {resource.type,  resource.address, runtime_format(context, resource.format),
          resource.width, resource.height,  resource.pitch};
}

void bind_memory(Context& context, TextureReference& reference, const abi::ResourceDescription& resource) {
  const exec::Texture bound = texture_over(context, resource);
  reference.texture.image = bound.image;
  reference.texture.linear_memory = bound.linear_memory;
  reference.texture.mipmapping.levels = bound.mipmapping.levels;
}

/// Applies `change`, and binds the reference anew for the launches that follow.
template <class Change>
Status change_reference(const TextureReference* handle, const Change& change) {
  return driver([&](Context& context) {
    TextureReference& reference = context.references.at(handle);
    change(context, reference);
    exec::Texture texture = reference.texture;
    if (texture.image.address == 0) return;
    // The format may have been set after the address.
    if (texture.linear_memory)
      texture.image.width = static_cast<std::uint32_t>(texture.image.row_bytes / texture.image.texel_bytes());
    texture.normalized_values = (!reference.reads_integers || texture.image.normalized) &&
                                texture.image.format != exec::Image::Format::Float && texture.image.channel_bytes < 4;
    context.connection.post(protocol::BindReference{reference.module, texture}, text_payload(reference.name));
  });
}

}  // namespace

CUDA_API Status cuArray3DCreate_v2(Array** array, const ArrayDescriptor3D* descriptor) {
  return driver([&](Context& context) {
    const abi::ChannelFormat format = runtime_format(context, need(descriptor).format);
    need(array) = create_array(context, format, descriptor->extent, descriptor->flags);
  });
}

CUDA_API Status cuArrayCreate_v2(Array** array, const ArrayDescriptor* descriptor) {
  if (descriptor == nullptr) return Status::InvalidValue;
  const ArrayDescriptor3D flat{{descriptor->width, descriptor->height}, descriptor->format, 0};
  return cuArray3DCreate_v2(array, &flat);
}

CUDA_API Status cuMipmappedArrayCreate(Mipmap** mipmap, const ArrayDescriptor3D* descriptor, unsigned levels) {
  return driver([&](Context& context) {
    const abi::ChannelFormat format = runtime_format(context, need(descriptor).format);
    need(mipmap) = create_mipmap(context, format, descriptor->extent, levels, descriptor->flags);
  });
}

CUDA_API Status cuArray3DGetDescriptor_v2(ArrayDescriptor3D* descriptor, const Array* handle) {
  return driver([&](Context& context) {
    const Array& array = context.arrays.at(handle);
    need(descriptor) = {array.extent, driver_format(array.image), array.flags};
  });
}

CUDA_API Status cuArrayGetDescriptor_v2(ArrayDescriptor* descriptor, const Array* handle) {
  return driver([&](Context& context) {
    const Array& array = context.arrays.at(handle);
    need(descriptor) = {array.extent.width, array.extent.height, driver_format(array.image)};
  });
}

CUDA_API Status cuTexObjectCreate(std::uint64_t* texture, const DriverResource* resource,
                                  const DriverSampling* sampling, const abi::ResourceView* view) {
  return driver([&](Context& context) {
    const abi::ResourceDescription memory = runtime_resource(context, need(resource));
    const unsigned flags = need(sampling).flags;
    const bool normalizes = (flags & read_as_integer) == 0 && texture_over(context, memory).image.channel_bytes < 4;
    need(texture) = create_texture(
        context, memory,
        {sampling->addressing, sampling->linear_filter, normalizes, (flags & srgb) != 0, sampling->border,
         (flags & normalized_coordinates) != 0, sampling->mipmapping, 0, (flags & seamless_cube) != 0},
        view);
  });
}

CUDA_API Status cuSurfObjectCreate(std::uint64_t* surface, const DriverResource* resource) {
  return driver([&](Context& context) {
    require(need(resource).type == ResourceType::Array);
    need(surface) = create_texture(context, runtime_resource(context, *resource), {});
  });
}

CUDA_API Status cuModuleGetTexRef(TextureReference** result, const Module* module, const char* name) {
  return driver([&](Context& context) {
    const std::uint32_t id = resolve(context, context.modules.at(module));
    context.connection.ask(protocol::FindVariable{id, true}, text_payload(&need(name)));
    TextureReference*& reference = context.references_by_name[{id, name}];
    if (reference == nullptr) reference = context.references.add({id, name});
    need(result) = reference;
  });
}
CUDA_ALIAS(cuModuleGetSurfRef, cuModuleGetTexRef);

CUDA_API Status cuTexRefSetArray(const TextureReference* handle, const Array* array) {
  return change_reference(handle, [&](Context& context, TextureReference& reference) {
    bind_memory(context, reference, {ResourceType::Array, as_address(array)});
  });
}
CUDA_ALIAS(cuSurfRefSetArray, cuTexRefSetArray);

CUDA_API Status cuTexRefSetMipmappedArray(const TextureReference* handle, const Mipmap* mipmap) {
  return change_reference(handle, [&](Context& context, TextureReference& reference) {
    bind_memory(context, reference, {ResourceType::Mipmap, as_address(mipmap)});
  });
}

CUDA_API Status cuTexRefSetMipmapFilterMode(const TextureReference* handle, int linear) {
  return change_reference(
      handle, [&](Context&, TextureReference& reference) { reference.texture.mipmapping.blends = linear != 0; });
}

CUDA_API Status cuTexRefSetMipmapLevelBias(const TextureReference* handle, float bias) {
  return change_reference(handle,
                          [&](Context&, TextureReference& reference) { reference.texture.mipmapping.bias = bias; });
}

CUDA_API Status cuTexRefSetMipmapLevelClamp(const TextureReference* handle, float least, float most) {
  return change_reference(handle, [&](Context&, TextureReference& reference) {
    reference.texture.mipmapping.least = least;
    reference.texture.mipmapping.most = most;
  });
}

CUDA_API Status cuTexRefSetAddress_v2(Bytes* offset, const TextureReference* handle, Address address, Bytes bytes) {
  give(offset, 0);
  return change_reference(handle, [&](Context& context, TextureReference& reference) {
    bind_memory(context, reference, {ResourceType::Linear, address, format_of(reference.texture.image), bytes});
  });
}

CUDA_API Status cuTexRefSetAddress2D_v3(const TextureReference* handle, const ArrayDescriptor* descriptor,
                                        Address address, Bytes pitch) {
  return change_reference(handle, [&](Context& context, TextureReference& reference) {
    const abi::ChannelFormat format = runtime_format(context, need(descriptor).format);
    bind_memory(context, reference,
                {ResourceType::Pitched, address, format, descriptor->width, descriptor->height, pitch});
  });
}

CUDA_API Status cuTexRefSetFormat(const TextureReference* handle, unsigned code, unsigned channels) {
  return change_reference(handle, [&](Context& context, TextureReference& reference) {
    const exec::Image format = image_of(context, runtime_format(context, {code, channels}));
    exec::Image& image = reference.texture.image;
    if (image.address != 0 && !reference.texture.linear_memory) return;  // An array or a pitched image has its own.
    image.format = format.format;
    image.channels = format.channels;
    image.channel_bytes = format.channel_bytes;
  });
}

CUDA_API Status cuTexRefSetAddressMode(const TextureReference* handle, unsigned axis, unsigned mode) {
  return change_reference(handle, [&](Context&, TextureReference& reference) {
    require(axis < reference.texture.addressing.size() && mode <= 3);
    reference.texture.addressing[axis] = static_cast<exec::Texture::Addressing>(mode);
  });
}

CUDA_API Status cuTexRefSetFilterMode(const TextureReference* handle, int linear) {
  return change_reference(
      handle, [&](Context&, TextureReference& reference) { reference.texture.linear_filter = linear != 0; });
}

CUDA_API Status cuTexRefSetBorderColor(const TextureReference* handle, const std::array<float, 4>* color) {
  return change_reference(handle,
                          [&](Context&, TextureReference& reference) { reference.texture.border = need(color); });
}

CUDA_API Status cuTexRefSetFlags(const TextureReference* handle, unsigned flags) {
  return change_reference(handle, [&](Context& context, TextureReference& reference) {
    if ((flags & srgb) != 0) context.refuse("an sRGB texture");
    reference.reads_integers = (flags & read_as_integer) != 0;
    reference.texture.normalized_coordinates = (flags & normalized_coordinates) != 0;
  });
}

}  // namespace warpsight::cuda::client
