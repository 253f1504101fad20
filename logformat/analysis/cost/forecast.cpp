#include "logformat/analysis/cost/forecast.h"

#include <algorithm>
#include <cmath>

namespace warpsight::log {
namespace {

void bound_by_sms(const KernelCost& kernel, Bounds& bounds) {
  const Hardware& hardware = *kernel.hardware;
  const double sms = kernel.spread.sms;
  const double schedulers = sms * std::clamp(kernel.spread.room(hardware) / sms, 1.0, hardware.schedulers);
  std::vector<double> pipes(hardware.units.size());
  for (const Demand& demand : kernel.demands) {
    bounds.issue += demand.issues * demand.unit->issue_cycles / schedulers;
    if (demand.space == Demand::Space::Constant) {
      bounds.constants += (demand.passes + demand.conflicts) * demand.unit->interval / hardware.schedulers / sms;
    } else if (demand.passes > 0) {
      bounds.memory_queue += std::max(demand.passes + demand.conflicts, demand.lookups / hardware.lookups) / sms;
    } else {
      pipes[demand.unit->pipe] += demand.pipe_cycles / schedulers;
    }
  }
  const auto busiest = std::ranges::max_element(pipes);
  bounds.pipe = *busiest;
  bounds.busiest_unit = &hardware.units[static_cast<std::size_t>(busiest - pipes.begin())];
}

void bound_by_memory(const KernelCost& kernel, Bounds& bounds) {
  constexpr double dram_efficiency = 0.9;
  const Hardware& hardware = *kernel.hardware;
  double reads = 0, writes = 0, read_requests = 0, write_requests = 0, far = 0, atomics = 0;
  for (const Demand& demand : kernel.demands) {
    if (demand.sectors <= 0) continue;
    const double lines = demand.lookups / demand.sectors;
    reads += demand.l2_reads;
    read_requests += demand.l2_reads * lines;
    // A write of less than a line also says which bytes it changes, which takes as long as a sector.
    const double masks = demand.l2_writes * lines * (lines > 0.3 ? 1 : 0);
    writes += demand.l2_writes + masks;
    write_requests += demand.l2_writes * lines;
    far += (demand.far_sectors + masks) * kernel.far_share;
    atomics += demand.atomic_cycles;
    bounds.dram += demand.dram_bytes / (dram_efficiency * hardware.dram_bytes);
    bounds.hot_spot += demand.hot_cycles;
  }
  bounds.sm_links = std::max(reads / hardware.sm_read_sectors, read_requests + writes / hardware.sm_write_sectors) /
                    kernel.spread.sms;
  bounds.l2 =
      std::max({(read_requests + write_requests + atomics) / hardware.l2_requests, reads / hardware.l2_read_sectors,
                writes / hardware.l2_write_sectors, far / hardware.far_sectors});
}

}  // namespace

double Bounds::together() const {
  constexpr double sharpness = 3;
  double sum = 0;
  for (const double bound : {latency - start, std::max(issue, pipe), memory_queue, constants,
                             std::max({sm_links, l2, dram}), hot_spot, dispatch})
    sum += std::pow(bound, sharpness);
  return start + std::pow(sum, 1 / sharpness);
}

Bounds KernelCost::bounds() const {
  Bounds bounds;
  for (const Demand& demand : demands) bounds.latency += demand.weight * demand.calm_time(*hardware) / spread.warps;
  bounds.latency = std::max(bounds.latency, least_latency);
  bounds.start = std::min(spread.launches * (hardware->parameter_latency + 3 * hardware->l2_latency), bounds.latency);
  bound_by_sms(*this, bounds);
  bound_by_memory(*this, bounds);
  bounds.dispatch = spread.blocks * hardware->block_interval;
  return bounds;
}

/// The bounds do not add up to exactly the cycles that were simulated. What they miss is taken to shrink along with
/// them: it all stays after a small cure, and hardly any after a large one.
double KernelCost::saving(const KernelCost& cured) const {
  const double before = bounds().together(), after = cured.bounds().together();
  if (!(after < before)) return 0;
  return std::max(spread.cycles - after * std::pow(spread.cycles / before, after / before), 0.0);
}

}  // namespace warpsight::log
