// Textures and surfaces. A texture has one level of detail, so a level or a gradient chooses nothing.

#include <fmt/core.h>

#include "engine/exec/instructions/families.h"
#include "engine/exec/memory/access.h"
#include "engine/exec/memory/sampler.h"
#include "engine/exec/numeric/primitives.h"
#include "engine/exec/state/launch.h"

namespace warpsight::exec {
namespace {

/// The operand `[handle, {coordinates}]`.
struct ImageOperand {
  Pointer handle;
  std::optional<Ref> layer;
  std::vector<Ref> coordinates;
  bool cube = false;
};

ImageOperand take_image_operand(Decoder& d, std::size_t index) {
  constexpr std::array<unsigned, 7> dimensions{1, 2, 3, 3, 1, 2, 3};
  const unsigned geometry = d.take_one({"1d", "2d", "3d", "cube", "a1d", "a2d", "acube"});
  const lower::Value& second = d.value(index, 1);
  d.require(
      second.kind == lower::Value::Kind::Immediate || (second.kind != lower::Value::Kind::Symbol && second.width != 64),
      "a texture and its sampler must be one object");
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

struct TextureRead {
  ImageOperand image;
  std::vector<Ref> results, offsets;
  Ref resident = discarded_predicate;
  Type type = Type::F32;
  bool whole = false;
  std::optional<unsigned> gathered_channel;
};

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
  return point;
}

Texel sample(const Op& op, Context& context, unsigned lane) {
  const auto& read = op.details<TextureRead>();
  const Texture& texture = texture_of(op, context, read.image.handle, lane);
  SamplePoint point = sample_point(read, context, lane);
  point.normalized = texture.normalized_coordinates;
  if (read.image.cube) project_on_cube(texture, point);
  // The card reads one dimension as two, at y = 0, where a linear filter takes half from the border.
  if (point.dimensions == 1 && !read.whole && !read.image.layer) point.dimensions = 2;
  const Footprint footprint = footprint_of(texture, point);
  const u32 bytes = texel_bytes(texture.image);
  const auto value = [&](unsigned tap) {
    if (footprint.taps[tap].address == 0) return border_value(texture);
    const Place place = locate(op, context, lane, footprint.taps[tap].address, {Window::Global, Verb::Load, bytes, 1});
    report(context, place, lane, bytes);
    // Textures are not coherent with the kernel's own stores, so the window's log does not matter.
    return texel_value(texture, place.data);
  };
  if (const auto channel = read.gathered_channel) {
    return {value(2)[*channel], value(3)[*channel], value(1)[*channel], value(0)[*channel]};
  }
  if (footprint.count == 1) return value(0);
  std::array<double, 4> sums{};
  for (unsigned tap = 0; tap < footprint.count; ++tap) {
    const double weight = footprint.taps[tap].weight;
    if (weight == 0) continue;
    const auto channels = std::bit_cast<std::array<float, 4>>(value(tap));
    for (unsigned channel = 0; channel < sums.size(); ++channel) sums[channel] += weight * channels[channel];
  }
  Texel texel;
  std::ranges::transform(sums, texel.begin(), [](double sum) { return std::bit_cast<u32>(static_cast<float>(sum)); });
  return texel;
}

void read_texture(const Op& op, Context& context, LaneMask lanes) {
  const auto& read = op.details<TextureRead>();
  for (const unsigned lane : EachBit{lanes}) {
    Texel texel = sample(op, context, lane);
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
  if (d.name() == "tld4") read.gathered_channel = d.take_one({"r", "g", "b", "a"});
  // They are followed by no, one and two operands.
  std::size_t next = 2 + d.take_any({"base", "level", "grad"}).value_or(0);
  if (next < d.operand_count() && d.operand(next).form == lower::Operand::Form::Vector)
    read.offsets = d.sources(next++);
  d.require(next == d.operand_count(), "there is no depth comparison");
  d.emit_detailed(read_texture, std::move(read), Effect::Timed);
}

struct SurfaceAccess {
  enum class Outside : u8 { Trap, Clamp, Zero };
  ImageOperand image;
  std::vector<Ref> parts;
  u32 part_bytes = 4;
  bool stores = false;
  Outside outside = Outside::Trap;

  u32 bytes() const { return part_bytes * static_cast<u32>(parts.size()); }
};

/// 0 if the access is dropped. The first coordinate counts bytes.
Address surface_address(const Op& op, Context& context, unsigned lane) {
  const auto& access = op.details<SurfaceAccess>();
  const Image& image = texture_of(op, context, access.image.handle, lane).image;
  std::array<s64, 3> at{};
  for (std::size_t axis = 0; axis < access.image.coordinates.size(); ++axis) {
    at[axis] = static_cast<s32>(context.row(access.image.coordinates[axis])[lane]);
  }
  if (access.image.layer) at[2] = context.row(*access.image.layer)[lane];
  const std::array<s64, 3> last{s64{image.width} * texel_bytes(image) - access.bytes(), s64{image.height} - 1,
                                s64{image.depth} - 1};
  for (unsigned axis = 0; axis < at.size(); ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (access.outside == SurfaceAccess::Outside::Zero) return 0;
    if (access.outside == SurfaceAccess::Outside::Trap) {
      context.fail(op, lane, FaultKind::IllegalAddress,
                   fmt::format("surface access at byte {} of row {} of slice {}, outside its {} x {} x {} texels",
                               at[0], at[1], at[2], image.width, image.height, image.depth));
    }
    at[axis] = std::max<s64>(std::min(at[axis], last[axis]), 0);
  }
  return image.address + static_cast<u64>(at[2] * image.height + at[1]) * image.row_bytes + static_cast<u64>(at[0]);
}

void access_surface(const Op& op, Context& context, LaneMask lanes) {
  const auto& access = op.details<SurfaceAccess>();
  LaneMask waiting = 0;
  for (const unsigned lane : EachBit{lanes}) {
    std::array<std::byte, 16> buffer{};
    const std::span data{buffer.data(), access.bytes()};
    for (std::size_t i = 0; access.stores && i < access.parts.size(); ++i) {
      std::memcpy(&data[i * access.part_bytes], &context.row(access.parts[i])[lane], access.part_bytes);
    }
    if (const Address address = surface_address(op, context, lane)) {
      const Place place = locate(op, context, lane, address,
                                 {Window::Global, access.stores ? Verb::Store : Verb::Load, access.bytes()});
      report(context, place, lane, access.bytes());
      if (access.stores) write_place(context, place, lane, data);
      if (!access.stores && !read_place(context, place, lane, data)) waiting |= lane_bit(lane);
    }
    for (std::size_t i = 0; !access.stores && !has_lane(waiting, lane) && i < access.parts.size(); ++i) {
      u32& word = context.row(access.parts[i])[lane] = 0;
      std::memcpy(&word, &data[i * access.part_bytes], access.part_bytes);
    }
  }
  if (waiting != 0) context.replay_at_edge(op, waiting);
}

void decode_surface_access(Decoder& d) {
  d.require(d.take("b"), "only unformatted accesses are");
  take_memory_hints(d);
  d.take_any({"v2", "v4"});
  const bool stores = d.name() == "sust";
  const Type type = d.take_type();
  SurfaceAccess access{.image = take_image_operand(d, stores ? 0 : 1),
                       .part_bytes = std::min(bytes_of(type), 4U),
                       .stores = stores,
                       .outside = static_cast<SurfaceAccess::Outside>(d.take_one({"trap", "clamp", "zero"}))};
  for (const Ref element : stores ? d.sources(1, shape_of(type)) : d.targets(0, shape_of(type))) {
    for (unsigned row = 0; row < rows_of(shape_of(type)); ++row) access.parts.push_back(next_row(element, row));
  }
  d.require(std::has_single_bit(access.bytes()) && access.bytes() <= 16, "an access takes 1 to 16 bytes");
  d.emit_detailed(access_surface, std::move(access), Effect::Timed);
}

struct ImageQuery {
  Ref result;
  Pointer handle;
  unsigned property;
};

void query_image(const Op& op, Context& context, LaneMask lanes) {
  const auto& query = op.details<ImageQuery>();
  for (const unsigned lane : EachBit{lanes}) {
    const Texture& texture = texture_of(op, context, query.handle, lane);
    const Image& image = texture.image;
    context.row(query.result)[lane] = std::array<u32, 7>{image.width,
                                                         image.height,
                                                         image.depth,
                                                         image.depth,
                                                         texture.normalized_coordinates,
                                                         texture.linear_filter,
                                                         1}[query.property];
  }
}

void decode_image_query(Decoder& d) {
  d.require(d.take("b32"));
  const ImageQuery query{
      d.target(0), d.pointer(1),
      d.take_one({"width", "height", "depth", "array_size", "normalized_coords", "filter_mode", "num_mipmap_levels"})};
  d.emit_detailed(query_image, query, Effect::Timed);
}

}  // namespace

void add_textures(InstructionSet& set) {
  set["tex"] = set["tld4"] = decode_texture_read;
  set["suld"] = set["sust"] = decode_surface_access;
  set["txq"] = set["suq"] = decode_image_query;
}

}  // namespace warpsight::exec
