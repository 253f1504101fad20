#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// The rates that both Warpsight and the profiler's PM sampling can give over time.

namespace warpsight::log {

/// What the profiler's nanoseconds and shares of a peak amount to. A figure that is not known is 0.
struct Card {
  double core_hz = 0, sms = 0;
  double sub_cores = 0, dram_bytes = 0, l2_sectors = 0;  ///< The most that it can count in a cycle.
};

/// One of the profiler's metrics, and how a sample of it becomes a count.
struct RateSource {
  enum class Form : std::uint8_t { Count, PercentOfPeak, PerActiveSmCycle };

  std::string_view metric;
  Form form = Form::Count;
  double factor = 1;  ///< For a count in another unit.
};

struct SampledRate {
  std::string_view name;  ///< Of the counter or ratio that draws it, in a simulated log and in a measured one.
  std::string_view unit, description;
  std::vector<std::string_view> counters;  ///< A simulated log's, whose sum it is.
  std::string_view measured_counter, counter_unit;
  std::vector<RateSource> sources;  ///< The best first.
  double Card::*peak = nullptr;
  /// What the count for each cycle is divided by, if the rate is not that count itself.
  double Card::*divisor = nullptr;
};

std::span<const SampledRate> sampled_rates();

}  // namespace warpsight::log
