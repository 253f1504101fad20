#pragma once

#include <vector>

#include "logformat/analysis/cost/demand.h"
#include "logformat/schema/ideal.h"

namespace warpsight::log {

/// The cycles that a kernel's launches would take if only one thing limited them.
struct Bounds {
  double latency = 0;  ///< Of its warps' chains of instructions, with as many warps at once as it had.
  double start = 0;    ///< The part of that in which the first warps wait for code and data, and so keep nothing busy.
  double issue = 0;
  double pipe = 0;  ///< The busiest.
  const Hardware::Unit* busiest_unit = nullptr;
  double memory_queue = 0, constants = 0, sm_links = 0;
  double l2 = 0, dram = 0, hot_spot = 0;
  double dispatch = 0;

  /// A little more than the largest, and the more so the nearer the others come to it.
  double together() const;
};

/// A kernel as the estimates see it. A cure changes a copy.
struct KernelCost {
  const Hardware* hardware = nullptr;
  Spread spread;
  std::vector<Demand> demands;
  double least_latency = 0;  ///< Of a thread's own chain of instructions, which no number of warps shortens.
  double far_share = 0;      ///< Of Demand::far_sectors, those that crossed between L2's partitions.

  Bounds bounds() const;
  /// The cycles by which `cured` would be shorter.
  double saving(const KernelCost& cured) const;
};

/// Does to the demands what the timing model would do to the kernel. `program` is the one that they are of.
KernelCost with_ideal(KernelCost kernel, const Ideal& ideal, const ProgramInfo& program);
/// As if so many blocks were one, with their threads packed into full warps.
KernelCost with_larger_blocks(KernelCost kernel, double factor);

}  // namespace warpsight::log
