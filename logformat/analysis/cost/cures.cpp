// What each Ideal does to a kernel's demands.

#include <algorithm>
#include <cmath>

#include "logformat/analysis/cost/forecast.h"
#include "logformat/analysis/wasteful.h"

namespace warpsight::log {
namespace {

/// It runs that share as often, and so touches that share of the data.
void thin_traffic(Demand& demand, double share) {
  for (double* part : {&demand.sectors, &demand.ideal_sectors, &demand.l2_reads, &demand.l2_writes, &demand.far_sectors,
                       &demand.dram_bytes, &demand.atomic_cycles, &demand.hot_cycles})
    *part *= share;
}

/// It runs that share as often, but on the same data.
void thin_issues(Demand& demand, double share) {
  for (double* part : {&demand.issues, &demand.pipe_cycles, &demand.steady_time, &demand.exposed, &demand.requests,
                       &demand.passes, &demand.conflicts})
    *part *= share;
  if (!demand.leaves_sm()) return;
  // Lanes that took turns at one sector now share it.
  if (demand.lanes <= 2) demand.sectors = std::max({demand.sectors * share * 4, demand.l2_reads, demand.l2_writes});
  demand.lookups = std::max(demand.lookups * share, demand.sectors / 4);
}

void remove_demand(Demand& demand) {
  thin_traffic(demand, 0);
  thin_issues(demand, 0);
}

void coalesce(Demand& demand) {
  const double before = demand.l2_reads + demand.l2_writes;
  demand.sectors = demand.ideal_sectors;
  demand.lookups = demand.passes;
  demand.conflicts = 0;
  demand.l2_reads = std::min(demand.l2_reads, demand.sectors);
  demand.l2_writes = std::min(demand.l2_writes, demand.sectors);
  const double after = demand.l2_reads + demand.l2_writes;
  demand.far_sectors = std::min(demand.far_sectors, after);
  demand.dram_bytes = std::min(demand.dram_bytes, 32 * after);
  if (before > 0) demand.hot_cycles *= after / before;
}

void idealize_access(Demand& demand, Ideal::Kind kind) {
  using Kind = Ideal::Kind;
  const bool global = demand.space == Demand::Space::Global || demand.space == Demand::Space::Copy;
  if (kind == Kind::Coalesced && global) coalesce(demand);
  if (kind == Kind::NoConflicts && !demand.leaves_sm()) demand.conflicts = 0;
  if (kind == Kind::NoContention && demand.is_atomic()) {
    coalesce(demand);
    demand.atomic_cycles = demand.far_sectors = 0;
  }
  if (kind == Kind::NoContention) demand.hot_cycles = 0;
  if (kind == Kind::L2Hits) demand.dram_bytes = demand.far_sectors = 0;
  if (kind == Kind::HalfBytes && global) thin_traffic(demand, 0.5);
  if (kind == Kind::InFlight && demand.loads_global()) demand.exposed /= Ideal::loads_in_flight;
  if (kind == Kind::Registers && demand.space == Demand::Space::Local) remove_demand(demand);
}

void idealize_demand(Demand& demand, Ideal::Kind kind, const KernelCost& kernel) {
  using Kind = Ideal::Kind;
  constexpr double most_helpers = 64;
  const Hardware& hardware = *kernel.hardware;
  if (demand.space != Demand::Space::None) idealize_access(demand, kind);
  if (kind == Kind::FullWarps) thin_issues(demand, demand.lanes / 32);
  if (kind == Kind::Parallel && demand.is_serial) {
    const double warps = std::min(demand.weight, kernel.spread.block_warps);
    const double share = std::max(demand.lanes / 32 / warps, 1 / most_helpers);
    thin_issues(demand, std::max(demand.lanes / 32, share));
    demand.weight *= share / std::max(demand.lanes / 32, share);
  }
  if (kind == Kind::FastMath && demand.space == Demand::Space::None)
    thin_issues(demand, demand.unit == &hardware.unit_of("BRA") ? 0 : 1 / Ideal::fast_math_gain);
  if (kind == Kind::SinglePrecision && demand.converts_double()) remove_demand(demand);
  if (kind == Kind::SinglePrecision && demand.is_double())
    thin_issues(demand, std::min(hardware.unit_of("FFMA").interval / demand.unit->interval, 1.0));
  if (kind == Kind::Prefetched) demand.copy_wait = 0;
  if (kind == Kind::Fused) {
    demand.startup_time = 0;
    const Spread& spread = kernel.spread;
    if (demand.loads_global() && demand.issues <= spread.blocks * spread.block_warps &&
        spread.room(hardware) == spread.launched_warps())
      remove_demand(demand);
  }
}

/// Once lanes are regrouped, a warp no longer goes down every path, but some warp still goes down the longest. Only
/// what a lane does nearly alone is shared with the others.
double longest_path(const KernelCost& kernel) {
  double common = 0, longest = 0, path = 0;
  for (const Demand& demand : kernel.demands) {
    const double shared = demand.lanes <= 2 ? demand.lanes / 32 : 1;
    (demand.lanes >= wasteful_lane_share * 32 ? common : path) += shared * demand.calm_time(*kernel.hardware);
    longest = std::max(longest, path);
    if (demand.is("BRA") || demand.is("BSYNC")) path = 0;
  }
  return (common + longest) / kernel.spread.launched_warps();
}

void spread_out(KernelCost& kernel, const Ideal& ideal) {
  using Kind = Ideal::Kind;
  const Hardware& hardware = *kernel.hardware;
  Spread& spread = kernel.spread;
  const double room = spread.room(hardware);
  if (ideal.kind == Kind::MoreBlocks) {
    spread.blocks_per_sm = std::min(hardware.blocks_per_sm, std::floor(hardware.warps_per_sm / spread.block_warps));
    spread.warps *= spread.room(hardware) / room;
  } else if (ideal.kind == Kind::MoreWarps) {
    spread.block_warps *= ideal.factor;
    spread.warps *= ideal.factor;
    spread.sms = std::max(spread.sms, std::min(hardware.sms, spread.launched_warps()));
    for (Demand& demand : kernel.demands) demand.startup_time *= ideal.factor;
  } else if (ideal.kind == Kind::Balanced) {
    spread.warps = std::max(spread.warps, room);
    spread.sms = std::min(hardware.sms, spread.blocks / spread.launches);
  }
}

}  // namespace

KernelCost with_ideal(KernelCost kernel, const Ideal& ideal, const ProgramInfo& program) {
  if (ideal.kind == Ideal::Kind::FullWarps) kernel.least_latency = longest_path(kernel);
  for (Demand& demand : kernel.demands) {
    if (ideal.is_for(program, *demand.info)) idealize_demand(demand, ideal.kind, kernel);
  }
  spread_out(kernel, ideal);
  return kernel;
}

KernelCost with_larger_blocks(KernelCost kernel, double factor) {
  const Hardware& hardware = *kernel.hardware;
  Spread& spread = kernel.spread;
  const double fill = spread.block_threads / (32 * spread.block_warps);
  for (Demand& demand : kernel.demands) thin_issues(demand, fill);
  spread.blocks /= factor;
  spread.block_warps *= factor * fill;
  spread.blocks_per_sm = hardware.warps_per_sm / spread.block_warps;
  // A place lies empty between two blocks, while the news goes to the block scheduler and back.
  double calm = 0;
  for (const Demand& demand : kernel.demands) calm += demand.calm_time(hardware);
  const double stay = calm / (spread.blocks * spread.block_warps);
  spread.warps = spread.room(hardware) * stay / (stay + 2 * hardware.dispatch_latency);
  spread.sms = std::min(hardware.sms, std::max(spread.sms, spread.blocks / spread.launches));
  return kernel;
}

}  // namespace warpsight::log
