#include "engine/exec/memory/tensor_box.h"

#include <algorithm>

namespace warpsight::exec {
namespace {

using Coordinates = std::array<s64, 5>;

constexpr std::array tensor_types{Type::U8,  Type::U16, Type::U32,  Type::S32, Type::U64,  Type::S64, Type::F16,
                                  Type::F32, Type::F64, Type::BF16, Type::F32, Type::TF32, Type::TF32};

/// In an interleaved tensor, the innermost dimension counts groups of channels.
u32 unit_bytes(const TensorMap& map) {
  return map.interleave != 0 ? 8U << map.interleave : bytes_of(element_type(map));
}

u32 step_along(const TensorMap& map, unsigned dimension) {
  return dimension == 0 && map.interleave == 0 ? 1 : std::max<u32>(map.element_strides[dimension], 1);
}

u32 count_along(const TensorMap& map, unsigned dimension) {
  if (map.interleave != 0 && dimension == map.rank - 2U) return 1;  // The card takes one group of channels.
  return ceil_div(map.box[dimension], step_along(map, dimension));
}

u64 box_rows(const TensorMap& map) {
  if (map.pixels != 0) return map.pixels;
  u64 rows = 1;
  for (unsigned dimension = 1; dimension < map.rank; ++dimension) rows *= count_along(map, dimension);
  return rows;
}

/// Moves to the box's next row. A tile starts again at its corner, and an im2col box at the image's.
void advance(const TensorMap& map, std::span<const s32> corner, Coordinates& at) {
  for (unsigned dimension = 1; dimension < map.rank; ++dimension) {
    const u32 step = step_along(map, dimension);
    at[dimension] += step;
    if (dimension + 1 == map.rank) return;
    const s64 end = map.pixels != 0 ? static_cast<s64>(map.sizes[dimension]) + map.upper_corner[dimension - 1]
                                    : corner[dimension] + s64{count_along(map, dimension)} * step;
    if (at[dimension] < end) return;
    at[dimension] = map.pixels != 0 ? map.lower_corner[dimension - 1] : corner[dimension];
  }
}

void add_row(const TensorMap& map, s64 first, BoxRun row, std::vector<BoxRun>& runs) {
  const u32 unit = unit_bytes(map), count = count_along(map, 0), step = step_along(map, 0);
  const u32 together = step == 1 ? count : 1;
  for (u32 index = 0; index < count; index += together, first += step) {
    const s64 begin = std::max<s64>(first, 0), end = std::min(first + together, static_cast<s64>(map.sizes[0]));
    if (begin >= end) continue;
    runs.push_back({row.address + static_cast<u64>(begin) * unit,
                    static_cast<u32>(row.offset + (index + begin - first) * unit),
                    static_cast<u32>(end - begin) * unit});
  }
}

}  // namespace

Type element_type(const TensorMap& map) { return tensor_types[map.data_type]; }

bool is_valid(const TensorMap& map) {
  return map.magic == TensorMap::valid && map.data_type < tensor_types.size() && map.rank >= 1 && map.rank <= 5 &&
         map.swizzle <= 3 && map.interleave <= 2 && (map.rank >= 3 || (map.interleave == 0 && map.pixels == 0)) &&
         std::ranges::max(map.box) <= 256 && std::ranges::max(map.sizes) <= 4_GiB &&
         box_rows(map) * box_row_bytes(map) - 1 < 1_MiB;
}

u32 box_row_bytes(const TensorMap& map) { return count_along(map, 0) * unit_bytes(map); }
u32 box_bytes(const TensorMap& map) { return static_cast<u32>(box_rows(map)) * box_row_bytes(map); }

std::vector<BoxRun> box_runs(const TensorMap& map, std::span<const s32> corner, std::span<const s32> offsets) {
  Coordinates at{};
  std::ranges::copy(corner, at.begin());
  std::vector<BoxRun> runs;
  const u32 row_bytes = box_row_bytes(map), bytes = box_bytes(map);
  for (u32 offset = 0; offset < bytes; offset += row_bytes, advance(map, corner, at)) {
    Address address = map.address;
    bool inside = true;
    for (unsigned dimension = 1; dimension < map.rank; ++dimension) {
      const auto index = static_cast<u64>(at[dimension] + offsets[dimension - 1]);
      inside &= index < map.sizes[dimension];
      address += index * map.strides[dimension - 1];
    }
    if (inside) add_row(map, corner[0], {address, offset}, runs);
  }
  return runs;
}

}  // namespace warpsight::exec
