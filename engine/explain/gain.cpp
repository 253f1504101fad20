#include "engine/explain/gain.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/explain/runner.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/work.h"

namespace warpsight::explain {
namespace {

/// For each pick, its launch in the rerun: the one that has as many launches of its kernel before it.
std::vector<const log::LaunchRecord*> partners_in(const log::Catalog& original, const Sample& sample,
                                                  const Rerun& rerun) {
  const log::Catalog& catalog = rerun.reader.catalog();
  std::map<std::string_view, std::vector<const log::LaunchRecord*>> by_name;
  for (const log::LaunchRecord& launch : catalog.kernels) by_name[launch.mangled_name].push_back(&launch);
  std::map<std::string_view, std::size_t> seen;
  std::vector<const log::LaunchRecord*> partners;
  for (const log::LaunchRecord& launch : original.kernels) {
    if (rerun.is_capture && !std::ranges::binary_search(sample.timed, launch.id)) continue;
    const std::size_t place = seen[launch.mangled_name]++;
    if (!std::ranges::binary_search(sample.picks, launch.id, {}, &Sample::Pick::launch)) continue;
    const auto& others = by_name[launch.mangled_name];
    if (place >= others.size() || !others[place]->has_time() || catalog.cut_short(*others[place])) {
      throw RunFailure(
          fmt::format("launch {} ({}) did not run to its end this time, so the program or its input may have changed",
                      launch.id, launch.short_name()));
    }
    partners.push_back(others[place]);
  }
  return partners;
}

/// Work that an ideal moves to other warps or SMs leaves no traffic behind, but DRAM would still have to carry it.
double least_cycles(const log::Cure& cure, log::Reader& before, const log::LaunchRecord& launch) {
  using Kind = log::Ideal::Kind;
  if (!cure.has(Kind::MoreWarps) && !cure.has(Kind::Balanced) && !cure.has(Kind::Parallel) &&
      !cure.has(Kind::FullWarps))
    return 0;
  const std::vector<log::KernelRow> rows = log::kernel_table(before, {launch.start_cycle, launch.end.end_cycle + 1});
  const log::KernelRow* row = log::row_of(rows, launch.id);
  if (row == nullptr || std::isnan(row->memory_share)) return 0;
  const auto cycles = static_cast<double>(launch.cycles());
  return std::min(cycles - static_cast<double>(launch.end.active_cycles) + row->memory_share * cycles, cycles);
}

/// The timing model still needs a while to hand out a launch's blocks and to hear of their end, which a fused one would
/// not.
double time_of(const log::Cure& cure, const log::LaunchRecord& launch) {
  return static_cast<double>(cure.has(log::Ideal::Kind::Fused) ? launch.end.active_cycles : launch.cycles());
}

double span_of(const std::vector<const log::LaunchRecord*>& launches) {
  log::Range span{log::Range{}.to, 0};
  for (const log::LaunchRecord* launch : launches)
    span = {std::min(span.from, launch->start_cycle), std::max(span.to, launch->end.end_cycle)};
  return static_cast<double>(span.cycles());
}

}  // namespace

void work_out_gain(const log::Catalog& original, log::Range range, const Question& question, const Sample& sample,
                   const Rerun& before, const Rerun& after, Measurement& measurement) {
  constexpr double unlike = 0.2;
  const auto old = partners_in(original, sample, before), changed = partners_in(original, sample, after);
  if (question.method == Question::Method::Copies) {
    measurement.cycles_before = span_of(old);
    measurement.cycles_after = span_of(changed);
    const log::Range sampled{old.front()->start_cycle, old.back()->end.end_cycle};
    measurement.gain = log::quotient(measurement.cycles_before - measurement.cycles_after,
                                     log::exposed_copies(before.reader.catalog(), sampled).cycles);
    measurement.cycles = measurement.gain * log::exposed_copies(original, range).cycles;
    return;
  }

  double logged = 0;
  bool held_by_dram = false;
  measurement.cycles_before = measurement.cycles_after = measurement.gain = 0;
  for (std::size_t index = 0; index < sample.picks.size(); ++index) {
    const auto first = static_cast<double>(old[index]->cycles()), simulated = time_of(question.cure, *changed[index]);
    const double second = std::max(simulated, least_cycles(question.cure, before.reader, *old[index]));
    held_by_dram |= second > simulated;
    logged += static_cast<double>(original.kernel(sample.picks[index].launch)->cycles());
    measurement.cycles_before += first;
    measurement.cycles_after += second;
    measurement.gain += sample.picks[index].weight * (1 - second / first);
  }
  if (question.cure.has(log::Ideal::Kind::Fused))
    measurement.gain *= 1 - 1 / static_cast<double>(question.launches.size());
  measurement.cycles = measurement.gain * cycles_of(original, question.launches, range);
  if (held_by_dram) measurement.notes.emplace_back("The time after is what DRAM needs for the same bytes.");
  if (std::abs(measurement.cycles_before / logged - 1) > unlike) {
    measurement.notes.push_back(fmt::format("Unchanged, these launches took {} cycles this time, and {} in the log.",
                                            log::format_number(measurement.cycles_before), log::format_number(logged)));
  }
}

}  // namespace warpsight::explain
