#include "engine/timing/dram/rules.h"

#include <algorithm>
#include <cmath>

namespace warpsight::timing {

DramRules::DramRules(const config::GpuConfig& config, double share) {
  const config::DramConfig& dram = config.dram;
  const double core_mhz = config.clock.core_mhz * share;
  const auto nanoseconds = [&](double count) { return ticks_of(std::max(count, 0.0) * core_mhz / 1e3); };
  const double bytes_per_clock = static_cast<double>(dram.bytes_per_clock) / BankLayout{dram}.pseudo_channels.value();
  burst = std::max<Ticks>(ticks_of(core_mhz / config.clock.dram_mhz * config::sector_bytes / bytes_per_clock), 1);
  stride = burst * static_cast<Ticks>(std::ceil(dram.groups_to_fill_bus));
  read_data = nanoseconds(dram.read_data_ns);
  write_data = nanoseconds(dram.write_data_ns);
  read_to_write = burst + nanoseconds(dram.read_data_ns + dram.turnaround_ns - dram.write_data_ns);
  write_to_read =
      burst + nanoseconds(dram.write_data_ns + std::max(dram.write_to_read_ns, dram.turnaround_ns - dram.read_data_ns));
  activate_interval = nanoseconds(dram.activate_interval_ns);
  write_interval = nanoseconds(dram.write_interval_ns);
  write_wait = nanoseconds(dram.write_wait_ns);
  refresh_step = std::max<Ticks>(nanoseconds(dram.refresh_interval_ns) / ceil_div(dram.banks, dram.refresh_banks), 1);
  latency = static_cast<Cycles>(std::lround(dram.latency * share));
  banks = {
      .activate = nanoseconds(dram.activate_ns),
      .precharge = nanoseconds(dram.precharge_ns),
      .row_active = nanoseconds(dram.row_active_ns != 0 ? dram.row_active_ns : dram.row_cycle_ns - dram.precharge_ns),
      .row_cycle = nanoseconds(dram.row_cycle_ns),
      .group_activate = nanoseconds(dram.group_activate_interval_ns),
      .four_activates = nanoseconds(dram.four_activates_ns),
      .group_column = static_cast<Ticks>(static_cast<double>(burst) * dram.groups_to_fill_bus),
      .read_to_precharge = nanoseconds(dram.read_to_precharge_ns),
      .write_to_precharge = write_data + burst + nanoseconds(dram.write_recovery_ns),
      .row_idle = nanoseconds(dram.row_idle_ns),
      .refresh = nanoseconds(dram.refresh_ns)};
}

}  // namespace warpsight::timing
