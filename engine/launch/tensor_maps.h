#pragma once

#include "engine/exec/tensor_map.h"
#include "engine/launch/launch_file.h"

namespace warpsight::launch {

/// What cuTensorMapEncodeTiled would make for a buffer of `type` at `address`. Throws InputError for what the driver
/// would refuse, and for a tensor that reaches beyond its buffer.
exec::TensorMap encode_tensor_map(const TensorMapEntry& entry, const ArrayType& type, Address address);

}  // namespace warpsight::launch
