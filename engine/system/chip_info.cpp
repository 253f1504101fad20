#include "engine/system/chip_info.h"

#include <algorithm>
#include <cmath>

#include "engine/config/gpcs.h"
#include "engine/config/units.h"

namespace warpsight::sys {
namespace {

/// The execution unit that runs `opcode`; null if the chip has none.
const config::UnitConfig* unit_for(const config::SmConfig& sm, std::string_view opcode) {
  const std::optional<unsigned> index = config::unit_of(sm.units, opcode);
  return index ? &sm.units[*index] : nullptr;
}

/// Warp instructions that the whole chip can start in a cycle, of those with this opcode.
double chip_rate(const config::SmConfig& sm, std::string_view opcode) {
  const config::UnitConfig* unit = unit_for(sm, opcode);
  return unit != nullptr ? static_cast<double>(sm.count) * sm.schedulers / unit->interval : 0;
}

/// Flops in a cycle, if single warps multiply dense FP16 matrices, 16 x 8 x 16 at a time.
double warp_product_peak(const config::SmConfig& sm) { return 2 * 16 * 8 * 16 * chip_rate(sm, "HMMA"); }

/// The same, or a warpgroup's rate if that is higher. Each of its warps takes its unit's interval for 16 x 8 x 16.
double fp16_tensor_peak(const config::GpuConfig& config) {
  const bool has_wgmma = config.device.architecture / 10 == 9;
  return std::max(warp_product_peak(config.sm), has_wgmma ? 2 * 16 * 8 * 16 * chip_rate(config.sm, "HGMMA") : 0);
}

std::vector<log::FlopUnit> flop_units(const config::SmConfig& sm) {
  std::vector<log::FlopUnit> units;
  for (const auto& [opcode, flops] : {std::pair{"FFMA", 2U}, {"DFMA", 2U}, {"HFMA2", 4U}}) {
    const config::UnitConfig* unit = unit_for(sm, opcode);
    if (unit != nullptr && std::ranges::count(units, unit->name, &log::FlopUnit::name) == 0)
      units.push_back({unit->name, flops * warp_size, static_cast<std::uint32_t>(unit->interval)});
  }
  return units;
}

}  // namespace

log::ChipInfo chip_info(const config::GpuConfig& config) {
  return {.name = config.name,
          .core_hz = config.core_hz(),
          .sms = config.sm.count,
          .clusters = config.sm.clusters,
          .sm_cluster = config::gpc_of_each_sm(config.sm),
          .schedulers_per_sm = config.sm.schedulers,
          .warps_per_sm = config.sm.max_warps,
          .l2_slices = config.l2_slices(),
          .l2_partitions = config.l2.partitions,
          .l2_bytes = config.l2.size,
          .dram_channels = config.dram.channels,
          .dram_peak_bytes_per_second = config.dram_peak_bytes_per_second(),
          .peak_flops_per_cycle = 2 * warp_size * chip_rate(config.sm, "FFMA"),
          .peak_tensor_flops_per_cycle = fp16_tensor_peak(config),
          .flop_units = flop_units(config.sm)};
}

double tensor_peak(const config::GpuConfig& config, const isa::Program& program) {
  double peak = 0;
  for (const isa::Instruction& instruction : program.instructions) {
    const std::string_view opcode = instruction.opcode;
    if (instruction.flops == 0 || opcode.find("MMA") >= opcode.find('.')) continue;
    const double rate = static_cast<double>(instruction.flops) * warp_size * chip_rate(config.sm, opcode);
    // Single warps do not reach the peak of a chip that has warpgroups' products.
    peak = std::max(peak, instruction.kind == isa::Kind::AsyncMath
                              ? rate / std::max<unsigned>(instruction.count, 1)
                              : rate * std::fmax(fp16_tensor_peak(config) / warp_product_peak(config.sm), 1));
  }
  return peak;
}

}  // namespace warpsight::sys
