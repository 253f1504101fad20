#include "engine/api/metrics.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace warpsight {
namespace {

/// A log has one column for each category and unit, so more would make it slow to write and to read.
constexpr std::size_t most_categories = 1024, most_columns = 16384;
constexpr double most_watts = 1e4, most_picojoules = 1e9;

/// Formulas and command lines must be able to spell it.
std::string full_name_of(const MetricGroup& group, std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
  };
  if (name.empty() || !std::ranges::all_of(name, is_allowed))
    throw std::invalid_argument('"' + std::string(name) + "\" cannot name a counter; use letters, digits and _");
  return group.prefix + '.' + std::string(name);
}

}  // namespace

struct MetricRegistry::Declared {
  Counter counter;
  bool of_policy;
};

MetricRegistry::MetricRegistry() = default;
MetricRegistry::~MetricRegistry() = default;

MetricRegistry& MetricRegistry::add_domain(Domain domain, std::uint32_t units) {
  domains_[domain.name].count = units;
  return *this;
}

void MetricGroup::add_watts(double watts) const {
  if (registry.sealed_) throw std::invalid_argument("add_watts must be called in a constructor, before the run begins");
  if (!(watts >= 0 && watts <= most_watts)) throw std::invalid_argument("add_watts takes from 0 to 10,000 watts");
  registry.watts_.try_emplace(prefix, domain, 0).first->second.second += watts;
}

void Counter::refuse(std::int64_t category) const {
  throw std::out_of_range("a counter with " + std::to_string(categories_) + " categories has none with the number " +
                          std::to_string(category));
}

Counter::Counter(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
                 CounterOptions options) {
  MetricRegistry& all = group.registry;
  const std::string full_name = full_name_of(group, name);
  const auto refusal = [&](const char* why) { return std::invalid_argument("the counter " + full_name + why); };
  for (std::size_t index = 0; index < all.counters_.size(); ++index) {
    const log::MetricInfo& earlier = all.schema_.metrics[index];
    if (earlier.name != full_name) continue;
    if (all.counters_[index].of_policy != group.of_policy) throw refusal(" is one of Warpsight's own");
    if (earlier.domain != group.domain || earlier.categories != options.categories)
      throw refusal(" was declared before, for other units or with other categories");
    *this = all.counters_[index].counter;
    return;
  }
  if (all.sealed_) throw refusal(" must be declared in a constructor, before the run begins");
  if (options.categories.size() > most_categories) throw refusal(" has more than 1,024 categories");
  if (all.columns_ + options.categories.size() >= most_columns) throw refusal(" is beyond the limit of 16,384 in all");
  if (!(options.picojoules >= 0 && options.picojoules <= most_picojoules))
    throw refusal(" must cost from 0 to 1e9 picojoules");
  if (options.picojoules > 0) all.picojoules_[full_name] = options.picojoules;

  MetricRegistry::Units& units = all.domains_.at(group.domain.name);
  const auto width = static_cast<std::uint32_t>(std::max<std::size_t>(options.categories.size(), 1));
  const auto append_to = [&](std::vector<MetricRegistry::Column>& row) {
    const auto first = static_cast<std::uint16_t>(row.size());
    for (std::uint32_t index = 0; index < width; ++index)
      row.push_back({all.columns_ + index, all.values_ + index, width});
    return first;
  };
  unit_column_ = append_to(units.columns);
  if (options.breakdown & Breakdown::by_instruction) instruction_column_ = append_to(all.instruction_columns_);
  if (options.breakdown & Breakdown::by_buffer) buffer_column_ = append_to(all.buffer_columns_);
  all.columns_ += width;
  all.values_ += width * units.count;
  categories_ = static_cast<std::uint16_t>(width);
  all.counters_.push_back({*this, group.of_policy});
  all.schema_.metrics.push_back({.name = full_name,
                                 .unit = std::string(unit),
                                 .description = std::string(description),
                                 .profiler_name = std::string(options.profiler_name),
                                 .domain = group.domain,
                                 .units = units.count,
                                 .categories = std::move(options.categories),
                                 .by_instruction = by_instruction(),
                                 .by_buffer = by_buffer(),
                                 .scale = options.scale,
                                 .mark = std::move(options.mark)});
}

Ratio::Ratio(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
             Terms numerator, Terms denominator, RatioOptions options) {
  const std::string full_name = full_name_of(group, name);
  std::vector<log::RatioInfo>& ratios = group.registry.schema_.ratios;
  if (std::any_of(ratios.begin(), ratios.end(), [&](const auto& ratio) { return ratio.name == full_name; })) return;
  ratios.push_back({.name = full_name,
                    .unit = std::string(unit),
                    .description = std::string(description),
                    .numerator = {numerator.begin(), numerator.end()},
                    .denominator = {denominator.begin(), denominator.end()},
                    .scale = options.scale,
                    .per_unit = options.per_unit,
                    .peak = options.peak,
                    .over_time = options.over_time});
}

}  // namespace warpsight
