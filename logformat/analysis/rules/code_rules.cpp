// Rules that blame what a line computes, and who runs it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "logformat/analysis/rules/workload.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/wasteful.h"

namespace warpsight::log {
namespace {

double issues_of(const Workload::Line& line, const std::function<bool(const Demand&)>& counts) {
  double issues = 0;
  for (const Demand* demand : line.demands) issues += counts(*demand) ? demand->issues : 0;
  return issues;
}

/// The lines that a few warps run for long. The last steps of a tree do not count, as a barrier soon ends each.
Workload::Lines serial_lines(const Workload& work) {
  constexpr double long_run = 32;
  const Spread& spread = work.cost.spread;
  double barriers = 0, issues = 0, entries = HUGE_VAL;
  for (const Demand& demand : work.cost.demands) {
    if (demand.is("BAR")) barriers += demand.issues / spread.block_warps;
    if (!demand.is_serial || demand.issues == 0) continue;
    issues += demand.issues;
    entries = std::min(entries,
                       entries_near(work.cost.demands, static_cast<std::size_t>(&demand - work.cost.demands.data())));
  }
  // A loop that all warps enter, and that a few stay in, has uneven trips.
  const double phases = 1 + barriers / spread.blocks;
  if (entries > phases * spread.blocks * std::max(spread.block_warps / 3, 1.0) ||
      issues < long_run * phases * std::min(entries, spread.blocks))
    return {};
  return work.lines([](const Demand& demand) { return demand.is_serial ? demand.weight * demand.time : 0; });
}

enum class Arithmetic : std::uint8_t { Useful, Double, Routine, Plain };

/// A routine, such as a division or an exponential, is many kinds of instruction around a few slow ones.
Arithmetic arithmetic_of(const Workload::Line& line) {
  const double all = line.sum(&Demand::issues);
  const double doubles = issues_of(line, [](auto& demand) { return demand.is_double() || demand.converts_double(); });
  const double useful = issues_of(line, [](const Demand& demand) {
    return demand.is_product() || demand.is("FFMA") || demand.is("FMUL") || demand.is("FADD") || demand.is("H");
  });
  const double marks = issues_of(line, [](const Demand& demand) {
    return demand.is("MUFU") || demand.is("IMAD.HI") || demand.is("F2I") || demand.is("FRND");
  });
  if (doubles > 0) return marks == 0 && doubles + useful >= 0.7 * all ? Arithmetic::Double : Arithmetic::Routine;
  const double special = issues_of(line, [](const Demand& demand) { return demand.is("MUFU"); });
  if (marks >= 0.01 * all) return all >= 3 * marks && all >= 7 * special ? Arithmetic::Routine : Arithmetic::Plain;
  return useful >= 0.5 * all ? Arithmetic::Useful : Arithmetic::Plain;
}

/// Whether what follows a wait uses the data, and does not ask for more.
bool waits_for_data(const Workload& work, const Demand& wait) {
  const auto next =
      std::find_if(work.cost.demands.begin() + (&wait - work.cost.demands.data()) + 1, work.cost.demands.end(),
                   [](const Demand& demand) {
                     return demand.space == Demand::Space::Copy || demand.is_product() || demand.is("LDS");
                   });
  return wait.is("DEPBAR") || (next != work.cost.demands.end() && next->space != Demand::Space::Copy);
}

}  // namespace

void find_divergence(const Workload& work, std::vector<Finding>& found) {
  const double full = work.cost.spread.block_threads / work.cost.spread.block_warps;
  const double lanes = quotient(work.sum("sm.thread_instructions"), work.sum("sm.warp_instructions"));
  if (!(lanes < wasteful_lane_share * full)) return;
  // A warp that runs alone with most of its lanes is one that has drawn the longest trips.
  const bool has_serial = std::ranges::count(found, "serial_section", &Finding::rule) != 0;
  const Workload::Lines lines = work.lines([&](const Demand& demand) {
    if (demand.lanes >= wasteful_lane_share * full || (has_serial && demand.is_serial)) return 0.0;
    return demand.time * (1 - demand.lanes / full);
  });
  if (lines.empty()) return;
  Finding finding = work.finding("divergence", "sm.active_lanes", {Ideal::Kind::FullWarps}, lines);
  finding.title = "Divergent warps" + work.place_of(finding);
  finding.text = fmt::format("{:.1f} of {:.0f} lanes are active on this line, and {:.1f} in all of {}.",
                             lines[0].lanes(), full, lanes, work.kernel().short_name());
  finding.advice =
      "Give the threads of a warp the same path and trip count: sort or compact the work, or let a whole "
      "warp share each item.";
  found.push_back(std::move(finding));
}

void find_serial_section(const Workload& work, std::vector<Finding>& found) {
  const Workload::Lines lines = serial_lines(work);
  if (lines.empty()) return;
  Finding finding = work.finding("serial_section", "sm.warp_states", {Ideal::Kind::Parallel}, lines);
  const double lone = work.sum("sm.lone_cycles"), idle = work.time_in({"barrier"});
  const bool one_warp = lone >= 0.5 * lines[0].sum(&Demand::time), one_thread = one_warp && lines[0].lanes() < 1.5;
  finding.title = (one_thread ? "One thread works alone"
                   : one_warp ? "One warp works alone"
                              : "A few warps work alone") +
                  work.place_of(finding);
  finding.text = idle >= 0.25
                     ? fmt::format("The rest of the block waits at a barrier, which takes {} of the warps' time in {}.",
                                   format_percent(idle), work.kernel().short_name())
                     : "The rest of the block has exited by then, so nothing hides this line's latency.";
  finding.advice = "Share the loop among the block's threads, and combine their results with shuffles or in a tree.";
  found.push_back(std::move(finding));
}

void find_pipe_bound(const Workload& work, std::vector<Finding>& found) {
  constexpr double busy = 0.45, full = 0.7, worth_naming = 0.25;
  const Bounds bounds = work.cost.bounds();
  const double of_chip = work.cost.spread.sms / work.cost.hardware->sms / work.cost.spread.cycles;
  const double pipe = bounds.busiest_unit->name.empty() ? 0 : bounds.pipe * of_chip, issue = bounds.issue * of_chip;
  if (std::max(pipe, issue) < busy) return;
  Workload::Lines lines = work.lines([](const Demand& demand) {
    return demand.space == Demand::Space::None && !demand.unit->uses_queue ? demand.pipe_cycles : 0;
  });
  std::erase_if(lines, [&](const Workload::Line& line) {
    const Arithmetic kind = arithmetic_of(line);
    return kind == Arithmetic::Useful || (kind == Arithmetic::Plain && pipe < full);
  });
  if (lines.empty()) return;
  const Arithmetic kind = arithmetic_of(lines[0]);
  const double least = kind == Arithmetic::Double ? 0 : worth_naming * lines[0].weight;
  std::erase_if(lines, [&](const Workload::Line& line) { return arithmetic_of(line) != kind || line.weight < least; });

  Finding finding =
      work.finding("pipe_bound", "sm.unit_instructions",
                   {kind == Arithmetic::Double ? Ideal::Kind::SinglePrecision : Ideal::Kind::FastMath}, lines);
  const bool doubles = issues_of(lines[0], &Demand::is_double) > 0;
  // Other arithmetic may well be needed, and lanes that take turns at it keep the pipe busier than it has to be.
  if (!doubles || lines[0].lanes() < wasteful_lane_share * 32) finding.standing = Finding::Standing::Limit;
  finding.title = (doubles ? "Double precision" : "Costly arithmetic") + work.place_of(finding);
  finding.text =
      fmt::format("The {} busy for {} of the time of {}, and this line issues {} of its instructions.",
                  pipe >= 0.8 * issue ? bounds.busiest_unit->name + " pipe is" : "schedulers are",
                  format_percent(std::min(pipe >= 0.8 * issue ? pipe : issue, 1.0)), work.kernel().short_name(),
                  format_percent(lines[0].sum(&Demand::issues) / work.sum("sm.warp_instructions")));
  finding.advice =
      doubles ? "If single precision will do, write constants as 0.5f and call expf or __expf in place of exp."
      : kind == Arithmetic::Routine
          ? "Use a fast intrinsic such as __fdividef or __sinf, multiply by a reciprocal, or make a divisor "
            "a constant."
          : "Compute less: move what does not change out of the loop, or look it up.";
  found.push_back(std::move(finding));
}

void find_starved_pipeline(const Workload& work, std::vector<Finding>& found) {
  constexpr double few_stages = 3;
  if (std::ranges::count(work.cost.demands, Demand::Space::Copy, &Demand::space) == 0) return;
  const Workload::Lines lines = work.lines([&](const Demand& demand) {
    return demand.copy_wait > 0 && waits_for_data(work, demand) ? demand.copy_wait : 0;
  });
  if (lines.empty()) return;
  // A producer waits for its consumers, so its time says nothing of its own.
  KernelCost consumers = work.cost;
  double waited = 0, waits = 0;
  for (std::size_t index = 0; index < consumers.demands.size(); ++index) {
    Demand& demand = consumers.demands[index];
    if (demand.copy_wait == 0) continue;
    if (waits_for_data(work, work.cost.demands[index])) {
      waited += demand.copy_wait;
      waits += demand.issues;
    } else {
      consumers.spread.warps -= std::exchange(demand.copy_wait, 0) * demand.weight / consumers.spread.active_cycles;
    }
  }
  // Nothing can hide the wait for a block's first tile.
  const double trips = waits / (consumers.spread.blocks * consumers.spread.block_warps);
  if (trips < few_stages || !(consumers.spread.warps > 0)) return;
  Finding finding = work.finding("starved_pipeline", "sm.warp_states", {Ideal::Kind::Prefetched});
  finding.cycles = consumers.saving(with_ideal(consumers, finding.cure.ideals[0], *work.program)) * (1 - 1 / trips);
  std::tie(finding.file, finding.line) = std::tie(lines[0].place.file, lines[0].place.line);
  if (work.sum("shared.mbarrier_wait_cycles") > 0) finding.metric = "shared.mbarrier_wait_cycles";
  finding.title = "Starved pipeline" + work.place_of(finding);
  finding.text =
      fmt::format("Warps wait here for their next tile {} of the time, while DRAM runs at {} of its peak.",
                  format_percent(std::min(waited / consumers.spread.warps / consumers.spread.active_cycles, 1.0)),
                  format_percent(work.dram_share()));
  finding.advice = "Add stages, so that each copy starts several tiles before it is needed.";
  found.push_back(std::move(finding));
}

}  // namespace warpsight::log
