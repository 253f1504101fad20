// Rules on how work is launched and spread over the chip.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"

namespace warpsight::log {
namespace {

/// Rules that read a launch's own records look at this many of a program's longest launches.
constexpr std::size_t launches_examined = 8;
constexpr std::uint64_t most_blocks_examined = 1 << 18;

/// How one launch's traffic is spread over slices or channels.
struct Spread {
  std::size_t hottest = 0;
  double most = 0;
  double mean = 0;
};

Spread spread_of(const Workload& work, std::size_t launch, std::initializer_list<std::string_view> metrics) {
  Counts units;
  double own = 0;
  for (const std::string_view name : metrics) {
    const std::uint32_t metric = work.reader.layout().find_metric(name);
    if (metric == none) continue;
    const Counts counts = work.reader.totals_by_unit({metric}, work.launches[launch]->range);
    if (units.empty()) units.resize(counts.size());
    if (units.size() == counts.size()) add_counts(units, counts);
    own += work.sum(work.launches[launch]->counts, name);
  }
  const auto all = static_cast<double>(std::accumulate(units.begin(), units.end(), std::uint64_t{0}));
  // Units are not counted by kernel, so one that shares the chip cannot be blamed.
  if (all == 0 || own < 0.8 * all) return {};
  const auto hottest = std::max_element(units.begin(), units.end());
  return {static_cast<std::size_t>(hottest - units.begin()), static_cast<double>(*hottest),
          all / static_cast<double>(units.size())};
}

struct Partitioned {
  Domain domain;
  const char* metric;  ///< The one to show.
  double per_cycle;    ///< What one unit can serve.
};

void find_hot_unit(const Workload& work, const Partitioned& kind, std::initializer_list<std::string_view> metrics,
                   std::vector<Finding>& found) {
  constexpr double uneven = 3;
  constexpr double loaded = 0.25;
  Finding finding = work.finding("hot_partition", kind.metric, 0);
  for (std::size_t launch = 0; launch < std::min(work.launches.size(), launches_examined); ++launch) {
    const Spread spread = spread_of(work, launch, metrics);
    const auto busy = static_cast<double>(work.busy_range(launch).cycles());
    if (spread.most == 0 || spread.most < uneven * spread.mean ||
        !(quotient(spread.most, kind.per_cycle) >= loaded * busy))
      continue;
    finding.cycles += std::min(spread.most / kind.per_cycle, busy) * (1 - spread.mean / spread.most);
    if (!finding.title.empty()) continue;
    finding.kernel = work.kernel(launch).id;
    finding.range = work.busy_range(launch);
    finding.title = fmt::format("{} {} is a hot spot{}", kind.domain.name, spread.hottest, work.place_of(finding));
    finding.text = fmt::format("It takes {} times the mean traffic, so requests queue there while the others idle.",
                               format_number(spread.most / spread.mean));
    for (const std::string_view metric : metrics) {
      if (work.sum(metric) > work.sum(finding.metric)) finding.metric = metric;
    }
  }
  finding.by_unit = true;
  finding.advice =
      finding.metric == "l2.atomic_sectors"
          ? "Combine values in each warp or block before the atomic, or keep several copies of its target."
          : "Spread the accesses over more addresses, or keep the shared data in shared or constant memory.";
  found.push_back(std::move(finding));
}

}  // namespace

void find_hot_partition(const Workload& work, std::vector<Finding>& found) {
  const ChipInfo& chip = work.chip();
  find_hot_unit(work, {domains::l2_slice, "l2.read_sectors", 1},
                {"l2.read_sectors", "l2.write_sectors", "l2.atomic_sectors"}, found);
  find_hot_unit(work,
                {domains::dram_channel, "dram.read_bytes",
                 quotient(chip.dram_peak_bytes_per_second, chip.core_hz * chip.dram_channels)},
                {"dram.read_bytes", "dram.write_bytes"}, found);
}

void find_low_occupancy(const Workload& work, std::vector<Finding>& found) {
  constexpr double enough = 0.5;
  constexpr double too_little = 0.3;
  const LaunchRecord& kernel = work.kernel();
  const ChipInfo& chip = work.chip();
  const std::uint64_t warps = (kernel.block_threads() + 31) / 32;
  const double allowed = quotient(static_cast<double>(kernel.blocks_per_sm * warps), chip.warps_per_sm);
  const double launched = quotient(static_cast<double>(kernel.blocks() * warps), chip.warps_per_sm * chip.sms);
  const double occupancy = std::min(allowed, launched);
  const double waiting = work.time_in({"long_scoreboard", "short_scoreboard", "wait"});
  const double tensor = std::fmax(work.launches[0]->tensor_share * work.cycles / work.busy_cycles, 0);
  // Few warps do no harm to a kernel that keeps some resource busy with them.
  const double used = std::max({work.issue_share(), work.dram_share(), tensor});
  if (!(occupancy > 0 && occupancy <= too_little && waiting >= 0.5 && used < 0.4)) return;

  Finding finding = work.finding("low_occupancy", "sm.occupancy",
                                 work.busy_cycles * waiting * (1 - used) * (1 - occupancy / enough) / 2);
  finding.title = "Too few warps" + work.place_of(finding);
  const std::string effect =
      fmt::format(", so nothing hides the latency that takes {} of their time.", format_percent(waiting));
  if (launched <= allowed) {
    finding.text = fmt::format("Its {} warps fill {}% of the chip's slots",
                               format_number(static_cast<double>(kernel.blocks() * warps)),
                               format_number(launched < 0.01 ? 100 * launched : std::round(100 * launched))) +
                   effect;
    finding.advice = "Split the work over more threads, or run other kernels beside it in streams.";
  } else {
    finding.text = fmt::format("The limit on {} lets {} of an SM's {} warp slots be used", kernel.occupancy_limit,
                               kernel.blocks_per_sm * warps, chip.warps_per_sm) +
                   effect;
    finding.advice = kernel.occupancy_limit == "registers"
                         ? fmt::format("Use fewer than its {} registers a thread, for example with __launch_bounds__.",
                                       kernel.registers)
                     : kernel.occupancy_limit == "shared memory"
                         ? "Use less shared memory in a block, or more threads for the same amount."
                     : kernel.occupancy_limit == "barriers"
                         ? "Number its barriers from 0 with constants, or use larger blocks."
                         : "Use larger blocks.";
  }
  found.push_back(std::move(finding));
}

void find_tail(const Workload& work, std::vector<Finding>& found) {
  constexpr double long_share = 0.25;
  constexpr std::uint64_t long_cycles = 2000;  // A few trips to DRAM spread the ends of any kernel's last blocks.
  Finding finding = work.finding("tail", "sm.occupancy", 0);
  for (std::size_t launch = 0; launch < std::min(work.launches.size(), launches_examined); ++launch) {
    const LaunchRecord& kernel = work.kernel(launch);
    const Range busy = work.busy_range(launch);
    if (work.launches[launch]->cut_short || busy.to != kernel.end.end_cycle || kernel.blocks() > most_blocks_examined)
      continue;
    if (busy.to > work.reader.catalog().blocks_until) continue;
    Counts ends(work.chip().sms);
    for (const BlockRecord& block : work.reader.blocks(busy, most_blocks_examined).blocks) {
      if (block.kernel == kernel.id && block.sm < ends.size())
        ends[block.sm] = std::max(ends[block.sm], block.end_cycle);
    }
    std::erase(ends, 0);
    if (ends.size() < 2) continue;
    std::sort(ends.begin(), ends.end());
    const Range tail{ends[(ends.size() - 1) / 2], ends.back()};
    const double share = static_cast<double>(tail.cycles()) / static_cast<double>(busy.cycles());
    if (share < long_share || tail.cycles() < long_cycles) continue;
    for (const std::uint64_t end : ends)
      finding.cycles += static_cast<double>(tail.to - end) / static_cast<double>(ends.size());
    if (!finding.text.empty()) continue;
    finding.kernel = kernel.id;
    finding.range = tail;
    finding.text = fmt::format("Half or more of its SMs are idle for the last {} of its work, {} cycles.",
                               format_percent(share), format_number(static_cast<double>(tail.cycles())));
  }
  finding.by_unit = true;
  finding.title = "Long tail" + work.place_of(finding);
  finding.advice = "Even out the blocks' work, start the longest first, or use more and smaller blocks.";
  found.push_back(std::move(finding));
}

void find_launch_overhead(const Workload& work, std::vector<Finding>& found) {
  constexpr std::size_t many = 4;  // One short launch is nothing that its author can change.
  // The least, because a launch may also wait for another kernel to leave room.
  std::uint64_t latency = Range{}.to;
  std::size_t count = 0;
  Range all{Range{}.to, 0};
  for (std::size_t launch = 0; launch < work.launches.size(); ++launch) {
    const LaunchRecord& kernel = work.kernel(launch);
    if (work.launches[launch]->cut_short || work.launches[launch]->range.from != kernel.start_cycle) continue;
    latency = std::min(latency, kernel.end.first_block_cycle - kernel.start_cycle);
    all = {std::min(all.from, kernel.start_cycle), std::max(all.to, kernel.end.end_cycle)};
    ++count;
  }
  const double cost = static_cast<double>(latency) * static_cast<double>(count);
  if (count < many || cost < 0.25 * work.cycles) return;
  Finding finding = work.finding("launch_overhead", "sm.occupancy", std::min(cost, work.cycles));
  finding.range = all;
  finding.title = "Launch overhead" + work.place_of(finding);
  finding.text = fmt::format("Each of {} launches waits {} cycles for its first block, {} of their time.", count,
                             format_number(static_cast<double>(latency)), format_percent(finding.cycles / work.cycles));
  finding.advice = "Do more in each launch: fuse kernels, or move the host's loop into one.";
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
