// Whether a kernel has too few warps, and what keeps it from having more.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"

namespace warpsight::log {
namespace {

/// Into how many parts a warp's work could be split: the items that it goes through in a loop over memory. A warp that
/// computes on one item, or follows pointers, would take as long however many others ran.
double items_of_warp(const Workload& work) {
  const double warps = work.cost.spread.blocks * work.cost.spread.block_warps;
  double loads = 0, stores = 0;
  const Demand* slowest = nullptr;
  for (const Demand& demand : work.cost.demands) {
    if (!demand.leaves_sm() || demand.space == Demand::Space::Local || demand.issues < 1.5 * warps) continue;
    (demand.l2_writes > 0 ? stores : loads) += demand.issues;
    if (demand.loads_global() && (slowest == nullptr || demand.time > slowest->time)) slowest = &demand;
  }
  if (slowest != nullptr && follows_pointers(work, *slowest)) return 1;
  return std::max({1.0, stores / warps, loads / 2 / warps});
}

std::string idle_effect(const Workload& work) {
  return fmt::format(", so nothing hides the latency that takes {} of their time.",
                     format_percent(work.time_in({"long_scoreboard", "short_scoreboard", "wait"})));
}

Finding small_grid(const Workload& work) {
  const Hardware& hardware = *work.cost.hardware;
  const Spread& spread = work.cost.spread;
  const double slots = hardware.sms * hardware.warps_per_sm, warps = std::round(spread.launched_warps());
  const double room = spread.block_warps * spread.blocks_per_sm * hardware.sms;
  const double factor = std::floor(std::clamp(room / warps, 1.0, items_of_warp(work)));
  Finding finding = work.finding("low_occupancy", "sm.occupancy", {.kind = Ideal::Kind::MoreWarps, .factor = factor});
  const auto blocks = static_cast<double>(work.kernel().blocks());
  const double own = blocks * spread.block_warps, percent = 100 * own / slots;
  finding.text = fmt::format("{} {}% of the chip's slots, on {:.0f} of {:.0f} SMs{}.",
                             own == 1 ? "Its one warp fills" : fmt::format("Its {} warps fill", format_number(own)),
                             percent < 0.1 ? "under 0.1" : fmt::format("{:.{}f}", percent, percent < 1 ? 1 : 0),
                             std::min(blocks, hardware.sms), hardware.sms,
                             factor == 1 ? ""
                             : own == 1  ? ", and goes through its items one by one"
                                         : ", and each goes through its items one by one");
  finding.advice = factor > 1 ? "Split the work over more threads, or run other kernels beside it in streams."
                              : "Use more and smaller blocks, so that every SM gets some.";
  return finding;
}

/// The timing model stands for larger blocks by holding and starting as many more small ones.
Finding small_blocks(const Workload& work) {
  constexpr double usual_threads = 256;
  const Hardware& hardware = *work.cost.hardware;
  const Spread& spread = work.cost.spread;
  const double factor = usual_threads / spread.block_threads;
  Finding finding = work.finding("low_occupancy", "sm.occupancy", {Ideal::Kind::FullWarps});
  if (spread.block_threads >= 32) finding.cure.ideals.clear();
  finding.cure.settings = {fmt::format("sm.max_blocks={:.0f}", hardware.warps_per_sm),
                           fmt::format("launch.block_interval={:.3g}", hardware.block_interval / factor)};
  finding.cycles = work.cost.saving(with_larger_blocks(work.cost, factor));
  finding.text =
      fmt::format("Its blocks have {}, and the chip can neither hold nor start enough of them.",
                  spread.block_threads == 1 ? "one thread" : fmt::format("{:.0f} threads", spread.block_threads));
  finding.advice = "Use larger blocks.";
  return finding;
}

Finding few_blocks_fit(const Workload& work) {
  const LaunchRecord& kernel = work.kernel();
  Finding finding = work.finding("low_occupancy", "sm.occupancy", {Ideal::Kind::MoreBlocks});
  finding.text = fmt::format("The limit on {} lets {:.0f} of an SM's {} warp slots be used", kernel.occupancy_limit,
                             work.cost.spread.blocks_per_sm * work.cost.spread.block_warps, work.chip().warps_per_sm) +
                 idle_effect(work);
  finding.advice = kernel.occupancy_limit == "registers"
                       ? fmt::format("Use fewer than its {} registers a thread, for example with __launch_bounds__.",
                                     kernel.registers)
                   : kernel.occupancy_limit == "barriers"
                       ? "Number its barriers from 0 with constants, or use larger blocks."
                       : "Use less shared memory in a block, or more threads for the same amount.";
  return finding;
}

}  // namespace

void find_low_occupancy(const Workload& work, std::vector<Finding>& found) {
  constexpr double few_launched = 0.3, few_allowed = 0.5;
  const Hardware& hardware = *work.cost.hardware;
  const Spread& spread = work.cost.spread;
  const double allowed = spread.blocks_per_sm * spread.block_warps / hardware.warps_per_sm;
  const double launched = spread.launched_warps() / (hardware.warps_per_sm * hardware.sms);
  const bool tiny = work.kernel().occupancy_limit == "blocks" && spread.block_warps == 1;
  if (launched <= allowed ? launched > few_launched : allowed > few_allowed && !tiny) return;
  Finding finding = launched <= allowed ? small_grid(work) : tiny ? small_blocks(work) : few_blocks_fit(work);
  finding.standing = Finding::Standing::Occupancy;
  finding.title = "Too few warps" + work.place_of(finding);
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
