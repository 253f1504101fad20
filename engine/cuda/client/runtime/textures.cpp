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
    context.free(context.arrays.at(array).image.address, false);
    context.arrays.remove(array);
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
                                        const abi::TextureDescription* sampling, const void* view) {
  return runtime([&](Context& context) {
    if (view != nullptr) context.refuse("a texture with a resource view");
    need(texture) = create_texture(context, need(resource), need(sampling));
  });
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

CUDA_API Status cudaGetTextureObjectTextureDesc(abi::TextureDescription* sampling, std::uint64_t texture) {
  return runtime([&](Context& context) { need(sampling) = texture_at(context, texture).sampling; });
}

}  // namespace warpsight::cuda::client
