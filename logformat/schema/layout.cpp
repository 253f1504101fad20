#include "logformat/schema/layout.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace warpsight::log {
namespace {

constexpr std::uint64_t max_values = 1 << 22;

template <class T>
std::uint32_t index_by_name(const std::vector<T>& items, std::string_view name) {
  const auto found = std::find_if(items.begin(), items.end(), [name](const T& item) { return item.name == name; });
  return found == items.end() ? none : static_cast<std::uint32_t>(found - items.begin());
}

double middle_of_range(std::string_view range) {
  const char* end = range.data() + range.size();
  std::uint64_t low = 0;
  const char* dash = std::from_chars(range.data(), end, low).ptr;
  std::uint64_t high = low;
  if (dash != end && *dash == '-') std::from_chars(dash + 1, end, high);
  return static_cast<double>(low + high) / 2;
}

}  // namespace

double quotient(double numerator, double denominator) { return denominator == 0 ? NAN : numerator / denominator; }

Layout::Layout(Schema schema) : schema_(std::move(schema)) {
  for (const MetricInfo& metric : schema_.metrics) {
    const std::uint64_t width = std::max<std::size_t>(metric.categories.size(), 1);
    if (metric.units == 0 || values_ + metric.units * width > max_values) {
      throw std::invalid_argument("the metric " + metric.name + " has no units, or too many for a log");
    }
    places_.push_back({values_, columns_, metric.units, static_cast<std::uint32_t>(width), metric.scale});
    values_ += places_.back().values();
    columns_ += places_.back().columns;
  }
  const auto resolve = [this](const std::vector<std::string>& names) {
    std::vector<std::uint32_t> found;
    for (const std::string& name : names) {
      if (const std::uint32_t metric = find_metric(name); metric != none) found.push_back(metric);
    }
    return found;
  };
  for (const RatioInfo& ratio : schema_.ratios) {
    terms_.push_back({resolve(ratio.numerator), resolve(ratio.denominator), ratio.denominator.empty()});
  }
}

std::uint32_t Layout::find_metric(std::string_view name) const { return index_by_name(schema_.metrics, name); }

std::uint32_t Layout::find_signal(std::string_view name) const {
  const std::uint32_t ratio = index_by_name(schema_.ratios, name);
  return ratio == none ? find_metric(name) : metrics() + ratio;
}

std::uint32_t Layout::find_column(std::string_view metric, std::string_view category) const {
  const std::uint32_t index = find_metric(metric);
  if (index == none) return none;
  const auto& names = schema_.metrics[index].categories;
  const auto found = std::find(names.begin(), names.end(), category);
  return found == names.end() ? none : places_[index].first_column + static_cast<std::uint32_t>(found - names.begin());
}

const std::string& Layout::mark_of(std::uint32_t signal) const {
  static const std::string unmarked;
  if (signal < metrics()) return schema_.metrics[signal].mark;
  if (signal == none) return unmarked;
  const std::vector<std::uint32_t>& numerator = terms_[signal - metrics()].numerator;
  return numerator.empty() ? unmarked : schema_.metrics[numerator.front()].mark;
}

std::uint64_t Layout::count(CountsView counts, std::uint32_t metric) const {
  std::uint64_t total = 0;
  for (const std::uint64_t count : counts.subspan(places_[metric].first_column, places_[metric].columns)) {
    total += count;
  }
  return total;
}

double Layout::sum(CountsView counts, std::uint32_t metric) const {
  return metric == none ? 0 : static_cast<double>(count(counts, metric)) * places_[metric].scale;
}

double Layout::sum(CountsView counts, std::string_view metric, std::string_view category) const {
  const std::uint32_t column = find_column(metric, category);
  return column == none ? 0 : static_cast<double>(counts[column]) * places_[find_metric(metric)].scale;
}

double Layout::signal(std::uint32_t index, CountsView counts, double cycles, double slowness) const {
  if (index == none) return NAN;
  if (index < metrics()) return quotient(sum(counts, index), cycles);
  const RatioInfo& ratio = schema_.ratios[index - metrics()];
  const Terms& parts = terms_[index - metrics()];
  if (parts.numerator.empty()) return NAN;
  if (ratio.over_time) cycles *= slowness;
  double numerator = 0;
  double denominator = parts.over_cycles ? cycles * (ratio.per_unit ? places_[parts.numerator[0]].units : 1) : 0;
  for (const std::uint32_t metric : parts.numerator) numerator += sum(counts, metric);
  for (const std::uint32_t metric : parts.denominator) denominator += sum(counts, metric);
  return quotient(ratio.scale * numerator, denominator);
}

double Layout::histogram_mean(CountsView counts, std::string_view metric) const {
  const std::uint32_t index = find_metric(metric);
  if (index == none) return NAN;
  double weighted = 0;
  std::uint32_t column = places_[index].first_column;
  for (const std::string& range : schema_.metrics[index].categories) {
    weighted += middle_of_range(range) * static_cast<double>(counts[column++]);
  }
  return quotient(weighted, sum(counts, index));
}

}  // namespace warpsight::log
