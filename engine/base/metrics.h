#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "logformat/records.h"

// How a component declares what it counts. The log, the viewer and the reference page all follow from the declaration.

namespace warpsight {

/// What has a counter of its own.
enum class Domain : std::uint8_t { Sm, Slice, Channel, Chip };
inline constexpr unsigned domain_count = 4;

/// What a counter is broken down by, besides unit and kernel.
enum Breakdown : std::uint8_t { by_unit_only = 0, by_instruction = 1, by_buffer = 2, by_both = 3 };

class Counter;

/// Every counter of one GPU.
class MetricRegistry {
 public:
  /// The columns of a row of counts: a unit's, an instruction's or a buffer's.
  struct Column {
    std::uint32_t column;  ///< In the schema.
    std::uint32_t value;   ///< In log::Sample::values, for unit 0.
    std::uint32_t stride;  ///< From there to the next unit's.
  };

  explicit MetricRegistry(const std::array<std::uint32_t, domain_count>& units);
  ~MetricRegistry();

  const log::Schema& schema() const { return schema_; }
  const std::vector<Column>& unit_columns(Domain domain) const { return unit_columns_[static_cast<unsigned>(domain)]; }
  const std::vector<Column>& instruction_columns() const { return instruction_columns_; }
  const std::vector<Column>& buffer_columns() const { return buffer_columns_; }
  std::uint32_t columns() const { return columns_; }
  std::uint32_t values() const { return values_; }

 private:
  friend class Counter;
  friend class Ratio;

  std::array<std::uint32_t, domain_count> units_;
  log::Schema schema_;
  std::vector<Counter> counters_;  ///< Beside schema_.metrics.
  std::array<std::vector<Column>, domain_count> unit_columns_;
  std::vector<Column> instruction_columns_, buffer_columns_;
  std::uint32_t columns_ = 0, values_ = 0;
};

/// The base of a struct of counters whose names share a prefix.
struct MetricGroup {
  MetricGroup(MetricRegistry& all, Domain counted_by, std::string_view name_prefix)
      : registry(all), domain(counted_by), prefix(name_prefix) {}

  MetricRegistry& registry;
  Domain domain;
  std::string prefix;
};

struct CounterOptions {
  Breakdown breakdown = by_unit_only;
  std::string_view profiler_name;
  std::vector<std::string> categories;
};

/// Says where in a row a count belongs; a Tally holds the counts. Declaring a name again gives the same counter, so
/// each unit's instance of a policy may declare its own.
class Counter {
 public:
  static constexpr std::uint16_t absent = 0xffff;

  Counter(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
          CounterOptions options = {});

  /// One of its categories.
  template <class Category>
  Counter operator[](Category category) const {
    Counter one = *this;
    one.category_ = static_cast<std::uint16_t>(category);
    return one;
  }

  unsigned unit_column() const { return unit_column_ + category_; }
  bool by_instruction() const { return instruction_column_ != absent; }
  unsigned instruction_column() const { return instruction_column_ + category_; }
  bool by_buffer() const { return buffer_column_ != absent; }
  unsigned buffer_column() const { return buffer_column_ + category_; }

 private:
  std::uint16_t unit_column_ = 0, instruction_column_ = absent, buffer_column_ = absent, category_ = 0;
};

struct RatioOptions {
  double scale = 1;
  bool per_unit = false;
  double peak = 0;
};

/// A figure derived from counters, which are given by their full names. See log::RatioInfo.
class Ratio {
 public:
  using Terms = std::initializer_list<const char*>;

  Ratio(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
        Terms numerator, Terms denominator, RatioOptions options = {});
};

}  // namespace warpsight
