#pragma once

#include <optional>
#include <string_view>

// PyTorch reports each operator, each step of the backward pass and each `record_function` as an NVTX range, with a
// label such as "aten::mm, seq = 7, op_id = 21, sizes = [[8, 4], [4, 2]], input_op_ids = [(19,0), (20,0)]".

namespace warpsight::cuda::client {

/// Returns the depth of the push, or nothing if the label is not PyTorch's.
std::optional<int> push_torch_label(std::string_view label);

}  // namespace warpsight::cuda::client
