#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "logformat/compare/lines.h"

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
};

std::map<std::string, Measured> measures_of(const Layout& layout, CountsView counts, std::uint64_t cycles) {
  std::map<std::string, Measured> measures;
  for (std::uint32_t index = 0; index < layout.metrics(); ++index) {
    const MetricInfo& metric = layout.schema().metrics[index];
    const double sum = layout.sum(counts, index);
    measures[metric.name] = {metric.unit, sum, sum};
    std::uint32_t column = layout.place(index).first_column;
    for (const std::string& category : metric.categories)
      measures[metric.name + '.' + category] = {metric.unit, static_cast<double>(counts[column++]), sum};
  }
  for (const RatioInfo& ratio : layout.schema().ratios) {
    const double value = layout.signal(ratio.name, counts, static_cast<double>(cycles));
    measures[ratio.name] = {ratio.unit, value, ratio.unit == "share" ? 1 : value};
  }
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
    if (step > 0) ranked.emplace(-step / whole, MetricChange{name, before.unit, before.value, after->second.value});
  }
  std::vector<MetricChange> changes;
  for (auto& entry : ranked) changes.push_back(std::move(entry.second));
  return changes;
}

std::map<std::string, Measured> measures_of(const Layout& layout, const std::vector<KernelRow>& rows,
                                            const KernelSide& side) {
  Counts counts(layout.columns());
  for (const std::uint32_t id : side.launches) {
    const auto row = std::partition_point(rows.begin(), rows.end(), [id](auto& other) { return other.kernel < id; });
    if (row != rows.end() && row->kernel == id) add_counts(counts, row->counts);
  }
  return measures_of(layout, counts, side.cycles);
}

void compare_kernels(Reader& a, Reader& b, const NamePairs& pairs, Comparison& comparison) {
  for (const auto& names : pairs) {
    require_kernel(a.catalog(), names.first, a.path());
    require_kernel(b.catalog(), names.second, b.path());
  }
  const std::vector<KernelRow> rows_a = kernel_table(a), rows_b = kernel_table(b);
  std::size_t lone_a = 0, lone_b = 0;
  for (const KernelPair& pair : pair_kernels(a.catalog(), b.catalog(), pairs)) {
    KernelChange& change = comparison.kernels.emplace_back(KernelChange{pair.a, pair.b});
    if (pair.a.launches.empty() || pair.b.launches.empty()) {
      ++(pair.b.launches.empty() ? lone_a : lone_b);
      continue;
    }
    change.metrics = compare_metrics(measures_of(a.layout(), rows_a, pair.a), measures_of(b.layout(), rows_b, pair.b));
    if (pair.by_order) {
      comparison.notes.push_back(
          fmt::format("{} and {} differ in name, and are paired by their order", pair.a.short_name, pair.b.short_name));
    }
  }
  if (lone_a + lone_b > 0) {
    comparison.notes.push_back(fmt::format(
        "{} of A's kernels and {} of B's have no partner of the same name; pair them with --pair A=B", lone_a, lone_b));
  }
  const auto effect = [](const KernelChange& change) {
    return std::max(change.a.cycles, change.b.cycles) - std::min(change.a.cycles, change.b.cycles);
  };
  std::stable_sort(comparison.kernels.begin(), comparison.kernels.end(),
                   [&](const KernelChange& x, const KernelChange& y) { return effect(x) > effect(y); });
}

}  // namespace

Comparison compare(Reader& a, Reader& b, const NamePairs& pairs) {
  Comparison comparison{a.catalog().cycles, b.catalog().cycles};
  bool has_settings = true;
  bool has_lines = true;
  for (const Reader* reader : {&a, &b}) {
    const Catalog& catalog = reader->catalog();
    const char* name = reader == &a ? "A" : "B";
    if (catalog.status != Status::Finished)
      comparison.notes.push_back(
          fmt::format("{} is {}, so it holds only part of its program", name, status_name(catalog.status)));
    if (catalog.run.configuration.empty()) {
      comparison.notes.push_back(fmt::format("{} has no configuration, so settings are not compared", name));
      has_settings = false;
    }
    if (reader->layout().find_metric("sm.warp_states") == none) {
      comparison.notes.push_back(fmt::format("{} has no warp states, so lines are not compared", name));
      has_lines = false;
    }
  }
  if (has_settings)
    comparison.settings = compare_settings(a.catalog().run.configuration, b.catalog().run.configuration);
  comparison.metrics = compare_metrics(measures_of(a.layout(), a.totals().counts, comparison.cycles_a),
                                       measures_of(b.layout(), b.totals().counts, comparison.cycles_b));
  compare_kernels(a, b, pairs, comparison);
  if (has_lines) comparison.lines = compare_lines(a, b);
  return comparison;
}

}  // namespace warpsight::log
