#include "engine/timing/energy/meter.h"

#include <algorithm>
#include <span>

#include "support/check.h"

namespace warpsight::timing {
namespace {

std::uint32_t first_column_of(const log::Schema& schema, std::string_view name) {
  std::uint32_t column = 0;
  for (const log::MetricInfo& metric : schema.metrics) {
    if (metric.name == name) break;
    column += std::max<std::uint32_t>(static_cast<std::uint32_t>(metric.categories.size()), 1);
  }
  return column;
}

/// Energy follows the lanes that are active. Counting these in every issue would cost more than working them out from
/// each instruction's counts.
MetricRegistry& with_lane_counters(const config::GpuConfig& config, MetricRegistry& metrics) {
  const MetricGroup group{metrics, domains::chip, "sm"};
  CounterOptions by_unit;
  for (const config::UnitConfig& unit : config.sm.units) by_unit.categories.push_back(unit.name);
  Counter(group, "unit_lanes", "lanes", "The active lanes of issued instructions, by execution unit", by_unit);
  Counter(group, "register_lanes", "lanes", "The active lanes of sm.register_reads and sm.register_writes",
          {.categories = {"read", "written"}});
  return metrics;
}

}  // namespace

EnergyMeter::EnergyMeter(const config::GpuConfig& config, MetricRegistry& metrics)
    : prices_(config, with_lane_counters(config, metrics)),
      time_(config.launch.max_kernels),
      by_component_(prices_.components.size()) {
  Counter({metrics, domains::chip, "energy"}, "joules", "J",
          "Energy by component, while a timed launch or a copy is under way. A line has that of its events, and "
          "no static or active part",
          {.breakdown = by_instruction,
           .categories = prices_.components,
           .scale = joules_in_unit,
           .mark = energy_mark(config)});
  Ratio({metrics, domains::chip, "power"}, "watts", "W",
        "What the whole board draws at these clocks. Its peak is the card's power limit, which is not enforced",
        {"energy.joules"}, {}, {.scale = config.core_hz(), .peak = config.energy.limit_watts, .over_time = true});
  const auto column = [&](std::string_view name) { return first_column_of(metrics.schema(), name); };
  columns_ = {column("sm.warp_instructions"), column("sm.thread_instructions"), column("sm.register_reads"),
              column("sm.register_writes"),   column("sm.unit_instructions"),   column("sm.unit_lanes"),
              column("sm.register_lanes"),    column("energy.joules")};
}

void EnergyMeter::end(TimeShares::Payer payer, double now) {
  time_.end(payer, static_cast<Cycle>(now));
  if (payer.kernel != log::none) ended_.push_back(payer.kernel);
}

void EnergyMeter::admit(KernelId kernel, const DecodedProgram& program) {
  Code& code = code_[kernel];
  code.reserve(program.code.size());
  for (const Decoded& one : program.code) code.push_back({one.unit, one.register_reads, one.register_writes});
}

void EnergyMeter::end_sample(double end) {
  for (const std::uint32_t kernel : priced_) code_.erase(kernel);
  priced_ = std::exchange(ended_, {});
  sampled_code_.clear();
  for (const auto& [kernel, code] : code_) sampled_code_.emplace_back(kernel, &code);
  shares_.clear();
  time_.take(static_cast<Cycle>(end), shares_);
}

log::KernelCounts& EnergyMeter::row_of(log::Sample& sample, TimeShares::Payer payer) {
  const auto [row, is_new] = rows_.try_emplace(payer, sample.kernels.size());
  if (is_new)
    sample.kernels.push_back(
        {payer.kernel, payer.stream, std::vector<std::uint64_t>(columns_.joules + by_component_.size())});
  return sample.kernels[row->second];
}

void EnergyMeter::price(log::Sample& sample) {
  rows_.clear();
  for (std::size_t index = 0; index < sample.kernels.size(); ++index)
    rows_.try_emplace({sample.kernels[index].kernel, sample.kernels[index].stream}, index);
  price_instructions(sample);
  for (const TimeShares::Share& share : shares_) {
    std::uint64_t* const joules = &row_of(sample, share.payer).columns[columns_.joules];
    for (const Prices::Cost& cost : prices_.of_cycle)
      joules[cost.component] += cost.units / share.among * (share.to - share.from);
  }
  // Its counters are the last, and the chip has one of each.
  const std::span own = std::span{sample.values}.last(columns_.joules + by_component_.size() - columns_.unit_lanes);
  for (log::KernelCounts& row : sample.kernels) {
    for (std::size_t column = 0; column < prices_.of_column.size(); ++column) {
      const Prices::Cost& cost = prices_.of_column[column];
      if (cost.units != 0) row.columns[columns_.joules + cost.component] += cost.units * row.columns[column];
    }
    for (std::size_t index = 0; index < own.size(); ++index) own[index] += row.columns[columns_.unit_lanes + index];
  }
}

/// Also fills the counters of lanes.
void EnergyMeter::price_instructions(log::Sample& sample) {
  const auto pay = [&](std::uint32_t column, std::uint64_t count) {
    by_component_[prices_.of_column[column].component] += prices_.of_column[column].units * count;
  };
  listed_.clear();
  const std::vector<log::SparseCount>& counts = sample.instructions;
  for (auto next = counts.begin(); next != counts.end();) {
    const std::uint32_t kernel = next->kernel;
    // A launch that has ended issues nothing, but its write-backs still count.
    const auto known = std::ranges::lower_bound(sampled_code_, kernel, {}, [](const auto& one) { return one.first; });
    const Code* const code = known != sampled_code_.end() && known->first == kernel ? known->second : nullptr;
    std::vector<std::uint64_t>& of_launch = sample.kernels[rows_.lower_bound({kernel})->second].columns;
    const auto count_and_pay = [&](std::uint32_t column, std::uint64_t count) {
      of_launch[column] += count;
      pay(column, count);
    };
    while (next != counts.end() && next->kernel == kernel) {
      const std::uint32_t subject = next->subject;
      for (; next != counts.end() && next->subject == subject && next->kernel == kernel; ++next) {
        listed_.push_back(*next);
        pay(next->column, next->value);
        if (next->column != columns_.issues && next->column != columns_.lanes) continue;
        WARPSIGHT_CHECK(code != nullptr);
        const Uses uses = (*code)[subject];
        if (next->column == columns_.lanes) {
          count_and_pay(columns_.unit_lanes + uses.unit, next->value);
          count_and_pay(columns_.register_lanes, next->value * uses.reads);
          count_and_pay(columns_.register_lanes + 1, next->value * uses.writes);
        } else {
          pay(columns_.reads, next->value * uses.reads);
          pay(columns_.writes, next->value * uses.writes);
          pay(columns_.unit_issues + uses.unit, next->value);
        }
      }
      for (std::uint32_t component = 0; component < by_component_.size(); ++component) {
        if (const std::uint64_t units = std::exchange(by_component_[component], 0); units != 0)
          listed_.push_back({kernel, subject, columns_.joules + component, units});
      }
    }
  }
  sample.instructions.swap(listed_);
}

}  // namespace warpsight::timing
