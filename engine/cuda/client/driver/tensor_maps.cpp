#include "engine/cuda/client/context.h"
#include "engine/exec/tensor_map.h"

namespace warpsight::cuda::client {
namespace {

/// What tiled and im2col maps have in common.
struct TensorLayout {
  unsigned data_type, rank;
  Address address;
  const std::uint64_t *sizes, *strides;
  const std::uint32_t* element_strides;
  unsigned interleave, swizzle, promotion, fills_with_nan;
};

exec::TensorMap map_of(Context& context, const TensorLayout& layout) {
  constexpr unsigned first_float_type = 6, last_unpacked_type = 12, widest_swizzle = 3;
  if (layout.data_type > last_unpacked_type || layout.swizzle > widest_swizzle)
    context.refuse("a tensor map for a GPU after the H100");
  exec::TensorMap map{.data_type = static_cast<std::uint8_t>(layout.data_type),
                      .rank = static_cast<std::uint8_t>(layout.rank),
                      .swizzle = static_cast<std::uint8_t>(layout.swizzle),
                      .fills_with_nan = layout.fills_with_nan != 0,
                      .address = layout.address,
                      .interleave = static_cast<std::uint8_t>(layout.interleave),
                      .promotion = static_cast<std::uint8_t>(layout.promotion)};
  require(layout.rank >= (layout.interleave != 0 ? 3 : 1) && layout.rank <= map.sizes.size() && layout.interleave <= 2);
  const bool is_float = layout.data_type >= first_float_type;
  const Bytes alignment = layout.interleave == 2 ? 32 : 16;
  require(layout.address % alignment == 0 && layout.promotion <= 3 && layout.fills_with_nan <= unsigned{is_float});
  require(layout.sizes != nullptr && layout.element_strides != nullptr &&
          (layout.rank == 1 || layout.strides != nullptr));
  for (unsigned axis = 0; axis < layout.rank; ++axis) {
    require(layout.sizes[axis] > 0 && layout.sizes[axis] <= 4_GiB);
    require(layout.element_strides[axis] > 0 && layout.element_strides[axis] <= 8 &&
            (axis == 0 || (layout.strides[axis - 1] % alignment == 0 && layout.strides[axis - 1] < Bytes{1} << 40)));
    map.sizes[axis] = layout.sizes[axis];
    map.element_strides[axis] = static_cast<std::uint8_t>(layout.element_strides[axis]);
    if (axis > 0) map.strides[axis - 1] = layout.strides[axis - 1];
  }
  return map;
}

std::uint16_t box_side(std::uint32_t size, std::uint32_t most = 256) {
  require(size > 0 && size <= most);
  return static_cast<std::uint16_t>(size);
}

/// Unless it is interleaved, a box's rows are whole units of 16 bytes that fit in the swizzle's span.
void check_box_row(const exec::TensorMap& map) {
  constexpr std::array<Bytes, 13> element_bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  const Bytes row_bytes = map.box[0] * element_bytes[map.data_type];
  require(map.interleave != 0 || (row_bytes % 16 == 0 && (map.swizzle == 0 || row_bytes <= 16U << map.swizzle)));
}

}  // namespace

CUDA_API Status cuTensorMapEncodeTiled(exec::TensorMap* result, unsigned data_type, unsigned rank, Address address,
                                       const std::uint64_t* sizes, const std::uint64_t* strides,
                                       const std::uint32_t* box, const std::uint32_t* element_strides,
                                       unsigned interleave, unsigned swizzle, unsigned promotion,
                                       unsigned fills_with_nan) {
  return driver([&](Context& context) {
    exec::TensorMap map = map_of(context, {data_type, rank, address, sizes, strides, element_strides, interleave,
                                           swizzle, promotion, fills_with_nan});
    require(box != nullptr);
    for (unsigned axis = 0; axis < rank; ++axis) map.box[axis] = box_side(box[axis]);
    check_box_row(map);
    need(result) = map;
  });
}

CUDA_API Status cuTensorMapEncodeIm2col(exec::TensorMap* result, unsigned data_type, unsigned rank, Address address,
                                        const std::uint64_t* sizes, const std::uint64_t* strides,
                                        const int* lower_corner, const int* upper_corner, std::uint32_t channels,
                                        std::uint32_t pixels, const std::uint32_t* element_strides, unsigned interleave,
                                        unsigned swizzle, unsigned promotion, unsigned fills_with_nan) {
  return driver([&](Context& context) {
    if (interleave != 0) context.refuse("an interleaved im2col tensor map");
    exec::TensorMap map = map_of(context, {data_type, rank, address, sizes, strides, element_strides, interleave,
                                           swizzle, promotion, fills_with_nan});
    require(rank >= 3 && lower_corner != nullptr && upper_corner != nullptr);
    map.box[0] = box_side(channels);
    check_box_row(map);
    map.pixels = box_side(pixels, 1024);
    const int reach = 1 << (16 / (rank - 2) - 1);  // A corner has 16 bits for all its dimensions.
    for (unsigned axis = 0; axis < rank - 2; ++axis) {
      require(std::min(lower_corner[axis], upper_corner[axis]) >= -reach &&
              std::max(lower_corner[axis], upper_corner[axis]) < reach);
      map.lower_corner[axis] = static_cast<std::int16_t>(lower_corner[axis]);
      map.upper_corner[axis] = static_cast<std::int16_t>(upper_corner[axis]);
    }
    need(result) = map;
  });
}

CUDA_API Status cuTensorMapReplaceAddress(exec::TensorMap* map, Address address) {
  return driver([&](Context&) {
    require(need(map).magic == exec::TensorMap::valid && address % 16 == 0);
    map->address = address;
  });
}

}  // namespace warpsight::cuda::client
