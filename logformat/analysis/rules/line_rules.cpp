// Rules that blame a source line.

#include <fmt/core.h>

#include <algorithm>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/wasteful.h"

namespace warpsight::log {
namespace {

double global_sectors(const Workload& work, CountsView counts) {
  return work.sum(counts, "l1.load_sectors") + work.sum(counts, "l1.store_sectors");
}

double global_requests(const Workload& work, CountsView counts) {
  return work.sum(counts, "l1.load_requests") + work.sum(counts, "l1.store_requests");
}

/// A sector that hits takes its turn in L1, but no trip to L2.
double burden(const Workload& work, CountsView counts) {
  return global_sectors(work, counts) - 0.75 * work.sum(counts, "l1.load_hits");
}

}  // namespace

void find_uncoalesced(const Workload& work, std::vector<Finding>& found) {
  const auto scattered = [&](CountsView counts) {
    const double sectors = global_sectors(work, counts);
    // Lanes that take a byte or a half of neighbouring words cost no more than if they took the words.
    const double words = std::min(4 * global_requests(work, counts), work.sum(counts, "sm.thread_instructions") / 2);
    return quotient(sectors, work.sum(counts, "l1.ideal_sectors")) >= wasteful_sectors && sectors > words;
  };
  const double memory_time = work.time_in({"long_scoreboard", "lg_throttle", "drain"});
  for (const Workload::Line& line : work.lines(scattered)) {
    const double sectors = global_sectors(work, line.counts);
    const double ideal = work.sum(line.counts, "l1.ideal_sectors");
    const double requests = global_requests(work, line.counts);
    const double traffic = sectors / global_sectors(work, work.counts);
    const double awaited = quotient(work.sum(line.counts, "sm.stalls_caused"), work.sum("sm.warp_states"));
    // No warp waits for a store, but its sectors delay everything behind them.
    const double time = std::max(awaited, memory_time * burden(work, line.counts) / burden(work, work.counts));
    const bool loads = work.sum(line.counts, "l1.load_sectors") >= sectors / 2;

    Finding finding = work.finding("uncoalesced", loads ? "l1.load_sectors" : "l1.store_sectors",
                                   work.busy_cycles * time * (1 - ideal / sectors), &line);
    finding.title = (loads ? "Scattered loads" : "Scattered stores") + work.place_of(finding);
    finding.text = fmt::format(
        "{:.1f} sectors per request, where {:.1f} would do. They are {} of the traffic of {}, whose "
        "warps wait for memory {} of the time.",
        quotient(sectors, requests), quotient(ideal, requests), format_percent(traffic), work.kernel().short_name(),
        format_percent(memory_time));
    finding.advice =
        "Let neighbouring threads touch neighbouring addresses: change the layout, or reorder the data "
        "through shared memory.";
    found.push_back(std::move(finding));
  }
}

void find_bank_conflicts(const Workload& work, std::vector<Finding>& found) {
  const auto passes = [&](CountsView counts) {
    return 1 + quotient(work.sum(counts, "shared.bank_conflicts"), work.sum(counts, "shared.accesses"));
  };
  const double sms =
      static_cast<double>(std::clamp<std::uint64_t>(work.kernel().blocks(), 1, std::max(work.chip().sms, 1U)));
  for (const Workload::Line& line : work.lines([&](CountsView counts) { return passes(counts) >= wasteful_passes; })) {
    // Each extra pass holds an SM's shared memory for a cycle, which costs time as far as warps queue behind it.
    const double held = work.sum(line.counts, "shared.bank_conflicts") / sms;
    const double queued =
        work.busy_cycles * work.time_in({"short_scoreboard", "mio_throttle", "lg_throttle", "barrier"});
    Finding finding = work.finding("bank_conflicts", "shared.bank_conflicts", std::min(queued, held), &line);
    finding.title = "Bank conflicts" + work.place_of(finding);
    finding.text = fmt::format(
        "Each access takes {:.1f} extra passes, which hold shared memory for {} of the time of {}.",
        passes(line.counts) - 1, format_percent(std::min(held / work.cycles, 1.0)), work.kernel().short_name());
    finding.advice =
        "Pad each row of the array by one element, or swizzle the index, so that lanes fall in different banks.";
    found.push_back(std::move(finding));
  }
}

void find_divergence(const Workload& work, std::vector<Finding>& found) {
  const std::uint64_t threads = std::max<std::uint64_t>(work.kernel().block_threads(), 1);
  const std::uint64_t warps = (threads + 31) / 32;
  const double full = static_cast<double>(threads) / static_cast<double>(warps);
  const auto lanes = [&](CountsView counts) {
    return quotient(work.sum(counts, "sm.thread_instructions"), work.sum(counts, "sm.warp_instructions"));
  };
  if (!(lanes(work.counts) < wasteful_lane_share * full)) return;

  const std::vector<Workload::Line> lines =
      work.lines([&](CountsView counts) { return lanes(counts) < wasteful_lane_share * full; });
  const Workload::Line* worst = nullptr;
  double worst_loss = 0;
  double loss = 0;
  for (const Workload::Line& line : lines) {
    // Fuller warps would issue less often, but each would wait longer for its wider loads.
    const double time = work.time_in(line.counts, {"selected", "not_selected", "wait", "math_pipe_throttle",
                                                   "branch_resolving", "short_scoreboard"}) +
                        work.time_in(line.counts, {"long_scoreboard"}) / 2;
    const double own = time * (1 - lanes(line.counts) / full);
    loss += own;
    if (own > worst_loss) {
      worst_loss = own;
      worst = &line;
    }
  }
  if (worst == nullptr) return;
  Finding finding = work.finding("divergence", "sm.active_lanes", work.busy_cycles * loss, worst);
  finding.title = "Divergent warps" + work.place_of(finding);
  finding.text = fmt::format("{:.1f} of {:.0f} lanes are active on this line, and {:.1f} in all of {}.",
                             lanes(worst->counts), full, lanes(work.counts), work.kernel().short_name());
  finding.advice =
      "Give the threads of a warp the same path and trip count: sort or compact the work, or let a whole "
      "warp share each item.";
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
