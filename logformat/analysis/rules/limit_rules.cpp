// Rules that name what limits a kernel, which may well be the symptom of a cause.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"

namespace warpsight::log {
namespace {

std::string busiest_buffer(const Workload& work) {
  const auto bytes = [&](CountsView counts) {
    return work.reader.layout().sum(counts, "dram.read_bytes") + work.reader.layout().sum(counts, "dram.write_bytes");
  };
  for (const BufferRow& row : buffers_of_launch(work.reader, work.kernel())) {
    const double share = quotient(bytes(row.counts), bytes(work.launches[0]->counts));
    if (share > 0.5 && share <= 1)
      return fmt::format(", {} of it for {}", format_percent(share), work.reader.catalog().buffer(row.buffer)->name);
  }
  return {};
}

}  // namespace

void find_hot_partition(const Workload& work, std::vector<Finding>& found) {
  constexpr double loaded = 0.25, worth_naming = 0.25;
  const Workload::HotSpot& spot = work.hot_traffic;
  if (spot.cycles < loaded * work.cost.spread.cycles) return;
  Workload::Lines lines =
      work.lines([](const Demand& demand) { return demand.atomic_cycles > 0 ? 0 : demand.hot_cycles; });
  const double least = lines.empty() ? 0 : worth_naming * lines[0].weight;
  std::erase_if(lines, [&](const Workload::Line& line) { return line.weight < least; });
  Finding finding = work.finding("hot_partition", spot.metric, {Ideal::Kind::NoContention}, lines);
  finding.standing = Finding::Standing::Imbalance;
  finding.by_unit = true;
  finding.title = fmt::format("{} {} is a hot spot{}", spot.domain.name, spot.unit, work.place_of(finding));
  finding.text = fmt::format("It takes {} times the mean traffic, so requests queue there while the others idle.",
                             format_number(spot.times_mean));
  finding.advice = "Spread the accesses over more addresses, or keep the shared data in shared or constant memory.";
  found.push_back(std::move(finding));
}

void find_dram_bound(const Workload& work, std::vector<Finding>& found) {
  constexpr double saturated = 0.7;
  const double share = std::min(work.dram_share(), 1.0);
  if (!(work.dram_share() >= saturated)) return;
  // A bulk copy has no lanes whose types could be narrower.
  const bool in_bulk = work.sum("l1.bulk_load_sectors") > work.sum("l1.load_sectors");
  Finding finding =
      work.finding("dram_bound", "dram.bandwidth", {in_bulk ? Ideal::Kind::L2Hits : Ideal::Kind::HalfBytes});
  finding.standing = Finding::Standing::Limit;
  finding.title = work.kernel().short_name() + " is limited by DRAM bandwidth";
  finding.text =
      fmt::format("It moves {}, {} of the peak{}.", format_value(share * work.chip().dram_peak_bytes_per_second, "B/s"),
                  format_percent(share), busiest_buffer(work));
  finding.advice =
      "Only fewer bytes make it faster: use narrower types, or fuse it with the kernel that makes or uses its data.";
  found.push_back(std::move(finding));
}

void find_latency_bound(const Workload& work, std::vector<Finding>& found) {
  // A warp that makes a few trips to memory cannot help waiting for them.
  constexpr double many_trips = 4, mostly = 0.6;
  const double waiting = work.time_in({"long_scoreboard"});
  const Hardware& hardware = *work.cost.hardware;
  Workload::Lines lines = work.lines([&](const Demand& demand) {
    return demand.loads_global() ? demand.issues + demand.exposed * demand.calm_latency(hardware) : 0;
  });
  if (!(waiting >= mostly) || lines.empty()) return;
  const Demand& slowest = **std::ranges::max_element(lines[0].demands, {}, &Demand::time);
  // A warp waits for only the last of the loads that it starts together, so the whole loop's must be mended.
  std::erase_if(lines, [&](const Workload::Line& line) {
    return std::ranges::none_of(line.demands, [&](const Demand* demand) { return demand->issues >= slowest.issues; });
  });
  double trips = 0;
  for (const Workload::Line& line : lines) trips += line.sum(&Demand::exposed);
  if (trips < many_trips * work.cost.spread.blocks * work.cost.spread.block_warps) return;

  Finding finding = work.finding("latency_bound", "sm.warp_states", {Ideal::Kind::InFlight}, lines);
  const double latency = work.reader.layout().histogram_mean(work.counts, "mem.load_latency");
  finding.standing = Finding::Standing::Limit;
  finding.title = "Waiting for memory" + work.place_of(finding);
  finding.text = fmt::format(
      "Warps wait for loads {} of the time{}, while DRAM runs at {} of its peak.", format_percent(waiting),
      std::isnan(latency) ? "" : fmt::format(", about {} cycles each", format_number(std::round(latency / 10) * 10)),
      format_percent(work.dram_share()));
  finding.advice =
      follows_pointers(work, slowest)
          ? "Each address comes from the load before. Follow several chains at once, or compute the addresses."
          : "Keep more loads in flight: start independent ones before using any, or run more warps.";
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
