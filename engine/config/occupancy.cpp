#include "engine/config/occupancy.h"

#include <algorithm>

namespace warpsight::config {
namespace {

Bytes smallest_carveout(const SharedConfig& shared, Bytes needed) {
  const auto fitting = std::ranges::lower_bound(shared.carveouts, needed);
  return fitting == shared.carveouts.end() ? shared.max_per_sm() : *fitting;
}

/// The driver leaves room for twice the blocks that fit, but a block's warps and that number together may not pass an
/// SM's most blocks. Only that last limit holds if a block has no shared memory of its own. A block that fills the SM
/// gets no more room. No manual says so: these rules give every row of tests/validation/hardware/h200-carveouts.csv.
Bytes roomy_bytes(const GpuConfig& config, const Occupancy& fit, bool has_own_shared) {
  if (fit.blocks_per_sm <= 1) return 0;
  const unsigned most = config.sm.max_blocks - std::min(config.sm.max_blocks, fit.warps_per_block);
  const unsigned blocks = has_own_shared ? std::min(2 * fit.blocks_per_sm, most) : most;
  return std::min(blocks * fit.shared_per_block, config.l1.roomy_carveout);
}

/// A preference counts the program's own bytes, so the driver adds what the system reserves for as many blocks.
Bytes preferred_bytes(const GpuConfig& config, const Occupancy& fit, Bytes preferred) {
  const Bytes own = fit.shared_per_block - std::min(fit.shared_per_block, config.shared.reserved_per_block);
  if (own == 0) return std::max(preferred, roomy_bytes(config, fit, false));
  return std::max(preferred, preferred / own * fit.shared_per_block);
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

  // The blocks that fit are those that CUDA's occupancy calls count, even where the driver then takes a larger size.
  const Occupancy unlimited = result;
  const auto limit_to = [&](Bytes room) {
    if (result.shared_per_block > 0) limit(room / result.shared_per_block, "shared memory");
  };
  if (!config.l1.adaptive_carveout) {
    result.carveout = config.l1.carveout;
    limit_to(result.carveout);
  } else if (block.preferred_carveout_percent) {
    const Bytes preferred = shared.max_per_sm() * *block.preferred_carveout_percent / 100;
    limit_to(smallest_carveout(shared, std::max(preferred, result.shared_per_block)));
    result.carveout =
        smallest_carveout(shared, std::max(preferred_bytes(config, unlimited, preferred), result.shared_per_block));
  } else {
    limit_to(shared.max_per_sm());
    const Bytes needed = result.shared_per_block * std::max(result.blocks_per_sm, 1U);
    result.carveout =
        smallest_carveout(shared, std::max(needed, roomy_bytes(config, unlimited, block.shared_bytes > 0)));
  }
  return result;
}

}  // namespace warpsight::config
