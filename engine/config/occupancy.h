#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/config/gpu_config.h"

namespace warpsight::config {

/// What a kernel asks for one block.
struct BlockRequest {
  std::uint64_t threads = 0;
  std::uint32_t registers_per_thread = 0;
  Bytes shared_bytes = 0;
  std::optional<unsigned> preferred_carveout_percent;
  std::uint32_t barriers = 0;
};

struct Occupancy {
  unsigned blocks_per_sm = 0;   ///< 0 if the block does not fit.
  std::string_view limited_by;  ///< "threads", "warps", "blocks", "registers", "barriers" or "shared memory".
  unsigned warps_per_block = 0;
  std::uint32_t registers_per_warp = 0;  ///< Rounded as the hardware allocates, like `shared_per_block`.
  Bytes shared_per_block = 0;
  Bytes carveout = 0;  ///< The part of the L1 array that becomes shared memory.
};

Occupancy occupancy(const GpuConfig& config, const BlockRequest& block);

}  // namespace warpsight::config
