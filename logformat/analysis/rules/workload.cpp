#include "logformat/analysis/rules/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpsight::log {
namespace {

Spread spread_of(const Workload& work, const Hardware& hardware) {
  const LaunchRecord& longest = work.kernel();
  Spread spread{.launches = static_cast<double>(work.launches.size()),
                .block_warps = std::max(std::ceil(static_cast<double>(longest.block_threads()) / 32), 1.0),
                .block_threads = std::max(static_cast<double>(longest.block_threads()), 1.0),
                .blocks_per_sm = static_cast<double>(std::max(longest.blocks_per_sm, 1U))};
  double most_sms = 1;
  for (std::size_t launch = 0; launch < work.launches.size(); ++launch) {
    const LaunchRecord& kernel = work.kernel(launch);
    const auto busy = static_cast<double>(work.busy_range(launch).cycles());
    const auto blocks = static_cast<double>(kernel.blocks());
    const bool holds_end = work.launches[launch]->range.to == kernel.end.end_cycle && !work.launches[launch]->cut_short;
    const double ending = holds_end ? hardware.end_latency + hardware.dispatch_latency : 0;
    spread.cycles += std::clamp(static_cast<double>(kernel.end.active_cycles), std::max(busy - ending, 0.0), busy);
    // A launch that is still running has no such figure yet.
    spread.active_cycles += kernel.ended ? std::min(static_cast<double>(kernel.end.active_cycles), busy) : busy;
    spread.blocks += blocks;
    most_sms = std::max(most_sms, std::min(blocks, hardware.sms));
  }
  spread.cycles = std::max(spread.cycles, 1.0);
  spread.active_cycles = std::max(spread.active_cycles, 1.0);
  // An SM's active time is counted for only one of the kernels that share it, so its warps give a second figure.
  const double warps = work.sum("sm.warp_states") / spread.active_cycles;
  spread.sms = std::clamp(std::max(work.sum("sm.active_cycles") / spread.active_cycles, warps / hardware.warps_per_sm),
                          1.0, most_sms);
  // A range may hold only some of a launch's blocks.
  if (const double started = work.sum("sm.blocks_started");
      std::ranges::any_of(work.launches, [](auto* row) { return !row->whole(); }))
    spread.blocks = std::min(spread.blocks, started + spread.launches * hardware.sms * spread.blocks_per_sm);
  return spread;
}

/// `cycles_each` is what one count of each metric takes of its unit.
Workload::HotSpot hot_spot_of(const Workload& work, Domain domain,
                              std::initializer_list<std::pair<const char*, double>> cycles_each) {
  Workload::HotSpot spot{domain};
  double all_cycles = 0;
  for (const auto& [name, each] : cycles_each) all_cycles += work.sum(name) * each;
  constexpr double worth_looking = 0.1;
  if (all_cycles < worth_looking * work.cost.spread.cycles) return spot;

  double sampled = 0, hottest = 0, mean = 0, most = 0;
  for (const std::size_t launch : work.sample()) {
    std::vector<double> units;
    double own = 0;
    for (const auto& [name, each] : cycles_each) {
      const std::uint32_t metric = work.reader.layout().find_metric(name);
      if (metric == none || work.sum(name) == 0) continue;
      const Counts counts = work.reader.totals_by_unit({metric}, work.launches[launch]->range);
      units.resize(std::max(units.size(), counts.size()));
      for (std::size_t unit = 0; unit < counts.size(); ++unit) units[unit] += static_cast<double>(counts[unit]) * each;
      const double peak = counts.empty() ? 0 : static_cast<double>(std::ranges::max(counts)) * each;
      if (peak > most) std::tie(spot.metric, most) = std::pair{name, peak};
      own += work.reader.layout().sum(work.launches[launch]->counts, metric) * each;
    }
    // Units are not counted by kernel, so one that shares the chip cannot be blamed.
    const double all = std::reduce(units.begin(), units.end());
    if (all == 0 || own < 0.5 * all) continue;
    const auto busiest = std::ranges::max_element(units);
    if (sampled == 0) spot.unit = static_cast<std::size_t>(busiest - units.begin());
    sampled += all;
    hottest += *busiest;
    mean += all / static_cast<double>(units.size());
  }
  if (sampled == 0) return spot;
  spot.times_mean = hottest / mean;
  spot.cycles = std::min(all_cycles * hottest / sampled, work.cost.spread.cycles);
  return spot;
}

void find_hot_spots(Workload& work, const Hardware& hardware) {
  constexpr double uneven = 3;
  // A slice sees the stores of its own partition, and then does the other's too.
  constexpr double store_cycles = 4;
  work.hot_atomics = hot_spot_of(work, domains::l2_slice, {{"l2.atomic_cycles", 1}});
  const double byte_cycles = work.chip().dram_channels / hardware.dram_bytes;
  const bool times_atomics = work.reader.layout().find_metric("l2.atomic_cycles") != none;
  for (const Workload::HotSpot& spot :
       {hot_spot_of(work, domains::l2_slice,
                    {{"l2.read_sectors", 1},
                     {"l2.write_sectors", store_cycles},
                     {"l2.atomic_sectors", times_atomics ? 0 : store_cycles}}),
        hot_spot_of(work, domains::dram_channel,
                    {{"dram.read_bytes", byte_cycles}, {"dram.write_bytes", byte_cycles}})}) {
    if (spot.times_mean >= uneven && spot.cycles > work.hot_traffic.cycles) work.hot_traffic = spot;
  }

  const auto traffic_of = [&](const Demand& demand) {
    const bool reads = work.hot_traffic.metric.find("read") != std::string::npos;
    if (demand.atomic_cycles > 0 || demand.sectors == 0) return 0.0;
    return (reads ? demand.l2_reads : demand.l2_writes) * demand.lookups / demand.sectors;
  };
  double traffic = 0;
  for (const Demand& demand : work.cost.demands) traffic += traffic_of(demand);
  const double atomic_cycles = work.sum("l2.atomic_cycles");
  for (Demand& demand : work.cost.demands) {
    if (demand.atomic_cycles > 0) demand.hot_cycles = work.hot_atomics.cycles * demand.atomic_cycles / atomic_cycles;
    if (traffic_of(demand) > 0) demand.hot_cycles = work.hot_traffic.cycles * traffic_of(demand) / traffic;
  }
}

}  // namespace

void Workload::study(const Hardware& hardware) {
  cost = {&hardware, spread_of(*this, hardware)};
  if (program != nullptr)
    cost.demands = read_demands(reader.layout(), *program, instructions, counts, cost.spread, hardware);
  double time = 0, far = 0;
  for (const Demand& demand : cost.demands) {
    time += demand.weight * demand.time;
    far += demand.far_sectors;
  }
  cost.spread.warps = std::max(time, 1.0) / cost.spread.active_cycles;
  cost.far_share = chip().l2_partitions < 2 ? 0 : std::clamp(sum("l2.far_sectors") / std::max(far, 1.0), 0.5, 1.0);
  find_hot_spots(*this, hardware);
}

Range Workload::busy_range(std::size_t launch) const {
  const Range range = launches[launch]->range;
  return {std::clamp(kernel(launch).end.first_block_cycle, range.from, range.to), range.to};
}

std::vector<std::size_t> Workload::sample() const {
  constexpr std::size_t most = 8;
  const std::size_t count = std::min(launches.size(), most);
  std::vector<std::size_t> chosen(count);
  for (std::size_t index = 0; index < count; ++index) chosen[index] = index * launches.size() / count;
  return chosen;
}

double Workload::time_in(std::initializer_list<std::string_view> states) const {
  double time = 0;
  for (const std::string_view state : states) time += reader.layout().sum(counts, "sm.warp_states", state);
  return quotient(time, sum("sm.warp_states"));
}

double Workload::dram_share() const {
  return quotient((sum("dram.read_bytes") + sum("dram.write_bytes")) * chip().core_hz,
                  cost.spread.cycles * launches.front()->slowness * chip().dram_peak_bytes_per_second);
}

double Workload::Line::sum(double Demand::*part) const {
  double total = 0;
  for (const Demand* demand : demands) total += demand->*part;
  return total;
}

double Workload::Line::lanes() const {
  double total = 0;
  for (const Demand* demand : demands) total += demand->lanes * demand->issues;
  return quotient(total, sum(&Demand::issues));
}

Workload::Lines Workload::lines(const std::function<double(const Demand&)>& weight) const {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Line> by_place;
  for (const Demand& demand : cost.demands) {
    const double own = weight(demand);
    if (!(own > 0)) continue;
    const SourcePoint point = demand.info->shown;
    Line& line = by_place[{point.file, point.line}];
    if (line.demands.empty()) line.place = {program->file_of(point), point.line};
    line.demands.push_back(&demand);
    line.weight += own;
  }
  Lines found;
  for (auto& entry : by_place) found.push_back(std::move(entry.second));
  std::ranges::stable_sort(found, std::greater{}, &Line::weight);
  return found;
}

Finding Workload::finding(std::string rule, std::string metric, Ideal ideal, const Lines& lines) const {
  Finding made{.rule = std::move(rule), .kernel = kernel().id, .range = busy_range(), .metric = std::move(metric)};
  for (const Line& line : lines) {
    if (!line.place.file.empty()) ideal.places.push_back(line.place);
  }
  if (!ideal.places.empty()) std::tie(made.file, made.line) = std::tie(ideal.places[0].file, ideal.places[0].line);
  std::ranges::sort(ideal.places, {}, [](const Ideal::Place& place) { return std::tie(place.file, place.line); });
  if (program != nullptr) made.cycles = cost.saving(with_ideal(cost, ideal, *program));
  if (!ideal_kinds()[static_cast<std::size_t>(ideal.kind)].has_lines) ideal.places.clear();
  made.cure.ideals = {std::move(ideal)};
  return made;
}

std::string Workload::place_of(const Finding& finding) const {
  if (finding.file.empty()) return " in " + kernel().short_name();
  const std::size_t lines = finding.cure.ideals.empty() ? 0 : finding.cure.ideals[0].places.size();
  // A line of PTX says little by itself.
  return (finding.file.ends_with(".ptx") ? " in " + kernel().short_name() : "") + " at " +
         line_label(finding.file, finding.line) +
         (lines > 1 ? fmt::format(" and {} more line{}", lines - 1, lines == 2 ? "" : "s") : "");
}

}  // namespace warpsight::log
