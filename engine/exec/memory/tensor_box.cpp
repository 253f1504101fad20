#include "engine/exec/memory/tensor_box.h"

#include <algorithm>

namespace warpsight::exec {
namespace {

constexpr std::array tensor_types{Type::U8,  Type::U16, Type::U32,  Type::S32, Type::U64, Type::S64, Type::F16,
                                  Type::F32, Type::F64, Type::BF16, Type::F32, Type::F32, Type::F32};

/// The innermost dimension has no stride between elements.
u32 step_along(const TensorMap& map, unsigned dimension) {
  return dimension == 0 ? 1 : std::max<u32>(map.element_strides[dimension], 1);
}

u32 count_along(const TensorMap& map, unsigned dimension) {
  return ceil_div(map.box[dimension], step_along(map, dimension));
}

u64 box_elements(const TensorMap& map) {
  u64 elements = 1;
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) elements *= count_along(map, dimension);
  return elements;
}

}  // namespace

Type element_type(const TensorMap& map) { return tensor_types[map.data_type]; }

bool is_valid(const TensorMap& map) {
  return map.magic == TensorMap::valid && map.data_type < tensor_types.size() && map.rank >= 1 && map.rank <= 5 &&
         map.swizzle <= 3 && std::ranges::max(map.box) <= 256 && box_elements(map) - 1 < 256_KiB;
}

u32 box_bytes(const TensorMap& map) { return static_cast<u32>(box_elements(map)) * bytes_of(element_type(map)); }

std::vector<BoxRun> box_runs(const TensorMap& map, std::span<const s32> corner) {
  const u32 size = bytes_of(element_type(map)), row_bytes = map.box[0] * size;
  const s64 begin = std::max(corner[0], 0), end = std::min(s64{corner[0]} + map.box[0], static_cast<s64>(map.sizes[0]));
  std::vector<BoxRun> runs;
  for (u32 row = 0; begin < end && row < box_bytes(map) / row_bytes; ++row) {
    Address address = map.address + static_cast<u64>(begin) * size;
    bool inside = true;
    for (u32 dimension = 1, rest = row; dimension < map.rank; rest /= count_along(map, dimension++)) {
      const auto at =
          static_cast<u64>(s64{corner[dimension]} + rest % count_along(map, dimension) * step_along(map, dimension));
      inside &= at < map.sizes[dimension];
      address += at * map.strides[dimension - 1];
    }
    const auto offset = static_cast<u32>(row * row_bytes + (begin - corner[0]) * size);
    if (inside) runs.push_back({address, offset, static_cast<u32>(end - begin) * size});
  }
  return runs;
}

}  // namespace warpsight::exec
