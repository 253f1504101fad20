// Rules on how work is launched and spread over the chip.

#include <fmt/core.h>

#include <algorithm>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/stretches.h"
#include "logformat/analysis/text.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

/// From when half of the SMs that ran a launch were done with it; empty if the log cannot tell.
Range tail_of(const Workload& work, std::size_t launch) {
  constexpr std::uint64_t most_blocks_examined = 1 << 18;
  const LaunchRecord& kernel = work.kernel(launch);
  const Range busy = work.busy_range(launch);
  if (work.launches[launch]->cut_short || busy.to != kernel.end.end_cycle || kernel.blocks() > most_blocks_examined ||
      busy.to > work.reader.catalog().blocks_until)
    return {0, 0};
  Counts ends(work.chip().sms);
  for (const BlockRecord& block : work.reader.blocks(busy, most_blocks_examined).blocks) {
    if (block.kernel == kernel.id && block.sm < ends.size()) ends[block.sm] = std::max(ends[block.sm], block.end_cycle);
  }
  std::erase(ends, 0);
  if (ends.size() < 2) return {0, 0};
  std::ranges::sort(ends);
  return {ends[(ends.size() - 1) / 2], ends.back()};
}

}  // namespace

void find_tail(const Workload& work, std::vector<Finding>& found) {
  constexpr double long_share = 0.25;
  constexpr std::uint64_t long_cycles = 2000;  // A few trips to DRAM spread the ends of any kernel's last blocks.
  Finding finding = work.finding("tail", "sm.occupancy", {Ideal::Kind::Balanced});
  for (const std::size_t launch : work.sample()) {
    const Range tail = tail_of(work, launch);
    const double share = static_cast<double>(tail.cycles()) / static_cast<double>(work.busy_range(launch).cycles());
    if (!(share >= long_share) || tail.cycles() < long_cycles) continue;
    finding.standing = Finding::Standing::Imbalance;
    finding.kernel = work.kernel(launch).id;
    finding.range = tail;
    finding.by_unit = true;
    finding.title = "Long tail" + work.place_of(finding);
    finding.text = fmt::format("Half or more of its SMs are idle for the last {} of its work, {} cycles.",
                               format_percent(share), format_number(static_cast<double>(tail.cycles())));
    finding.advice = "Even out the blocks' work, start the longest first, or use more and smaller blocks.";
    return found.push_back(std::move(finding));
  }
}

void find_launch_overhead(const Workload& work, std::vector<Finding>& found) {
  constexpr std::size_t many = 4;  // One short launch is nothing that its author can change.
  // The least, because a launch may also wait for another kernel to leave room.
  std::uint64_t latency = Range{}.to;
  double count = 0, busy = 0;
  Range all{Range{}.to, 0};
  for (std::size_t launch = 0; launch < work.launches.size(); ++launch) {
    const LaunchRecord& kernel = work.kernel(launch);
    busy += static_cast<double>(work.busy_range(launch).cycles());
    if (work.launches[launch]->cut_short || work.launches[launch]->range.from != kernel.start_cycle) continue;
    latency = std::min(latency, kernel.end.first_block_cycle - kernel.start_cycle);
    all = {std::min(all.from, kernel.start_cycle), std::max(all.to, kernel.end.end_cycle)};
    ++count;
  }
  const double waited = static_cast<double>(latency) * count;
  if (count < many || waited < 0.25 * work.cycles) return;
  Finding finding = work.finding("launch_overhead", "sm.occupancy", {Ideal::Kind::Fused});
  // Each launch's end and its cold start go too, but one launch remains.
  const double saved = waited + busy - work.cost.spread.cycles + finding.cycles;
  finding.cycles = std::min(saved, work.cycles) * (count - 1) / count;
  finding.standing = Finding::Standing::Apart;
  finding.range = all;
  finding.title = "Launch overhead" + work.place_of(finding);
  finding.text =
      fmt::format("Each of {} launches waits {} cycles for its first block, {} of their time.", format_number(count),
                  format_number(static_cast<double>(latency)), format_percent(waited / work.cycles));
  finding.advice = "Do more in each launch: fuse kernels, or move the host's loop into one.";
  found.push_back(std::move(finding));
}

ExposedCopies exposed_copies(const Catalog& catalog, Range range) {
  std::vector<Range> launches, both;
  for (const LaunchRecord& launch : catalog.kernels) {
    if (launch.start_cycle < range.to && launch.end.end_cycle > range.from)
      launches.push_back({launch.start_cycle, launch.end.end_cycle});
  }
  const Stretches running{both = launches};
  ExposedCopies exposed;
  if (running.ranges().empty()) return exposed;
  for (const CopyInfo& copy : catalog.copies) {
    if (copy.direction > CopyInfo::Direction::ToHost || copy.start_cycle < running.ranges().front().from ||
        copy.end_cycle > running.ranges().back().to)
      continue;
    exposed.copies.push_back(&copy);
    both.push_back({copy.start_cycle, copy.end_cycle});
  }
  exposed.cycles = static_cast<double>(Stretches{both}.cycles_in() - running.cycles_in());
  return exposed;
}

/// Copies before the first launch and after the last are the price of using a GPU at all.
void find_copies(Reader& reader, Range range, double kernel_cycles, std::vector<Finding>& found) {
  constexpr std::size_t repeated = 4;
  const Catalog& catalog = reader.catalog();
  const ExposedCopies exposed = exposed_copies(catalog, range);
  if (exposed.copies.size() < repeated || exposed.cycles < 0.25 * kernel_cycles) return;
  Finding finding{
      .rule = "copies", .standing = Finding::Standing::Apart, .cycles = exposed.cycles, .metric = "copy.bytes"};
  std::uint64_t bytes = 0;
  for (const CopyInfo* copy : exposed.copies) bytes += copy->bytes;
  for (const LaunchRecord& launch : catalog.kernels) {
    if (launch.start_cycle >= range.to || launch.end.end_cycle <= range.from) continue;
    // The time of an untimed launch is unknown, so nothing can be said of what the copies add to it.
    if (!launch.has_time()) return;
    finding.launches.push_back(launch.id);
  }
  finding.kernel = finding.launches.front();
  finding.share = exposed.cycles / (kernel_cycles + exposed.cycles);
  finding.cure.settings = {"copy.latency=1", "copy.host_gb_per_second=100000"};
  finding.range = {exposed.copies.front()->start_cycle, exposed.copies.back()->end_cycle};
  finding.title = "Copies between launches";
  finding.text = fmt::format(
      "{} copies move {} to and from the host while no kernel runs, for {} cycles. The share is of "
      "kernel time and those cycles together.",
      format_count(exposed.copies.size()), format_size(bytes), format_number(exposed.cycles));
  finding.advice = "Keep the data on the GPU between launches, or copy in another stream while kernels run.";
  if (reader.layout().sum(reader.totals(finding.range).counts, "copy.pageable_bytes") > 0) {
    finding.advice += " Pinned memory, from cudaMallocHost, is copied several times as fast as this pageable memory.";
    finding.cure.settings.insert(
        finding.cure.settings.end(),
        {"copy.pageable_ns=0", "copy.pageable_in_gb_per_second=100000", "copy.pageable_out_gb_per_second=100000",
         "copy.untouched_in_ns=0", "copy.untouched_out_ns=0"});
  }
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
