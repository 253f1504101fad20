#include "engine/config/occupancy.h"

#include <algorithm>

namespace warpsight::config {
namespace {

Bytes smallest_carveout(const SharedConfig& shared, Bytes needed) {
  const auto fitting = std::ranges::lower_bound(shared.carveouts, needed);
  return fitting == shared.carveouts.end() ? shared.max_per_sm() : *fitting;
}

}  // namespace

Occupancy occupancy(const GpuConfig& config, const BlockRequest& block) {
  const SmConfig& sm = config.sm;
  const SharedConfig& shared = config.shared;
  if (block.threads == 0 || block.threads > sm.max_threads_per_block) return {.limited_by = "threads"};

  Occupancy result{
      .blocks_per_sm = sm.max_blocks,
      .limited_by = "blocks",
      .warps_per_block = static_cast<unsigned>(ceil_div(block.threads, warp_size)),
      .registers_per_warp = round_up(std::max(block.registers_per_thread, 1U) * warp_size, sm.register_granule),
      .shared_per_block = round_up(block.shared_bytes + shared.reserved_per_block, shared.granule)};
  const auto limit = [&](std::uint64_t blocks, std::string_view cause) {
    if (blocks >= result.blocks_per_sm) return;
    result.blocks_per_sm = static_cast<unsigned>(blocks);
    result.limited_by = cause;
  };
  limit(sm.max_warps / result.warps_per_block, "warps");
  // Each scheduler has a register file of its own, and a warp cannot span two.
  const unsigned warps_by_registers = sm.registers / sm.schedulers / result.registers_per_warp * sm.schedulers;
  limit(warps_by_registers / result.warps_per_block, "registers");
  // From compute capability 9.0 on, an SM's blocks share its barriers: two for each block, or one from 12.0 on.
  if (const unsigned architecture = config.device.architecture; architecture >= 90 && block.barriers != 0)
    limit(sm.max_blocks * (architecture >= 120 ? 1 : 2) / block.barriers, "barriers");

  if (!config.l1.adaptive_carveout) {
    result.carveout = config.l1.carveout;
  } else if (block.preferred_carveout_percent) {
    const Bytes preferred = shared.max_per_sm() * *block.preferred_carveout_percent / 100;
    result.carveout = smallest_carveout(shared, std::max(preferred, result.shared_per_block));
  } else {
    result.carveout = smallest_carveout(shared, result.shared_per_block * result.blocks_per_sm);
  }
  if (result.shared_per_block > 0) limit(result.carveout / result.shared_per_block, "shared memory");
  return result;
}

}  // namespace warpsight::config
