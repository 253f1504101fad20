#pragma once

#include <cstdint>

namespace warpsight {

/// What a named range stands for. The values are stored in logs.
enum class RangeKind : std::uint8_t {
  Marked,    ///< What the program or its framework marked out, such as an NVTX range or a backward pass.
  Layer,     ///< A module of a model.
  Operator,  ///< A framework's operator, or a kernel that Python launched itself.
};

/// Ranges that are nested deeper are not recorded.
inline constexpr std::uint32_t max_range_depth = 64;

}  // namespace warpsight
