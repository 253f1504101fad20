#include "engine/cuda/client/images.h"

namespace warpsight::cuda::client {
namespace {

const TextureObject& texture_at(const Context& context, std::uint64_t handle) {
  const auto found = context.textures.find(handle);
  require(found != context.textures.end());
  return found->second;
}

}  // namespace

CUDA_API abi::ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, abi::ChannelFormat::Kind kind) {
  return {{x, y, z, w}, kind};
}

CUDA_API Status cudaMalloc3DArray(Array** array, const abi::ChannelFormat* format, abi::Extent extent, unsigned flags) {
  return runtime([&](Context& context) {
    Array*& result = need(array);
    result = create_array(context, need(format), extent, flags);
  });
}

CUDA_API Status cudaMallocArray(Array** array, const abi::ChannelFormat* format, Bytes width, Bytes height,
                                unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height}, flags);
}

CUDA_API Status cudaFreeArray(const Array* array) {
  return runtime([&](Context& context) {
    if (array == nullptr) return;
    require(!context.arrays.at(array).is_level);
    context.free(context.arrays.at(array).image.address, false);
    context.arrays.remove(array);
  });
}

CUDA_API Status cudaMallocMipmappedArray(Mipmap** mipmap, const abi::ChannelFormat* format, abi::Extent extent,
                                         unsigned levels, unsigned flags) {
  return runtime([&](Context& context) {
    Mipmap*& result = need(mipmap);
    result = create_mipmap(context, need(format), extent, levels, flags);
  });
}

CUDA_API Status cudaGetMipmappedArrayLevel(Array** array, const Mipmap* mipmap, unsigned level) {
  return runtime([&](Context& context) {
    const std::vector<Array*>& levels = context.mipmaps.at(mipmap).levels;
    require(level < levels.size());
    need(array) = levels[level];
  });
}

CUDA_API Status cudaFreeMipmappedArray(const Mipmap* mipmap) {
  return runtime([&](Context& context) {
    if (mipmap == nullptr) return;
    context.free(context.mipmaps.at(mipmap).levels.front()->image.address, false);
    for (const Array* level : context.mipmaps.at(mipmap).levels) context.arrays.remove(level);
    context.mipmaps.remove(mipmap);
  });
}

CUDA_API Status cudaArrayGetInfo(abi::ChannelFormat* format, abi::Extent* extent, unsigned* flags,
                                 const Array* handle) {
  return runtime([&](Context& context) {
    const Array& array = context.arrays.at(handle);
    give(format, format_of(array.image));
    give(extent, array.extent);
    give(flags, array.flags);
  });
}

CUDA_API Status cudaGetChannelDesc(abi::ChannelFormat* format, const Array* array) {
  return cudaArrayGetInfo(format, nullptr, nullptr, array);
}

CUDA_API Status cudaCreateTextureObject(std::uint64_t* texture, const abi::ResourceDescription* resource,
                                        const abi::TextureDescription* sampling, const abi::ResourceView* view) {
  return runtime(
      [&](Context& context) { need(texture) = create_texture(context, need(resource), need(sampling), view); });
}

CUDA_API Status cudaCreateSurfaceObject(std::uint64_t* surface, const abi::ResourceDescription* resource) {
  return runtime([&](Context& context) {
    require(need(resource).type == abi::ResourceDescription::Type::Array);
    need(surface) = create_texture(context, *resource, {});
  });
}

CUDA_API Status cudaDestroyTextureObject(std::uint64_t texture) {
  return runtime([&](Context& context) { require(texture == 0 || context.textures.erase(texture) == 1); });
}
CUDA_ALIAS(cudaDestroySurfaceObject, cudaDestroyTextureObject);

CUDA_API Status cudaGetTextureObjectResourceDesc(abi::ResourceDescription* resource, std::uint64_t texture) {
  return runtime([&](Context& context) { need(resource) = texture_at(context, texture).resource; });
}
CUDA_ALIAS(cudaGetSurfaceObjectResourceDesc, cudaGetTextureObjectResourceDesc);

CUDA_API Status cudaGetTextureObjectResourceViewDesc(abi::ResourceView* view, std::uint64_t texture) {
  return runtime([&](Context& context) {
    const std::optional<abi::ResourceView>& given = texture_at(context, texture).view;
    need(view) = need(given ? &*given : nullptr);
  });
}

CUDA_API Status cudaGetTextureObjectTextureDesc(abi::TextureDescription* sampling, std::uint64_t texture) {
  return runtime([&](Context& context) { need(sampling) = texture_at(context, texture).sampling; });
}

}  // namespace warpsight::cuda::client
