#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "logformat/analysis/compare/lines.h"
#include "logformat/analysis/energy.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/what_if.h"
#include "logformat/analysis/work.h"

namespace warpsight::log {
namespace {

std::vector<SettingChange> compare_settings(const std::string& a, const std::string& b) {
  std::map<std::string, SettingChange> all;
  for (const auto& [key, value] : settings_of(a)) all[key].a = value;
  for (const auto& [key, value] : settings_of(b)) all[key].b = value;
  std::vector<SettingChange> changes;
  for (const auto& [key, change] : all) {
    if (change.a != change.b) changes.push_back({key, change.a, change.b});
  }
  return changes;
}

struct Measured {
  std::string unit;
  double value = 0;
  double whole = 0;  ///< What a change is weighed against: for a category, its metric's sum.
  std::string mark;
};

std::map<std::string, Measured> measures_of(const Reader& reader, CountsView counts, const Work& work) {
  const Layout& layout = reader.layout();
  std::map<std::string, Measured> measures;
  for (std::uint32_t index = 0; index < layout.metrics(); ++index) {
    const MetricInfo& metric = layout.schema().metrics[index];
    const double sum = layout.sum(counts, index);
    measures[metric.name] = {metric.unit, sum, sum, metric.mark};
    std::uint32_t column = layout.place(index).first_column;
    for (const std::string& category : metric.categories)
      measures[metric.name + '.' + category] = {metric.unit, static_cast<double>(counts[column++]) * metric.scale, sum,
                                                metric.mark};
  }
  for (const RatioInfo& ratio : layout.schema().ratios) {
    const double value = work.ratio(layout, ratio.name);
    measures[ratio.name] = {ratio.unit, value, ratio.unit == "share" ? 1 : value,
                            layout.mark_of(layout.find_signal(ratio.name))};
  }
  if (const double product = Energy{layout, reader.catalog().run.chip, work}.delay_product; !std::isnan(product))
    measures[energy_delay_name] = {"J s", product, product, energy_mark(layout)};
  return measures;
}

/// Those that both have. A small count that doubles matters little, so tiny ones are weighed as if they were larger.
std::vector<MetricChange> compare_metrics(const std::map<std::string, Measured>& a,
                                          const std::map<std::string, Measured>& b) {
  std::map<std::string, double> largest_of_unit;
  for (const auto& [name, measure] : a)
    largest_of_unit[measure.unit] = std::fmax(largest_of_unit[measure.unit], measure.whole);
  std::multimap<double, MetricChange> ranked;
  for (const auto& [name, before] : a) {
    const auto after = b.find(name);
    if (after == b.end()) continue;
    const double step = std::abs(after->second.value - before.value);
    const double whole = std::max({before.whole, after->second.whole, largest_of_unit[before.unit] / 100});
    const std::string& mark = before.mark.empty() ? after->second.mark : before.mark;
    if (step > 0)
      ranked.emplace(-step / whole, MetricChange{name, before.unit, before.value, after->second.value, mark});
  }
  std::vector<MetricChange> changes;
  for (auto& entry : ranked) changes.push_back(std::move(entry.second));
  return changes;
}

/// One of the two runs.
struct RunSide {
  explicit RunSide(Reader& log) : reader(log), rows(kernel_table(log)), totals(run_totals(log)) {}

  Work work(std::span<const std::uint32_t> launches) const { return work_of(reader.layout(), rows, launches); }

  Reader& reader;
  std::vector<KernelRow> rows;
  RunTotals totals;
  std::vector<std::uint32_t> counted;  ///< The launches that the run's own figures and its lines are of.
};

std::map<std::string, Measured> sum_kernel(const RunSide& run, ComparedKernel& kernel) {
  const Work all = run.work(kernel.launches);
  const Work work = kernel.counted.empty() ? all : run.work(kernel.counted);
  kernel.cycles = kernel.launches.empty() ? NAN : work.cycles();
  kernel.mark = all.mark();
  kernel.margin = work.margin;
  if (kernel.counted.empty()) return {};
  return measures_of(run.reader, work.counts, work);
}

KernelChange compare_kernel(const KernelPair& pair, const RunSide& a, const RunSide& b) {
  KernelChange change{{pair.a}, {pair.b}};
  Coverage of_a{a.reader.catalog(), a.rows, pair.a.launches}, of_b{b.reader.catalog(), b.rows, pair.b.launches};
  keep_equal_work(std::array{&of_a, &of_b});
  change.a.counted = covered(of_a, pair.a.launches);
  change.b.counted = covered(of_b, pair.b.launches);
  if (!change.comparable()) change.a.counted = change.b.counted = {};
  change.metrics = compare_metrics(sum_kernel(a, change.a), sum_kernel(b, change.b));
  return change;
}

void compare_kernels(RunSide& a, RunSide& b, const NamePairs& pairs, Comparison& comparison) {
  for (const auto& names : pairs) {
    require_kernel(a.reader.catalog(), names.first, a.reader.path());
    require_kernel(b.reader.catalog(), names.second, b.reader.path());
  }
  std::size_t lone_a = 0, lone_b = 0;
  for (const KernelPair& pair : pair_kernels(a.reader.catalog(), b.reader.catalog(), pairs)) {
    const KernelChange& change = comparison.kernels.emplace_back(compare_kernel(pair, a, b));
    a.counted.insert(a.counted.end(), change.a.counted.begin(), change.a.counted.end());
    b.counted.insert(b.counted.end(), change.b.counted.begin(), change.b.counted.end());
    if (pair.a.launches.empty() || pair.b.launches.empty()) ++(pair.b.launches.empty() ? lone_a : lone_b);
    if (pair.by_order) {
      comparison.notes.push_back(
          fmt::format("{} and {} differ in name, and are paired by their order", pair.a.short_name, pair.b.short_name));
    }
  }
  if (lone_a + lone_b > 0) {
    comparison.notes.push_back(fmt::format(
        "{} of A's kernels and {} of B's have no partner of the same name; pair them with --pair A=B", lone_a, lone_b));
  }
  const auto effect = [&](const KernelChange& change) {
    const bool alone = change.a.launches.empty() || change.b.launches.empty();
    if (!change.comparable() && !(alone && comparison.same_work)) return -1.0;
    return std::abs(std::fmax(change.a.cycles, 0) - std::fmax(change.b.cycles, 0));
  };
  std::stable_sort(comparison.kernels.begin(), comparison.kernels.end(),
                   [&](const KernelChange& x, const KernelChange& y) { return effect(x) > effect(y); });
}

std::map<std::string, Measured> sum_run(RunSide& run, const Comparison& comparison, ComparedRun& shown) {
  if (comparison.same_work) {
    run.counted.clear();
    for (const KernelRow& row : run.rows) {
      if (row.whole()) run.counted.push_back(row.kernel);
    }
  }
  std::sort(run.counted.begin(), run.counted.end());
  const Work work = run.work(run.counted);
  const bool whole = comparison.same_work && run.totals.extent.whole;
  shown = {run.totals.extent.mark,
           whole ? static_cast<double>(run.reader.catalog().cycles) : NAN,
           whole || work.known() > 0 ? work.cycles() : NAN,
           0,
           run.counted.size(),
           work.margin};
  shown.kernel_seconds = quotient(shown.kernel_cycles * work.slowness, run.reader.catalog().run.chip.core_hz);
  const Energy energy{run.reader.layout(), run.reader.catalog().run.chip, work};
  shown.kernel_joules = std::isnan(shown.kernel_cycles) ? NAN : energy.joules;
  shown.energy_mark = energy_mark(run.reader.layout());
  if (std::isnan(shown.kernel_cycles)) return {};
  return measures_of(run.reader, whole ? run.totals.counts : work.counts, work);
}

void note_extent(const char* name, const RunSide& run, std::vector<std::string>& notes) {
  const Catalog& catalog = run.reader.catalog();
  if (catalog.status != Status::Finished || run.totals.work.cut_short) {
    notes.push_back(fmt::format("{} is {}, so it holds only part of its program", name,
                                catalog.status == Status::Finished ? "cut short" : status_name(catalog.status)));
  }
  const Work& work = run.totals.work;
  const std::uint32_t all = work.known() + work.untimed;
  if (work.untimed > 0) notes.push_back(fmt::format("{} has {} of {} launches untimed", name, work.untimed, all));
  const Layout& layout = run.reader.layout();
  if (!over_power_limit(layout, catalog.run.chip, run.rows).empty()) {
    notes.push_back(marked(fmt::format("{} has launches over the power limit, which a card would slow down", name),
                           energy_mark(layout)));
  }
  if (work.estimated > 0) {
    notes.push_back(
        fmt::format("{} has {} of {} launches estimated, so its figures are estimates too", name, work.estimated, all));
  }
}

}  // namespace

Comparison compare(Reader& a, Reader& b, const NamePairs& pairs) {
  RunSide run_a{a}, run_b{b};
  Comparison comparison{.same_work = run_a.totals.extent.same_work(run_b.totals.extent)};
  bool has_settings = true;
  bool has_lines = true;
  for (const RunSide* run : {&run_a, &run_b}) {
    const char* name = run == &run_a ? "A" : "B";
    if (const std::string change = what_if_of(run->reader.catalog()); !change.empty())
      comparison.notes.push_back(fmt::format("{} is a what-if, with {}", name, change));
    note_extent(name, *run, comparison.notes);
    if (run->reader.catalog().run.configuration.empty()) {
      comparison.notes.push_back(fmt::format("{} has no configuration, so settings are not compared", name));
      has_settings = false;
    }
    if (run->reader.layout().find_metric("sm.warp_states") == none) {
      comparison.notes.push_back(fmt::format("{} has no warp states, so lines are not compared", name));
      has_lines = false;
    }
  }
  if (!comparison.same_work) comparison.notes.emplace_back("Only launches that both timed to their end are compared");
  const double full_a = a.catalog().run.chip.core_hz, full_b = b.catalog().run.chip.core_hz;
  constexpr double notable_lag = 0.02;
  if (const double hz_a = std::round(full_a / run_a.totals.work.slowness / 1e6) * 1e6,
      hz_b = std::round(full_b / run_b.totals.work.slowness / 1e6) * 1e6;
      full_a > 0 && full_b > 0 && (full_a != full_b || std::abs(hz_a / hz_b - 1) > notable_lag)) {
    comparison.same_clock = false;
    comparison.notes.push_back(fmt::format("A runs at {:g} MHz and B at {:g}, so a change in cycles is not one in time",
                                           hz_a / 1e6, hz_b / 1e6));
  }
  if (has_settings)
    comparison.settings = compare_settings(a.catalog().run.configuration, b.catalog().run.configuration);
  compare_kernels(run_a, run_b, pairs, comparison);
  comparison.metrics =
      compare_metrics(sum_run(run_a, comparison, comparison.a), sum_run(run_b, comparison, comparison.b));
  if (has_lines) comparison.lines = compare_lines({a, run_a.rows, run_a.counted}, {b, run_b.rows, run_b.counted});
  return comparison;
}

}  // namespace warpsight::log
