// Rules that blame the way in which a line accesses memory.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/wasteful.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

using Space = Demand::Space;

double passes_of(const Workload::Line& line) { return 1 + line.sum(&Demand::conflicts) / line.sum(&Demand::requests); }
double waste_of(const Workload::Line& line) { return line.sum(&Demand::sectors) / line.sum(&Demand::ideal_sectors); }

/// Lines that are wasteful to the same degree most likely share a layout, and so a cure. Mending one alone may gain
/// nothing, as when each reads one field of a record.
std::vector<Workload::Lines> by_pattern(const Workload::Lines& lines, double (*degree)(const Workload::Line&)) {
  constexpr std::size_t most_patterns = 8;
  constexpr double alike = 0.05;
  std::vector<Workload::Lines> groups;
  for (const Workload::Line& line : lines) {
    const auto same = std::ranges::find_if(
        groups, [&](const auto& group) { return std::abs(degree(group[0]) / degree(line) - 1) <= alike; });
    if (same != groups.end()) {
      same->push_back(line);
    } else if (groups.size() < most_patterns) {
      groups.push_back({line});
    }
  }
  return groups;
}

double conflicts_if_wasteful(const Demand& demand) {
  return demand.requests > 0 && 1 + demand.conflicts / demand.requests >= wasteful_passes ? demand.conflicts : 0;
}

/// The share of the kernel's time for which something of each SM is busy for so many `cycles` in all.
std::string share_of_sms(const Workload& work, double cycles) {
  return format_percent(std::min(cycles / work.cost.spread.sms / work.cost.spread.cycles, 1.0));
}

}  // namespace

void find_uncoalesced(const Workload& work, std::vector<Finding>& found) {
  const auto excess = [](const Demand& demand) {
    if (!demand.leaves_sm() || demand.space == Space::Local || demand.is_atomic()) return 0.0;
    // Lanes that take a byte or a half of neighbouring words cost no more than if they took the words.
    const double words = demand.requests * std::min(4.0, demand.lanes / 2);
    if (demand.sectors < wasteful_sectors * demand.ideal_sectors || demand.sectors <= words) return 0.0;
    // A sector that hits takes its turn in L1, but no trip to L2.
    return (1 - demand.ideal_sectors / demand.sectors) * (demand.sectors / 4 + demand.l2_reads + demand.l2_writes);
  };
  for (const Workload::Lines& lines : by_pattern(work.lines(excess), waste_of)) {
    const Workload::Line& line = lines[0];
    const bool loads = line.sum(&Demand::l2_writes) <= line.sum(&Demand::l2_reads) &&
                       std::ranges::any_of(line.demands, [](auto* demand) { return !demand->is("ST"); });
    Finding finding =
        work.finding("uncoalesced", loads ? "l1.load_sectors" : "l1.store_sectors", {Ideal::Kind::Coalesced}, lines);
    const double requests = line.sum(&Demand::requests), sectors = line.sum(&Demand::sectors);
    finding.title = (loads ? "Scattered loads" : "Scattered stores") + work.place_of(finding);
    finding.text = fmt::format(
        "{:.1f} sectors per request, where {:.1f} would do. They are {} of the traffic of {}, whose "
        "warps wait for memory {} of the time.",
        sectors / requests, line.sum(&Demand::ideal_sectors) / requests,
        format_percent(sectors / (work.sum("l1.load_sectors") + work.sum("l1.store_sectors"))),
        work.kernel().short_name(), format_percent(work.time_in({"long_scoreboard", "lg_throttle", "drain"})));
    finding.advice =
        "Let neighbouring threads touch neighbouring addresses: change the layout, or reorder the data "
        "through shared memory.";
    found.push_back(std::move(finding));
  }
}

void find_bank_conflicts(const Workload& work, std::vector<Finding>& found) {
  const auto conflicts = [](const Demand& demand) {
    return demand.space == Space::Shared && !demand.is_atomic() ? conflicts_if_wasteful(demand) : 0;
  };
  for (const Workload::Lines& lines : by_pattern(work.lines(conflicts), passes_of)) {
    Finding finding = work.finding("bank_conflicts", "shared.bank_conflicts", {Ideal::Kind::NoConflicts}, lines);
    finding.title = "Bank conflicts" + work.place_of(finding);
    finding.text =
        fmt::format("Each access takes {:.1f} extra passes, which hold shared memory for {} of the time of {}.",
                    passes_of(lines[0]) - 1, share_of_sms(work, lines[0].weight), work.kernel().short_name());
    finding.advice =
        "Pad each row of the array by one element, or swizzle the index, so that lanes fall in different banks.";
    found.push_back(std::move(finding));
  }
}

void find_constant_conflicts(const Workload& work, std::vector<Finding>& found) {
  const Workload::Lines lines = work.lines(
      [](const Demand& demand) { return demand.space == Space::Constant ? conflicts_if_wasteful(demand) : 0; });
  if (lines.empty()) return;
  Finding finding = work.finding("constant_conflicts", "const.accesses", {Ideal::Kind::NoConflicts}, lines);
  finding.title = "Lanes read different constants" + work.place_of(finding);
  finding.text = fmt::format("Each load names {:.1f} addresses, and the constant cache serves them one after another.",
                             passes_of(lines[0]));
  finding.advice = "Keep a table that lanes index differently in shared or global memory.";
  found.push_back(std::move(finding));
}

void find_atomic_contention(const Workload& work, std::vector<Finding>& found) {
  constexpr double uneven = 2;
  // Atomics that are spread over all slices can still wait for other lanes on their own word.
  const auto queued = [&](const Demand& demand) {
    const bool collides = work.hot_atomics.times_mean >= uneven || demand.atomic_cycles >= 3 * demand.l2_writes;
    return collides && demand.atomic_cycles > 0 ? demand.hot_cycles : 0;
  };
  if (const Workload::Lines lines = work.lines(queued); !lines.empty()) {
    Finding finding = work.finding("atomic_contention", "l2.atomic_cycles", {Ideal::Kind::NoContention}, lines);
    finding.by_unit = true;
    finding.title = "Atomics wait for each other" + work.place_of(finding);
    finding.text =
        fmt::format("Updates of the same words take turns, and keep L2 slice {} busy for {} of the time of {}.",
                    work.hot_atomics.unit, format_percent(work.hot_atomics.cycles / work.cost.spread.cycles),
                    work.kernel().short_name());
    finding.advice = "Combine values in each warp or block before the atomic, or keep several copies of its target.";
    found.push_back(std::move(finding));
  }

  const Workload::Lines lines = work.lines([](const Demand& demand) {
    return demand.space == Space::Shared && demand.is_atomic() ? conflicts_if_wasteful(demand) : 0;
  });
  if (lines.empty()) return;
  Finding finding = work.finding("atomic_contention", "shared.bank_conflicts", {Ideal::Kind::NoContention}, lines);
  finding.title = "Shared atomics wait for each other" + work.place_of(finding);
  finding.text = fmt::format("Each takes {:.1f} passes, which hold shared memory for {} of the time of {}.",
                             passes_of(lines[0]), share_of_sms(work, lines[0].weight), work.kernel().short_name());
  finding.advice = "Combine a warp's values with shuffles first, or give its lanes different copies of the target.";
  found.push_back(std::move(finding));
}

void find_local_memory(const Workload& work, std::vector<Finding>& found) {
  const Workload::Lines lines = work.lines(
      [](const Demand& demand) { return demand.space == Space::Local ? demand.lookups + demand.sectors : 0; });
  if (lines.empty()) return;
  Finding finding = work.finding("local_memory", "l1.local_load_sectors", {Ideal::Kind::Registers}, lines);
  const double local = work.sum("l1.local_load_sectors") + work.sum("l1.local_store_sectors");
  finding.title = "Local memory" + work.place_of(finding);
  finding.text =
      fmt::format("Each thread keeps {} bytes in memory and not in registers, which makes {} of L1's traffic.",
                  format_number(work.kernel().local_bytes),
                  format_percent(local / (local + work.sum("l1.load_sectors") + work.sum("l1.store_sectors"))));
  finding.advice =
      "Index a thread's arrays only with constants, by unrolling their loops, or move them to shared memory. If "
      "registers spill, allow the kernel more.";
  found.push_back(std::move(finding));
}

void find_page_faults(const Workload& work, std::vector<Finding>& found) {
  const Workload::Lines lines = work.lines([](const Demand& demand) { return demand.page_faults; });
  if (lines.empty()) return;
  Finding finding = work.finding("page_faults", "memory.page_faults", {Ideal::Kind::Resident}, lines);
  // The kernel could hide as much of the driver's time as its own work takes.
  const double serving = work.sum("memory.fault_cycles"), evictions = work.sum("memory.evictions");
  finding.cycles = std::min(serving, work.cost.spread.cycles - work.cost.bounds().together());
  finding.title = "Page faults" + work.place_of(finding);
  finding.text =
      fmt::format("Warps wait for managed memory: {} pages fault, and the driver serves them for {} of the time.",
                  format_number(work.sum("memory.page_faults")), format_percent(serving / work.cycles));
  finding.advice = "Move the data before the launch, with cudaMemPrefetchAsync or a copy.";
  if (work.sum("memory.evicted_returns") > 0) {
    finding.text += fmt::format(" It does not all fit: {} blocks are evicted, and {} come back.",
                                format_number(evictions), format_number(work.sum("memory.evicted_returns")));
    finding.advice =
        "Work on one part that fits at a time, or leave what is read once on the host with "
        "cudaMemAdviseSetAccessedBy.";
  }
  found.push_back(std::move(finding));
}

void find_host_memory(const Workload& work, std::vector<Finding>& found) {
  const Workload::Lines lines = work.lines([](const Demand& demand) { return demand.host_bytes; });
  if (lines.empty()) return;
  Finding finding = work.finding("host_memory", "link.bandwidth", {Ideal::Kind::Resident}, lines);
  // No bound knows the link, so it is blamed for all the time that these accesses, or the kernel's end, wait beyond
  // them.
  double waited = 0;
  for (const Workload::Line& line : lines) {
    for (const Demand* demand : line.demands)
      waited += demand->weight * std::max(demand->time - demand->calm_time(*work.cost.hardware), 0.0);
  }
  const double written = work.sum("link.write_bytes"), bytes = work.sum("link.read_bytes") + written;
  const auto& links = work.reader.catalog().schema.memory_links;
  const auto link = std::ranges::find(links, "link.write_bytes", &MemoryLink::bytes);
  const double writing = link == links.end() ? 0 : written / link->peak_bytes_per_cycle;
  finding.cycles = std::min(std::max(waited / work.cost.spread.warps, writing),
                            work.cycles - work.sum("memory.fault_cycles") - work.cost.bounds().together());
  finding.title = "Host memory" + work.place_of(finding);
  finding.text = fmt::format("It reads and writes {} where that lies, across the host's link.",
                             format_size(static_cast<std::uint64_t>(bytes)));
  finding.advice = "Keep data that are used more than once on the GPU, and copy them there while other kernels run.";
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
