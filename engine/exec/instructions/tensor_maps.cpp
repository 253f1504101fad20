// `tensormap`: kernels that write tensor maps of their own.

#include "engine/exec/instructions/families.h"
#include "engine/exec/memory/access.h"
#include "engine/exec/tensor_map.h"

namespace warpsight::exec {
namespace {

struct FieldChange {
  enum class Field : u8 { Address, Rank, Type, Interleave, Swizzle, Fill, Box, Size, Stride, ElementStride };
  Field field = Field::Address;
  Window window = Window::Generic;
  Pointer map;
  unsigned dimension = 0;
  Pointer value;
};

/// A value that its field cannot hold leaves the map invalid.
template <class T>
void set_field(T& field, u64 value) {
  field = static_cast<T>(std::min<u64>(value, std::numeric_limits<T>::max()));
}

void change_field(TensorMap& map, const FieldChange& change, u64 value) {
  using enum FieldChange::Field;
  // PTX numbers f32.ftz, f64 and bf16 as 8, 9 and 10, and the driver as 10, 8 and 9.
  const u64 driver_type = value == 8 ? 10 : value == 9 || value == 10 ? value - 1 : value;
  switch (change.field) {
    case Address: return set_field(map.address, value);
    case Rank: return set_field(map.rank, value + 1);
    case Type: return set_field(map.data_type, driver_type);
    case Interleave: return set_field(map.interleave, value);
    case Swizzle: return set_field(map.swizzle, value);
    case Fill: return set_field(map.fills_with_nan, value);
    case Box: return set_field(map.box[change.dimension], value);
    case Size: return set_field(map.sizes[change.dimension], value);
    case Stride: return set_field(map.strides[change.dimension], value);
    case ElementStride: return set_field(map.element_strides[change.dimension], value);
  }
}

void replace_field(const Op& op, Context& context, LaneMask lanes) {
  const auto& change = op.details<FieldChange>();
  for (const unsigned lane : EachBit{lanes}) {
    TensorMap map;
    const std::span bytes = std::as_writable_bytes(std::span{&map, 1});
    const Place place = locate(op, context, lane, address_in(context, change.map, lane),
                               {change.window, Verb::Store, sizeof map, alignof(TensorMap)});
    if (!place.read(context, lane, bytes)) return context.replay_at_edge(op, lanes);
    map.magic = TensorMap::valid;  // A kernel may start from zeros.
    change_field(map, change, address_in(context, change.value, lane));
    place.write(context, lane, bytes);
  }
}

void publish_map(const Op& op, Context& context, LaneMask lanes) {
  const auto& ends = op.details<std::array<Pointer, 2>>();
  const unsigned lane = first_lane(lanes);
  std::array<std::byte, TensorMap::opaque_bytes> bytes;
  const auto place = [&](const Pointer& pointer, Window window, Verb verb) {
    return locate(op, context, lane, address_in(context, pointer, lane), {window, verb, TensorMap::opaque_bytes, 64});
  };
  if (!place(ends[1], Window::Shared, Verb::Load).read(context, lane, bytes)) {
    return context.replay_at_edge(op, lanes);
  }
  place(ends[0], Window::Global, Verb::Store).write(context, lane, bytes);
}

void decode_tensor_map(Decoder& d) {
  using Field = FieldChange::Field;
  if (d.take("cp_fenceproxy")) {
    take_memory_hints(d);
    d.ignore({"global", "shared::cta", "tensormap::generic", "sync", "aligned"});
    d.emit_detailed(publish_map, std::array{d.pointer(0), d.pointer(1)}, Effect::Timed);
    return;
  }
  d.require(d.take("replace") && d.take("tile") && d.take("b1024"));
  FieldChange change{
      static_cast<Field>(d.take_one({"global_address", "rank", "elemtype", "interleave_layout", "swizzle_mode",
                                     "fill_mode", "box_dim", "global_dim", "global_stride", "element_stride"})),
      take_window(d), d.pointer(0)};
  const bool has_dimension = change.field >= Field::Box, wide = d.take_one({"b32", "b64"}) == 1;
  if (has_dimension) {
    d.require(d.immediate(1) < (change.field == Field::Stride ? 4U : 5U), "there is no such dimension");
    change.dimension = static_cast<unsigned>(d.immediate(1));
  }
  const Ref value = d.source(has_dimension ? 2 : 1, wide ? Shape::Pair : Shape::Word);
  change.value = {value, wide ? next_row(value) : d.literal(0)};
  d.emit_detailed(replace_field, change, Effect::Timed);
}

}  // namespace

void add_tensor_maps(InstructionSet& set) { set["tensormap"] = decode_tensor_map; }

}  // namespace warpsight::exec
