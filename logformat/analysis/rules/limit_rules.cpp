// Rules that name what limits a kernel when no fault explains it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"

namespace warpsight::log {
namespace {

double explained_cycles(const std::vector<Finding>& found) {
  double cycles = 0;
  for (const Finding& finding : found) cycles += finding.rule == "launch_overhead" ? 0 : finding.cycles;
  return cycles;
}

std::string busiest_buffer(const Workload& work) {
  const auto bytes = [&](CountsView counts) {
    return work.sum(counts, "dram.read_bytes") + work.sum(counts, "dram.write_bytes");
  };
  for (const BufferRow& row : buffers_of_launch(work.reader, work.kernel())) {
    const double share = quotient(bytes(row.counts), bytes(work.launches[0]->counts));
    if (share > 0.5 && share <= 1)
      return fmt::format(", {} of it for {}", format_percent(share), work.reader.catalog().buffer(row.buffer)->name);
  }
  return {};
}

}  // namespace

void find_dram_bound(const Workload& work, std::vector<Finding>& found) {
  constexpr double saturated = 0.7;
  const double share = work.dram_share();
  if (!(share >= saturated)) return;
  Finding finding =
      work.finding("dram_bound", "dram.bandwidth", work.busy_cycles * std::min(share, 1.0) - explained_cycles(found));
  finding.title = work.kernel().short_name() + " is limited by DRAM bandwidth";
  finding.text =
      fmt::format("It moves {}, {} of the peak{}.", format_value(share * work.chip().dram_peak_bytes_per_second, "B/s"),
                  format_percent(share), busiest_buffer(work));
  finding.advice =
      "Only fewer bytes make it faster: use narrower types, or fuse it with the kernel that makes or uses its data.";
  found.push_back(std::move(finding));
}

void find_latency_bound(const Workload& work, std::vector<Finding>& found) {
  // A launch of a few round trips to memory cannot help waiting for them.
  constexpr double long_enough = 10'000;
  const double waiting = work.time_in({"long_scoreboard"});
  const double used = std::max(work.issue_share(), work.dram_share());
  if (!(waiting >= 0.7 && used < 0.25) || static_cast<double>(work.busy_range().cycles()) < long_enough) return;
  const auto has_other_cause = [](const Finding& finding) {
    return finding.rule == "uncoalesced" || finding.rule == "hot_partition";
  };
  if (std::any_of(found.begin(), found.end(), has_other_cause)) return;

  const auto caused = [&](CountsView counts) { return work.sum(counts, "sm.stalls_caused"); };
  const std::vector<Workload::Line> lines = work.lines([&](CountsView counts) { return caused(counts) > 0; });
  const auto worst = std::max_element(
      lines.begin(), lines.end(), [&](const auto& a, const auto& b) { return caused(a.counts) < caused(b.counts); });
  Finding finding =
      work.finding("latency_bound", "sm.warp_states", work.busy_cycles * waiting * (1 - used) - explained_cycles(found),
                   lines.empty() ? nullptr : &*worst);
  const double latency = work.reader.layout().histogram_mean(work.counts, "mem.load_latency");
  finding.title = "Waiting for memory" + work.place_of(finding);
  finding.text = fmt::format(
      "Warps wait for loads {} of the time{}, while DRAM runs at {} of its peak.", format_percent(waiting),
      std::isnan(latency) ? "" : fmt::format(", about {} cycles each", format_number(std::round(latency / 10) * 10)),
      format_percent(work.dram_share()));
  finding.advice = "Keep more loads in flight: start independent ones before using any, or run more warps.";
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
