#pragma once

#include <span>
#include <vector>

#include "engine/exec/code/types.h"
#include "engine/exec/tensor_map.h"

// Where a tensor copy's box lies in global memory.

namespace warpsight::exec {

/// A run of the box that is inside the tensor. In shared memory the box is dense, innermost dimension first.
struct BoxRun {
  Address address = 0;
  u32 offset = 0;  ///< In the box, before any swizzle.
  u32 bytes = 0;
};

Type element_type(const TensorMap& map);
/// Whether a driver could have made it: it comes from memory that the program may have written.
bool is_valid(const TensorMap& map);
u32 box_row_bytes(const TensorMap& map);
u32 box_bytes(const TensorMap& map);
/// `offsets` move an im2col box's pixels, along dimensions 1 and up.
std::vector<BoxRun> box_runs(const TensorMap& map, std::span<const s32> corner, std::span<const s32> offsets);

}  // namespace warpsight::exec
