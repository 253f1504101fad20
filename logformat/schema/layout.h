#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "logformat/schema/records.h"

namespace warpsight::log {

/// Chip-wide counts, one for each column.
using Counts = std::vector<std::uint64_t>;
using CountsView = std::span<const std::uint64_t>;

/// Adds the first `sum.size()` of `counts`.
inline void add_counts(std::span<std::uint64_t> sum, CountsView counts) {
  const std::uint64_t* __restrict next = counts.data();
  for (std::uint64_t& total : sum) total += *next++;
}

/// For a count below 2^63, which x86-64 converts in one instruction.
inline double quick_double(std::uint64_t count) { return static_cast<double>(static_cast<std::int64_t>(count)); }

/// The lowest and highest value of a signal in any sample. With no value yet, `low > high`.
struct Extremes {
  float low = std::numeric_limits<float>::infinity();
  float high = -std::numeric_limits<float>::infinity();

  /// Ignores NaN.
  void add(double value) { add({static_cast<float>(value), static_cast<float>(value)}); }
  void add(Extremes other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
};

/// Where each metric of a schema lies in a sample and among the columns.
///
/// A *signal* is a chip-wide value whose extremes the summary levels keep: each metric's count per cycle, and then
/// each ratio.
class Layout {
 public:
  struct Place {
    std::uint32_t first_value = 0;  ///< In Sample::values.
    std::uint32_t first_column = 0;
    std::uint32_t units = 1;
    std::uint32_t columns = 1;
    double scale = 1;  ///< See MetricInfo.

    std::uint32_t values() const { return units * columns; }
  };

  /// A ratio, by the numbers of its metrics.
  struct Terms {
    std::vector<std::uint32_t> numerator, denominator;
    bool over_cycles = false;
  };

  Layout() = default;
  /// Throws std::invalid_argument if the schema is larger than a log can hold.
  explicit Layout(Schema schema);

  const Schema& schema() const { return schema_; }
  std::uint32_t metrics() const { return static_cast<std::uint32_t>(places_.size()); }
  std::uint32_t signals() const { return metrics() + static_cast<std::uint32_t>(terms_.size()); }
  std::uint32_t values() const { return values_; }
  std::uint32_t columns() const { return columns_; }
  const Place& place(std::uint32_t metric) const { return places_[metric]; }
  const Terms& terms(std::uint32_t ratio) const { return terms_[ratio]; }
  const std::string& signal_name(std::uint32_t signal) const {
    return signal < metrics() ? schema_.metrics[signal].name : schema_.ratios[signal - metrics()].name;
  }

  /// These return `none` if there is no such thing.
  std::uint32_t find_metric(std::string_view name) const;
  std::uint32_t find_signal(std::string_view name) const;
  std::uint32_t find_column(std::string_view metric, std::string_view category) const;

  /// That of a metric, or of the first that a ratio divides. Empty for most.
  const std::string& mark_of(std::uint32_t signal) const;

  /// In the metric's unit, over all categories. A metric or category that the schema lacks counts as 0.
  double sum(CountsView counts, std::uint32_t metric) const;
  double sum(CountsView counts, std::string_view metric) const { return sum(counts, find_metric(metric)); }
  double sum(CountsView counts, std::string_view metric, std::string_view category) const;
  /// The same in counts, whatever each is worth.
  std::uint64_t count(CountsView counts, std::uint32_t metric) const;

  /// NaN if it has no value: the divisor is 0, or the schema lacks it. For `slowness`, see ClockChange.
  double signal(std::uint32_t index, CountsView counts, double cycles, double slowness = 1) const;
  double signal(std::string_view name, CountsView counts, double cycles) const {
    return signal(find_signal(name), counts, cycles);
  }

  /// The mean of a histogram whose categories are ranges such as "1-4", from their middles. NaN if it is empty.
  double histogram_mean(CountsView counts, std::string_view metric) const;

 private:
  Schema schema_;
  std::vector<Place> places_;
  std::vector<Terms> terms_;
  std::uint32_t values_ = 0;
  std::uint32_t columns_ = 0;
};

/// `numerator / denominator`, or NaN if that is 0.
double quotient(double numerator, double denominator);

}  // namespace warpsight::log
