// Reading textures, and asking about textures and surfaces.

#include <fmt/core.h>

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/texture_read.h"
#include "engine/exec/memory/sampler.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/state/launch.h"

namespace warpsight::exec {
namespace {

SamplePoint sample_point(const TextureRead& read, const Context& context, unsigned lane) {
  SamplePoint point{.dimensions = static_cast<unsigned>(read.image.coordinates.size()),
                    .layer = read.image.layer ? context.row(*read.image.layer)[lane] : 0,
                    .whole = read.whole,
                    .gathers = read.gathered_channel.has_value()};
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    const u32 bits = context.row(read.image.coordinates[axis])[lane];
    const u32 offset = axis < read.offsets.size() ? context.row(read.offsets[axis])[lane] : 0;
    point.offsets[axis] = static_cast<s32>(offset + (read.whole ? bits : 0));
    if (!read.whole) point.coordinates[axis] = std::bit_cast<float>(bits);
  }
  if (read.level) {
    const u32 bits = context.row(*read.level)[lane];
    point.level = read.whole ? static_cast<float>(static_cast<s32>(bits)) : std::bit_cast<float>(bits);
  }
  return point;
}

float gradient_level(const TextureRead& read, const Context& context, unsigned lane, const Texture& texture,
                     const SamplePoint& point) {
  // A face of a cube is twice as wide as it is far from the centre.
  const auto [x, y, z] = point.coordinates;
  const float span = read.image.cube ? 2 * std::max({std::abs(x), std::abs(y), std::abs(z)}) : 1;
  std::array<std::array<float, 3>, 2> steps{};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (std::size_t axis = 0; axis < std::min<std::size_t>(point.dimensions, read.gradients[i].size()); ++axis) {
      steps[i][axis] = Lanes<float>{context, read.gradients[i][axis]}[lane] / span;
    }
  }
  return level_for_gradients(texture, steps[0], steps[1]);
}

Texel sample(const Op& op, Context& context, unsigned lane, const Texture& texture) {
  const auto& read = op.details<TextureRead>();
  SamplePoint point = sample_point(read, context, lane);
  point.normalized = texture.normalized_coordinates;
  if (!read.gradients[0].empty()) point.level = gradient_level(read, context, lane, texture, point);
  if (read.image.cube) project_on_cube(texture, point);
  // The card reads one dimension as two, at y = 0, where a linear filter takes half from the border.
  if (point.dimensions == 1 && !read.whole && !read.image.layer) point.dimensions = 2;
  const TexelFootprint footprint = footprint_of(texture, point);
  const u32 bytes = texture.image.texel_bytes();
  std::array<const std::byte*, 16> data;
  for (unsigned tap = 0; tap < footprint.count; ++tap) {
    data[tap] = nullptr;
    const Tap& texel = footprint.taps[tap];
    if (texel.address == 0 || (texel.weight == 0 && !point.gathers)) continue;
    const Place place = locate(op, context, lane, texel.address, {Window::Global, Verb::Load, bytes, 1});
    report_to_timing(context, place, lane, bytes);
    data[tap] = place.as_of_last_edge(context, bytes);
  }
  if (const auto channel = read.gathered_channel) {
    const auto value = [&](unsigned tap) { return texel_value(texture, data[tap])[*channel]; };
    return {value(2), value(3), value(1), value(0)};
  }
  return footprint.count == 1 ? texel_value(texture, data[0]) : filtered_value(texture, footprint, data);
}

void read_texture(const Op& op, Context& context, LaneMask lanes) {
  const auto& read = op.details<TextureRead>();
  const Texture* texture = nullptr;
  u64 handle = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const u64 previous = std::exchange(handle, address_in(context, read.image.handle, lane));
    if (!texture || handle != previous) texture = &texture_of(op, context, read.image.handle, lane);
    Texel texel = sample(op, context, lane, *texture);
    if (is_half(read.type)) {
      for (u32& channel : texel) channel = primitive::to_half(std::bit_cast<float>(channel));
    }
    if (is_packed(read.type))
      texel = {primitive::join_halves(texel[0], texel[1]), primitive::join_halves(texel[2], texel[3])};
    for (std::size_t i = 0; i < read.results.size(); ++i) context.row(read.results[i])[lane] = texel[i];
  }
  context.set_predicate(read.resident, lanes, all_lanes);
}

void decode_texture_read(Decoder& d) {
  TextureRead read{.image = take_image_operand(d, 1), .results = d.targets(0), .resident = d.second_target()};
  d.require(read.results.size() == 2U << d.take_one({"v2", "v4"}), "the vector operand has another length");
  read.type = d.take_type();
  read.whole = d.take_one({"f32", "s32"}) == 1;
  if (d.opcode() == Opcode::Tld4) read.gathered_channel = d.take_one({"r", "g", "b", "a"});
  d.require(!read.gathered_channel || (!read.whole && (read.image.cube || read.image.coordinates.size() == 2)),
            "it gathers in two dimensions");
  std::size_t next = 2;
  d.ignore({"base"});
  if (d.take("level")) read.level = d.source(next++);
  if (d.take("grad")) {
    for (std::vector<Ref>& gradient : read.gradients) gradient = d.sources(next++);
  }
  if (next < d.operand_count() && d.operand(next).form == lower::Operand::Form::Vector)
    read.offsets = d.sources(next++);
  // A depth to compare with may follow. CUDA has no way to turn the comparison on, so the card ignores it.
  d.require(d.operand_count() <= next + 1, "it has too many operands");
  const bool flat = read.image.coordinates.size() <= 2 && !read.image.layer && read.offsets.empty() &&
                    !read.gathered_channel && !is_half(read.type) && read.results.size() == 4;
  d.emit_detailed(flat ? read_flat_texture : read_texture, std::move(read), Effect::Timed);
}

struct ImageQuery {
  Ref result = 0;
  Pointer handle;
  Ref level = 0;
  unsigned axis = 0;
  bool of_surface = false;
};

/// Layers count as the next dimension.
u32 extent_of(const ImageQuery& query, const Image& image) {
  if (query.axis == 0) return image.width;
  if (query.axis < image.dimensions) return query.axis == 1 ? image.height : image.depth;
  if (query.axis == image.dimensions && (image.layered || image.cube))
    return image.depth / (image.cube && !query.of_surface ? 6 : 1);
  return query.axis == 1 && !query.of_surface ? 1 : 0;
}

void query_image(const Op& op, Context& context, LaneMask lanes) {
  const auto& query = op.details<ImageQuery>();
  for (const unsigned lane : EachBit{lanes}) {
    const Texture& texture = texture_of(op, context, query.handle, lane);
    const u32 level = context.row(query.level)[lane];
    context.row(query.result)[lane] =
        level < texture.mipmapping.levels ? extent_of(query, texture.image.level(level)) : 0;
  }
}

void decode_image_query(Decoder& d) {
  d.require(d.take("b32"));
  const auto axis = d.take_any({"width", "height", "depth"});
  d.require(axis.has_value(), "CUDA's driver loads no query but for width, height and depth");
  d.emit_detailed(query_image,
                  ImageQuery{d.target(0), d.pointer(1), d.take("level") ? d.source(2) : d.literal(0), *axis,
                             d.opcode() == Opcode::Suq},
                  Effect::Timed);
}

/// The card tests one of the handle's top three bits, none of which CUDA's objects have.
void decode_type_test(Decoder& d) {
  const u64 bit = first_reference_type << d.take_one({"texref", "samplerref", "surfref"});
  const Ref masked = d.compute(of<primitive::bit_and<u64>>, {d.source(1, Shape::Pair), d.literal(bit, Shape::Pair)});
  d.write(d.target(0, Shape::Predicate), of<primitive::equal<u64>>, {masked, d.literal(bit, Shape::Pair)});
}

}  // namespace

ImageOperand take_image_operand(Decoder& d, std::size_t index) {
  constexpr std::array<unsigned, 7> dimensions{1, 2, 3, 3, 1, 2, 3};
  d.require(!d.take_any({"2dms", "a2dms"}), "only graphics have multisample textures");
  const unsigned geometry = d.take_one({"1d", "2d", "3d", "cube", "a1d", "a2d", "acube"});
  const lower::Value& second = d.value(index, 1);
  d.require(
      second.kind == lower::Value::Kind::Immediate || (second.kind != lower::Value::Kind::Symbol && second.width != 64),
      "only OpenCL has samplers apart from textures");
  ImageOperand image{.handle = d.pointer(index), .cube = geometry == 3 || geometry == 6};
  std::size_t next = 1;
  if (geometry >= 4) image.layer = d.source(d.value(index, next++));
  for (unsigned axis = 0; axis < dimensions[geometry]; ++axis)
    image.coordinates.push_back(d.source(d.value(index, next++)));
  return image;
}

const Texture& texture_of(const Op& op, Context& context, const Pointer& handle, unsigned lane) {
  const u64 value = address_in(context, handle, lane);
  const Texture* texture = context.block->launch->texture(value);
  if (!texture) {
    context.fail(op, lane, FaultKind::IllegalAddress,
                 fmt::format("{:#x} is no texture or surface, or one that is not bound", value));
  }
  return *texture;
}

void read_flat_texture(const Op& op, Context& context, LaneMask lanes) { read_texture(op, context, lanes); }

void add_textures(InstructionSet& set) {
  set["tex"] = set["tld4"] = decode_texture_read;
  set["istypep"] = decode_type_test;
  set["txq"] = set["suq"] = decode_image_query;
}

}  // namespace warpsight::exec
