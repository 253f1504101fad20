#include "engine/timing/energy/prices.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/text.h"

namespace warpsight::timing {
namespace {

/// Every GPU has these, so that any two logs can be compared.
constexpr const char* usual_components[] = {"static", "active", "issue", "registers", "units",
                                            "tensor", "shared", "l1",    "l2",        "dram"};

/// By how a counter's name begins; the first that fits counts. Any other is a component of its own, by its first word.
constexpr std::pair<std::string_view, std::string_view> components_of_counters[] = {
    {"sm.active_cycles", "active"},
    {"sm.register_", "registers"},
    {"sm.tensor_", "tensor"},
    {"sm.unit_lanes.tensor", "tensor"},
    {"sm.unit_lanes.warpgroup", "tensor"},
    {"sm.unit_", "units"},
    {"sm.flops", "units"},
    {"sm.", "issue"},
    {"tma.", "shared"},
    {"tex.", "l1"},
    {"const.", "l1"},
    {"icache.", "issue"},
    {"xbar.", "l2"},
    {"copy.bulk_bytes", "dram"}};

std::string_view component_of(std::string_view counter) {
  for (const auto& [start, component] : components_of_counters) {
    if (counter.starts_with(start)) return component;
  }
  return counter.substr(0, counter.find('.'));
}

/// A supply of power, beside the one at which the costs hold.
struct Rail {
  double clock = 1, voltage = 1;

  /// Switching costs by the square of the voltage, and a clock switches all the time.
  double for_events() const { return voltage * voltage; }
  double for_time() const { return clock * for_events(); }
};

Rail rail_of(const config::GpuConfig& config, Domain domain) {
  const config::EnergyConfig& energy = config.energy;
  const auto rail = [&](double clock, double voltage) {
    return Rail{clock, voltage > 0 ? voltage : std::max(1 + energy.voltage_slope * (clock - 1), energy.least_voltage)};
  };
  if (domain == domains::sm) return rail(config.clock.core_mhz / energy.core_mhz, energy.core_voltage);
  if (domain == domains::l2_slice) return rail(config.clock.l2_mhz / energy.l2_mhz, energy.l2_voltage);
  if (domain == domains::dram_channel) return rail(config.clock.dram_mhz / energy.dram_mhz, energy.dram_voltage);
  return {};
}

/// That of its units, but for counters that are kept elsewhere than their hardware is.
Domain supply_of(const log::MetricInfo& metric) {
  if (metric.name.starts_with("xbar.")) return domains::l2_slice;
  return metric.name.starts_with("sm.") ? domains::sm : metric.domain;
}

std::uint64_t units_of(double joules) { return static_cast<std::uint64_t>(std::llround(joules / joules_in_unit)); }

}  // namespace

Prices::Prices(const config::GpuConfig& config, const MetricRegistry& metrics)
    : components(std::begin(usual_components), std::end(usual_components)) {
  const auto cost_of = [&](std::string_view name, double joules) {
    if (joules == 0) return Cost{};
    const auto index = static_cast<std::size_t>(std::ranges::find(components, component_of(name)) - components.begin());
    if (index == components.size()) components.emplace_back(component_of(name));
    return Cost{static_cast<std::uint32_t>(index), units_of(joules)};
  };

  std::map<std::string, double> picojoules = metrics.picojoules();
  for (const auto& [key, given] : config.energy.picojoules) picojoules[key] = given.value;
  std::vector<std::string> known;
  for (const log::MetricInfo& metric : metrics.schema().metrics) {
    const Rail rail = rail_of(config, supply_of(metric));
    const auto add_column = [&](const std::string& name) {
      auto price = picojoules.find(lowercase(name));
      if (price == picojoules.end()) price = picojoules.find(lowercase(metric.name));
      if (price == picojoules.end()) price = picojoules.find(metric.name);
      of_column.push_back(cost_of(name, price == picojoules.end() ? 0 : price->second * 1e-12 * rail.for_events()));
    };
    known.push_back(lowercase(metric.name));
    if (metric.categories.empty()) add_column(metric.name);
    for (const std::string& category : metric.categories) {
      add_column(metric.name + '.' + category);
      known.push_back(lowercase(metric.name + '.' + category));
    }
  }
  for (const auto& [key, given] : config.energy.picojoules) {
    if (std::ranges::count(known, key) == 0)
      throw InputError(given.where,
                       "energy.picojoules names no counter with \"" + key + '"' + did_you_mean(key, known));
  }

  const config::EnergyConfig& energy = config.energy;
  const double watts = energy.base_watts + config.sm.count * energy.sm_watts * rail_of(config, domains::sm).for_time() +
                       config.dram.channels * energy.channel_watts * rail_of(config, domains::dram_channel).for_time();
  of_cycle.push_back(cost_of("static", watts / config.core_hz()));
  for (const auto& [policy, draw] : metrics.watts())
    of_cycle.push_back(cost_of(policy, draw.second * rail_of(config, draw.first).for_time() / config.core_hz()));
}

std::string energy_mark(const config::GpuConfig& config) {
  return config.energy.fitted_to == config.device.name ? "" : "no fit";
}

}  // namespace warpsight::timing
