#include "engine/launch/tensor_maps.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace warpsight::launch {
namespace {

constexpr Bytes map_alignment = 16;

/// As the driver numbers them. It has no signed types below 32 bits, which a copy need not tell from unsigned ones.
std::uint8_t driver_type_of(Element element) {
  using enum Element::Kind;
  if (element.kind == BrainFloat) return 9;
  if (element.kind == Float) return element.bytes == 2 ? 6 : element.bytes == 4 ? 7 : 8;
  if (element.bytes <= 2) return element.bytes == 1 ? 0 : 1;
  return static_cast<std::uint8_t>((element.bytes == 4 ? 2 : 4) + (element.kind == Signed));
}

/// In elements. They are floats so that no product can overflow; any that fits in a buffer is exact.
std::vector<double> strides_of(const TensorMapEntry& entry, const std::vector<std::uint64_t>& shape) {
  if (!entry.strides.empty()) return {entry.strides.begin(), entry.strides.end()};
  std::vector<double> strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * static_cast<double>(shape[axis]);
  return strides;
}

}  // namespace

exec::TensorMap encode_tensor_map(const TensorMapEntry& entry, const ArrayType& type, Address address) {
  const auto require = [&](bool holds, const std::string& cause) {
    if (!holds) throw InputError(entry.where, fmt::format("tensor map \"{}\": {}", entry.name, cause));
  };
  const Element element = entry.element.value_or(type.element);
  const std::vector<std::uint64_t>& shape = entry.shape.empty() ? type.shape : entry.shape;
  const std::size_t rank = shape.size();
  exec::TensorMap map{
      .data_type = driver_type_of(element),
      .rank = static_cast<std::uint8_t>(rank),
      .swizzle = static_cast<std::uint8_t>(entry.swizzle == 0 ? 0 : std::countr_zero(entry.swizzle / 16)),
      .fills_with_nan = entry.pads_with_nan,
      .address = address + entry.offset * element.bytes};

  require(rank >= 1 && rank <= map.sizes.size(), fmt::format("it may have 1 to 5 dimensions, not {}", rank));
  require(!entry.shape.empty() || element.bytes == type.element.bytes,
          "its `type` has another size than its buffer's, so it needs a `shape`");
  const auto require_rank = [&](const std::vector<std::uint64_t>& list, std::string_view key) {
    require(list.empty() || list.size() == rank, fmt::format("`{}` has {} dimensions, but {} has {}", key, list.size(),
                                                             entry.shape.empty() ? "its buffer" : "`shape`", rank));
  };
  require_rank(entry.box, "box");
  require_rank(entry.strides, "strides");
  require_rank(entry.steps, "steps");
  require(!entry.pads_with_nan || !element.is_integer(), "only a tensor of floats can be padded with NaN");

  const std::vector<double> strides = strides_of(entry, shape);
  require(strides.back() == 1, "the last of `strides` must be 1: dimensions are listed outermost first");
  auto reach = static_cast<double>(entry.offset) + 1;
  for (std::size_t axis = 0; axis < rank; ++axis) reach += static_cast<double>(shape[axis] - 1) * strides[axis];
  require(reach * element.bytes <= static_cast<double>(type.bytes()),
          fmt::format("it spans {:.0f} bytes, but buffer \"{}\" has {}", reach * element.bytes, entry.buffer,
                      type.bytes()));
  require(map.address % map_alignment == 0, "`offset` must be a multiple of 16 bytes");

  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::size_t inner_first = rank - 1 - axis;
    require(shape[axis] <= 4_GiB, "a dimension may have at most 2^32 elements");
    map.sizes[inner_first] = shape[axis];
    map.box[inner_first] = static_cast<std::uint16_t>(entry.box[axis]);
    map.element_strides[inner_first] = static_cast<std::uint8_t>(entry.steps.empty() ? 1 : entry.steps[axis]);
    if (inner_first == 0) continue;
    const Bytes stride = static_cast<Bytes>(strides[axis]) * element.bytes;
    require(stride % map_alignment == 0 && stride < Bytes{1} << 40,
            fmt::format("its rows are {} bytes apart, which must be a multiple of 16, and below 2^40", stride));
    map.strides[inner_first - 1] = stride;
  }
  const Bytes row_bytes = entry.box.back() * element.bytes;
  require(row_bytes % map_alignment == 0,
          fmt::format("the last size of `box` makes rows of {} bytes, which is no multiple of 16", row_bytes));
  require(entry.swizzle == 0 || row_bytes <= entry.swizzle,
          fmt::format("the last size of `box` makes rows of {} bytes, more than the `swizzle` of {}", row_bytes,
                      entry.swizzle));
  return map;
}

}  // namespace warpsight::launch
