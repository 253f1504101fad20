// Loads, stores and reductions on surfaces.

#include <fmt/core.h>

#include "engine/exec/instructions/atomic.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/image_operand.h"
#include "engine/exec/memory/sampler.h"

namespace warpsight::exec {
namespace {

struct SurfaceAccess {
  enum class Outside : u8 { Trap, Clamp, Zero };
  ImageOperand image;
  std::vector<Ref> parts;
  u32 part_bytes = 4;
  bool stores = false;
  bool formatted = false;  ///< The first coordinate counts texels and not bytes, and values take the surface's format.
  std::optional<Update> update;
  Outside outside = Outside::Trap;

  u32 bytes() const { return part_bytes * static_cast<u32>(parts.size()); }
};

/// 0 if the access is dropped.
Address surface_address(const Op& op, Context& context, unsigned lane, const Image& image, u32 bytes) {
  const auto& access = op.details<SurfaceAccess>();
  std::array<s64, 3> at{};
  for (std::size_t axis = 0; axis < access.image.coordinates.size(); ++axis) {
    at[axis] = static_cast<s32>(context.row(access.image.coordinates[axis])[lane]);
  }
  if (access.formatted) at[0] *= bytes;
  if (access.image.layer) at[2] = context.row(*access.image.layer)[lane];
  const std::array<s64, 3> last{s64{image.width} * image.texel_bytes() - bytes, s64{image.height} - 1,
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

/// The bytes that a lane stores, or its operand. A formatted store gives the channels that it lacks 0.
std::span<std::byte> surface_data(const SurfaceAccess& access, const Context& context, unsigned lane,
                                  const Image& image, std::array<std::byte, 16>& buffer) {
  for (std::size_t i = 0; access.stores && i < access.parts.size(); ++i) {
    std::memcpy(&buffer[i * access.part_bytes], &context.row(access.parts[i])[lane], access.part_bytes);
  }
  if (!access.formatted || access.update) return {buffer.data(), access.bytes()};
  encode_texel(image, std::bit_cast<Texel>(buffer), buffer.data());
  return {buffer.data(), image.texel_bytes()};
}

void reduce_surface(const Op& op, Context& context, LaneMask lanes) {
  const auto& access = op.details<SurfaceAccess>();
  for (const unsigned lane : EachBit{lanes}) {
    const Image& image = texture_of(op, context, access.image.handle, lane).image;
    const Address address = surface_address(op, context, lane, image, access.bytes());
    if (address == 0) continue;
    const Place place = locate(op, context, lane, address, {Window::Global, Verb::Atomic, access.bytes()});
    report_to_timing(context, place, lane, access.bytes());
    Update update = *access.update;
    if (access.formatted && image.format == Image::Format::Signed)
      update.type = access.bytes() == 8 ? Type::S64 : Type::S32;
    std::array<std::byte, 16> buffer{};
    if (context.direct) place.update(context, lane, update, surface_data(access, context, lane, image, buffer));
  }
  if (!context.direct) context.replay_at_edge(op, lanes);
}

void access_surface(const Op& op, Context& context, LaneMask lanes) {
  const auto& access = op.details<SurfaceAccess>();
  LaneMask waiting = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const Image& image = texture_of(op, context, access.image.handle, lane).image;
    std::array<std::byte, 16> buffer{};
    const std::span data = surface_data(access, context, lane, image, buffer);
    const auto bytes = static_cast<u32>(data.size());
    if (const Address address = surface_address(op, context, lane, image, bytes)) {
      const Place place =
          locate(op, context, lane, address, {Window::Global, access.stores ? Verb::Store : Verb::Load, bytes});
      report_to_timing(context, place, lane, bytes);
      if (access.stores) place.write(context, lane, data);
      if (!access.stores && !place.read(context, lane, data)) waiting |= lane_bit(lane);
    }
    for (std::size_t i = 0; !access.stores && !has_lane(waiting, lane) && i < access.parts.size(); ++i) {
      u32& word = context.row(access.parts[i])[lane] = 0;
      std::memcpy(&word, &data[i * access.part_bytes], access.part_bytes);
    }
  }
  if (waiting != 0) context.replay_at_edge(op, waiting);
}

void decode_surface_access(Decoder& d) {
  const bool formatted = d.take_one({"b", "p"}) == 1;
  take_memory_hints(d);
  d.take_any({"v2", "v4"});
  const bool stores = d.opcode() != Opcode::Suld;
  unsigned bytes = 0;
  const auto update = d.opcode() == Opcode::Sured ? std::optional{take_update(d, bytes)} : std::nullopt;
  const Type type = update ? update->type : d.take_type();
  d.require(!formatted || (stores && (update || type == Type::B32)), "only stores of 32-bit values are formatted");
  d.require(!update || (bytes >= 4 && update->action < Update::Action::Exchange));
  SurfaceAccess access{.image = take_image_operand(d, stores ? 0 : 1),
                       .part_bytes = std::min(bytes_of(type), 4U),
                       .stores = stores,
                       .formatted = formatted,
                       .update = update,
                       .outside = static_cast<SurfaceAccess::Outside>(d.take_one({"trap", "clamp", "zero"}))};
  for (const Ref element : stores ? d.sources(1, shape_of(type)) : d.targets(0, shape_of(type))) {
    for (unsigned row = 0; row < rows_of(shape_of(type)); ++row) access.parts.push_back(next_row(element, row));
  }
  d.require(std::has_single_bit(access.bytes()) && access.bytes() <= 16, "an access takes 1 to 16 bytes");
  d.emit_detailed(update ? reduce_surface : access_surface, std::move(access), Effect::Timed);
}

}  // namespace

void add_surfaces(InstructionSet& set) { set["suld"] = set["sust"] = set["sured"] = decode_surface_access; }

}  // namespace warpsight::exec
