#include "engine/base/metrics.h"

#include <algorithm>

namespace warpsight {

MetricRegistry::MetricRegistry(const std::array<std::uint32_t, domain_count>& units) : units_(units) {}
MetricRegistry::~MetricRegistry() = default;

Counter::Counter(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
                 CounterOptions options) {
  MetricRegistry& all = group.registry;
  const std::string full_name = group.prefix + '.' + std::string(name);
  for (std::size_t index = 0; index < all.counters_.size(); ++index) {
    if (all.schema_.metrics[index].name != full_name) continue;
    *this = all.counters_[index];
    return;
  }

  static constexpr std::array<const char*, domain_count> domain_names{"SM", "L2 slice", "DRAM channel", "chip"};
  const auto domain = static_cast<unsigned>(group.domain);
  const auto width = static_cast<std::uint32_t>(std::max<std::size_t>(options.categories.size(), 1));
  const auto append_to = [&](std::vector<MetricRegistry::Column>& row) {
    const auto first = static_cast<std::uint16_t>(row.size());
    for (std::uint32_t index = 0; index < width; ++index)
      row.push_back({all.columns_ + index, all.values_ + index, width});
    return first;
  };
  unit_column_ = append_to(all.unit_columns_[domain]);
  if (options.breakdown & Breakdown::by_instruction) instruction_column_ = append_to(all.instruction_columns_);
  if (options.breakdown & Breakdown::by_buffer) buffer_column_ = append_to(all.buffer_columns_);
  all.columns_ += width;
  all.values_ += width * all.units_[domain];
  all.counters_.push_back(*this);
  all.schema_.metrics.push_back({.name = full_name,
                                 .unit = std::string(unit),
                                 .description = std::string(description),
                                 .profiler_name = std::string(options.profiler_name),
                                 .domain = domain_names[domain],
                                 .units = all.units_[domain],
                                 .categories = std::move(options.categories),
                                 .by_instruction = by_instruction(),
                                 .by_buffer = by_buffer()});
}

Ratio::Ratio(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
             Terms numerator, Terms denominator, RatioOptions options) {
  const std::string full_name = group.prefix + '.' + std::string(name);
  std::vector<log::RatioInfo>& ratios = group.registry.schema_.ratios;
  if (std::any_of(ratios.begin(), ratios.end(), [&](const auto& ratio) { return ratio.name == full_name; })) return;
  ratios.push_back({.name = full_name,
                    .unit = std::string(unit),
                    .description = std::string(description),
                    .numerator = {numerator.begin(), numerator.end()},
                    .denominator = {denominator.begin(), denominator.end()},
                    .scale = options.scale,
                    .per_unit = options.per_unit,
                    .peak = options.peak});
}

}  // namespace warpsight
