// nvcc: -arch=sm_90
// Mipmaps, formatted stores to surfaces, reductions on them, and what kernels can ask about an image.
#include "record.h"

using Handle = cudaTextureObject_t;
constexpr int samples = 256;

template <class T>
static void fill(cudaArray_t array, const std::vector<T>& texels, cudaExtent extent) {
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<T*>(texels.data()), extent.width * sizeof(T), extent.width, extent.height};
  copy.dstArray = array;
  copy.extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
}

/// Level N holds 256 N, plus `slope` times the texel's index.
static cudaResourceDesc mipmap(cudaExtent extent, unsigned levels, unsigned flags, float slope) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, extent, levels, flags));
  for (unsigned level = 0; level < levels; ++level) {
    cudaArray_t array;
    CHECK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    CHECK(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
    std::vector<float> texels(4096);
    for (size_t i = 0; i < texels.size(); ++i) texels[i] = 256 * level + slope * i;
    fill(array, texels, extent);
  }
  return resource;
}

static Handle texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampling, const cudaResourceViewDesc* view = nullptr) {
  Handle handle = 0;
  CHECK(cudaCreateTextureObject(&handle, &resource, &sampling, view));
  return handle;
}

enum Read { Plain, Level1D, Level2D, Level3D, LevelLayered, LevelCube, AlongAxes, Gradient3D };

__global__ void sample(Handle t, Read read, const float* in, float* out) {
  const float* v = in + 8 * threadIdx.x;
  const float level = 8 * v[3] - 1.5f, scale = exp2f(int(threadIdx.x % 6) - 5);
  out[threadIdx.x] =
      read == Plain          ? tex2D<float>(t, v[0], v[1])
      : read == Level1D      ? tex1DLod<float>(t, v[0], level)
      : read == Level2D      ? tex2DLod<float>(t, v[0], v[1], level)
      : read == Level3D      ? tex3DLod<float>(t, v[0], v[1], v[2], level)
      : read == LevelLayered ? tex2DLayeredLod<float>(t, v[0], v[1], threadIdx.x % 3, level)
      : read == LevelCube    ? texCubemapLod<float>(t, v[0] - 0.5f, v[1] - 0.5f, v[2] - 0.5f, level)
      : read == AlongAxes    ? tex2DGrad<float>(t, v[0], v[1], {scale, 0}, {0, scale / 4})
                             : tex3DGrad<float>(t, v[0], v[1], v[2], {scale, 0, 0, 0}, {0, 0, 4 * scale, 0});
}

static void read(const std::string& name, Handle handle, Read how) {
  Random random;
  std::vector<float> in(8 * samples);
  for (float& value : in) value = random.between(0, 1);
  float* out = device_zeros<float>(samples);
  sample<<<1, samples>>>(handle, how, upload(in), out);
  record(name, out, samples);
}

static void mipmaps() {
  cudaTextureDesc nearest{};
  nearest.normalizedCoords = 1;
  nearest.maxMipmapLevelClamp = 10;
  cudaTextureDesc blended = nearest;
  blended.mipmapFilterMode = cudaFilterModeLinear;
  cudaTextureDesc biased = blended, trilinear = blended;
  biased.mipmapLevelBias = 0.7f, biased.minMipmapLevelClamp = 1.25f, biased.maxMipmapLevelClamp = 3.5f;
  trilinear.filterMode = cudaFilterModeLinear;
  const cudaResourceDesc flat = mipmap({32, 12}, 6, 0, 0), sloped = mipmap({32, 12}, 6, 0, 1);
  read("nearest level", texture(sloped, nearest), Level2D);
  read("blended levels", texture(flat, blended), Level2D);
  read("biased levels", texture(flat, biased), Level2D);
  read("biased base", texture(flat, biased), Plain);
  read("trilinear", texture(sloped, trilinear), Level2D);
  read("levels in 1D", texture(mipmap({20}, 4, 0, 1), nearest), Level1D);
  read("levels in 3D", texture(mipmap({16, 8, 4}, 5, 0, 1), nearest), Level3D);
  read("layered levels", texture(mipmap({16, 8, 3}, 4, cudaArrayLayered, 1), nearest), LevelLayered);
  read("levels of a cube", texture(mipmap({8, 8, 6}, 4, cudaArrayCubemap, 1), nearest), LevelCube);
  read("gradients along axes", texture(flat, blended), AlongAxes);
  read("biased gradients", texture(flat, biased), AlongAxes);
  read("gradients in 3D", texture(mipmap({16, 8, 4}, 5, 0, 0), blended), Gradient3D);
  cudaResourceViewDesc view{cudaResViewFormatFloat1, 16, 8, 3, 1, 2, 1, 2};
  read("view", texture(mipmap({16, 8, 3}, 4, cudaArrayLayered, 1), nearest, &view), LevelLayered);
}

static cudaResourceDesc array(cudaChannelFormatDesc format, cudaExtent extent, unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags | cudaArraySurfaceLoadStore));
  return resource;
}

static Handle surface(const cudaResourceDesc& resource) {
  Handle handle = 0;
  CHECK(cudaCreateSurfaceObject(&handle, &resource));
  return handle;
}

#define ASK(text) asm volatile(text " %0, [%1];" : "=r"(*out++) : "l"(handle))
#define ASK_LEVEL(text) asm volatile(text " %0, [%1], 2;" : "=r"(*out++) : "l"(handle))

__global__ void ask_texture(Handle handle, uint32_t* out) {
  ASK("txq.width.b32"); ASK("txq.height.b32"); ASK("txq.depth.b32");
  ASK_LEVEL("txq.level.width.b32"); ASK_LEVEL("txq.level.height.b32"); ASK_LEVEL("txq.level.depth.b32");
}

__global__ void ask_surface(Handle handle, uint32_t* out) {
  ASK("suq.width.b32"); ASK("suq.height.b32"); ASK("suq.depth.b32");
}

__global__ void ask_type(Handle handle, uint32_t* out) {
  asm volatile("{ .reg .pred p; istypep.texref p, %3; selp.u32 %0, 1, 0, p; istypep.samplerref p, %3; selp.u32 %1, 1, 0, p;"
               "istypep.surfref p, %3; selp.u32 %2, 1, 0, p; }" : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]) : "l"(handle));
}

static void ask(const std::string& name, void (*kernel)(Handle, uint32_t*), Handle handle) {
  uint32_t* out = device_zeros<uint32_t>(9);
  kernel<<<1, 1>>>(handle, out);
  record(name, out, 9);
}

static void queries(void (*of_texture)(Handle, uint32_t*), void (*of_surface)(Handle, uint32_t*)) {
  cudaTextureDesc sampling{{cudaAddressModeMirror, cudaAddressModeBorder}, cudaFilterModeLinear};
  sampling.normalizedCoords = 1;
  ask("mipmap", of_texture, texture(mipmap({32, 12, 5}, 4, 0, 0), sampling));
  ask("layered mipmap", of_texture, texture(mipmap({32, 12, 5}, 4, cudaArrayLayered, 0), sampling));
  const std::pair<const char*, cudaResourceDesc> arrays[] = {
      {"1D", array(cudaCreateChannelDesc<uchar4>(), {20})},
      {"2D", array(cudaCreateChannelDesc<short2>(), {20, 9})},
      {"3D", array(cudaCreateChannelDesc<float>(), {20, 9, 7})},
      {"layered 1D", array(cudaCreateChannelDesc<int>(), {20, 0, 7}, cudaArrayLayered)},
      {"layered 2D", array(cudaCreateChannelDescHalf(), {20, 9, 7}, cudaArrayLayered)},
      {"cubes", array(cudaCreateChannelDesc<float4>(), {8, 8, 12}, cudaArrayLayered | cudaArrayCubemap)}};
  for (const auto& [name, resource] : arrays) {
    ask(std::string{name} + " texture", of_texture, texture(resource, {}));
    ask(std::string{name} + " surface", of_surface, surface(resource));
  }
}

__global__ void store_formatted(Handle s, const uint4* in) {
  const uint4 v = in[threadIdx.x];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  if (y == 0) asm volatile("sust.p.2d.b32.trap [%0, {%1, %2}], {%3};" ::"l"(s), "r"(x), "r"(y), "r"(v.x));
  if (y == 1) asm volatile("sust.p.2d.v2.b32.trap [%0, {%1, %2}], {%3, %4};" ::"l"(s), "r"(x), "r"(y), "r"(v.x), "r"(v.y));
  if (y > 1) asm volatile("sust.p.2d.v4.b32.zero [%0, {%1, %2}], {%3, %4, %5, %6};" ::"l"(s), "r"(x + y - 2), "r"(y), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w));
}

#define REDUCE(row, text, scale, value) \
  asm volatile(text " [%0, {%1, " #row "}], %2;" ::"l"(s), "r"(int(threadIdx.x % 8 * scale)), value)

__global__ void reduce_words(Handle s, const uint4* in) {
  const uint4 v = in[threadIdx.x];
  REDUCE(0, "sured.b.add.2d.u32.trap", 4, "r"(v.x));
  REDUCE(1, "sured.b.min.2d.s32.clamp", 12, "r"(v.y));
  REDUCE(2, "sured.b.or.2d.b32.zero", 12, "r"(1 << v.z % 32));
  REDUCE(3, "sured.p.max.2d.b32.trap", 2, "r"(v.w));
}

__global__ void reduce_pairs(Handle s, const uint4* in) {
  const uint64_t value = reinterpret_cast<const uint64_t*>(in)[threadIdx.x];
  REDUCE(0, "sured.b.add.2d.u64.trap", 8, "l"(value));
  REDUCE(1, "sured.b.min.2d.s64.trap", 8, "l"(value));
  REDUCE(2, "sured.p.max.2d.b64.trap", 1, "l"(value));
}

static void change(const char* name, void (*kernel)(Handle, const uint4*), cudaChannelFormatDesc format, bool floats) {
  Random random;
  std::vector<uint32_t> in(4 * 64), texels(4 * 64, 0x11111111);
  for (uint32_t& word : in) {
    const float real = random.between(-1.2f, 1.2f);
    word = int32_t(random()) >> random.below(32);
    if (floats) memcpy(&word, &real, 4);
  }
  const cudaResourceDesc resource = array(format, {16, 4});
  const size_t row = 2 * (format.x + format.y + format.z + format.w);
  CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels.data(), row, row, 4, cudaMemcpyHostToDevice));
  kernel<<<1, 64>>>(surface(resource), reinterpret_cast<const uint4*>(upload(in)));
  uint32_t* out = device_zeros<uint32_t>(row);
  CHECK(cudaMemcpy2DFromArray(out, row, resource.res.array.array, 0, 0, row, 4, cudaMemcpyDeviceToDevice));
  record(name, out, row);
}

static void stores() {
  change("uchar4", store_formatted, cudaCreateChannelDesc<uchar4>(), false);
  change("short2", store_formatted, cudaCreateChannelDesc<short2>(), false);
  change("int4", store_formatted, cudaCreateChannelDesc<int4>(), false);
  change("half4", store_formatted, cudaCreateChannelDescHalf4(), true);
  change("float4", store_formatted, cudaCreateChannelDesc<float4>(), true);
  change("unorm8", store_formatted, cudaCreateChannelDesc<cudaChannelFormatKindUnsignedNormalized8X4>(), true);
  change("snorm16", store_formatted, cudaCreateChannelDesc<cudaChannelFormatKindSignedNormalized16X2>(), true);
}

static void reductions() {
  change("unsigned", reduce_words, cudaCreateChannelDesc<unsigned>(), false);
  change("signed", reduce_words, cudaCreateChannelDesc<int>(), false);
  change("unsigned pairs", reduce_pairs, cudaCreateChannelDesc<uint2>(), false);
  change("signed pairs", reduce_pairs, cudaCreateChannelDesc<int2>(), false);
}

__global__ void read_channels(Handle t, float4* out) { out[threadIdx.x] = tex2D<float4>(t, threadIdx.x + 0.5f, 0.5f); }

__global__ void compare_depth(Handle t, const float* in, float4* out) {
  float4& v = out[threadIdx.x];
  asm volatile("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}], %7;"
               : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(t), "f"(in[threadIdx.x]), "f"(0.5f), "f"(0.5f));
}

static void colours() {
  std::vector<uint32_t> texels(samples);
  for (uint32_t i = 0; i < samples; ++i) texels[i] = i * 0x01010101;
  float4* out = device_zeros<float4>(samples);
  cudaTextureDesc sampling{};
  sampling.readMode = cudaReadModeNormalizedFloat;
  const cudaResourceDesc resource = array(cudaCreateChannelDesc<cudaChannelFormatKindSignedNormalized8X4>(), {samples, 1});
  fill(resource.res.array.array, texels, {samples, 1});
  read_channels<<<1, samples>>>(texture(resource, sampling), out);
  record("snorm8", out, 4 * samples);
  const cudaResourceDesc bytes = array(cudaCreateChannelDesc<unsigned char>(), {16, 16});
  fill(bytes.res.array.array, random_values<unsigned char>(256, 256), {16, 16});
  sampling = {{cudaAddressModeBorder}, cudaFilterModeLinear, cudaReadModeNormalizedFloat, 0, {0.3f}, 1};
  read("filtered bytes", texture(bytes, sampling), Plain);
  const cudaResourceDesc shorts = array(cudaCreateChannelDesc<short>(), {16, 16});
  fill(shorts.res.array.array, random_values<short>(256, 65536), {16, 16});
  read("filtered shorts", texture(shorts, sampling), Plain);
}

static void depths() {
  const cudaResourceDesc resource = array(cudaCreateChannelDesc<float>(), {4, 1});
  fill<float>(resource.res.array.array, {0.25f, 0.5f, 0.75f, 2}, {4, 1});
  float4* out = device_zeros<float4>(4);
  compare_depth<<<1, 4>>>(texture(resource, {}), upload<float>({0.5f, 1.5f, 2.5f, 3.5f}), out);
  record("depth", out, 16);
}

int main() {
  mipmaps();
  queries(ask_texture, ask_surface);
  queries(ask_type, ask_type);
  stores();
  reductions();
  colours();
  depths();
}
