#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "logformat/schema/records.h"

// How a component declares what it counts. The log, the viewer and the reference page all follow from the declaration.

namespace warpsight {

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

  MetricRegistry();
  ~MetricRegistry();

  /// Before its first counter is declared. Returns the registry, for a constructor to pass on.
  MetricRegistry& add_domain(Domain domain, std::uint32_t units);
  /// The rows of counts are laid out now, so declaring another counter is an error.
  void seal() { sealed_ = true; }

  /// These tell the viewer what to draw. A link may name parts that are added later.
  void add_to_chart(log::MemoryPart part) { schema_.memory_parts.push_back(std::move(part)); }
  void add_to_chart(log::MemoryLink link) { schema_.memory_links.push_back(std::move(link)); }
  void add_address_plane(log::AddressPlane plane) { schema_.address_planes.push_back(std::move(plane)); }

  /// What counters' declarations say that a count costs, by their names, and what policies draw, by their prefixes.
  const std::map<std::string, double>& picojoules() const { return picojoules_; }
  const std::map<std::string, std::pair<Domain, double>>& watts() const { return watts_; }

  const log::Schema& schema() const { return schema_; }
  const std::vector<Column>& unit_columns(Domain domain) const { return domains_.at(domain.name).columns; }
  const std::vector<Column>& instruction_columns() const { return instruction_columns_; }
  const std::vector<Column>& buffer_columns() const { return buffer_columns_; }
  std::uint32_t columns() const { return columns_; }
  std::uint32_t values() const { return values_; }

 private:
  friend class Counter;
  friend class Ratio;
  friend struct MetricGroup;

  struct Units {
    std::uint32_t count = 0;
    std::vector<Column> columns;
  };
  struct Declared;

  std::map<std::string_view, Units> domains_;
  log::Schema schema_;
  std::vector<Declared> counters_;  ///< Beside schema_.metrics.
  std::vector<Column> instruction_columns_, buffer_columns_;
  std::map<std::string, double> picojoules_;
  std::map<std::string, std::pair<Domain, double>> watts_;
  std::uint32_t columns_ = 0, values_ = 0;
  bool sealed_ = false;
};

/// The base of a struct of counters whose names share a prefix.
struct MetricGroup {
  MetricGroup(MetricRegistry& all, Domain counted_by, std::string_view name_prefix)
      : registry(all), domain(counted_by), prefix(name_prefix) {}

  /// For a constructor: its hardware draws so much more power all the time. Every unit's call counts.
  void add_watts(double watts) const;

  MetricRegistry& registry;
  Domain domain;
  std::string prefix;
  bool of_policy = false;  ///< Then none of its names may be that of a component's counter.
};

struct CounterOptions {
  Breakdown breakdown = by_unit_only;
  std::string_view profiler_name;
  std::vector<std::string> categories;
  double picojoules = 0;  ///< What each count costs, unless `energy.picojoules` in the GPU file says otherwise.
  double scale = 1;       ///< With the next, see log::MetricInfo.
  std::string mark;
};

/// Says where in a row a count belongs; a Tally holds the counts. Declaring a name again gives the same counter, so
/// each unit's object of a policy may declare its own. Throws std::invalid_argument if the two declarations differ.
class Counter {
 public:
  static constexpr std::uint16_t absent = 0xffff;

  Counter(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
          CounterOptions options = {});

  /// One of its categories, by an enumerator or by its number. A number that is too large throws.
  template <class Category>
  Counter operator[](Category category) const {
    if constexpr (!std::is_enum_v<Category>) {
      if (static_cast<std::uint64_t>(category) >= categories_) refuse(static_cast<std::int64_t>(category));
    }
    Counter one = *this;
    const int step = static_cast<int>(category) - category_;
    one.category_ += step;
    one.unit_column_ += step;
    if (by_instruction()) one.instruction_column_ += step;
    if (by_buffer()) one.buffer_column_ += step;
    return one;
  }

  unsigned unit_column() const { return unit_column_; }
  bool by_instruction() const { return instruction_column_ != absent; }
  unsigned instruction_column() const { return instruction_column_; }
  bool by_buffer() const { return buffer_column_ != absent; }
  unsigned buffer_column() const { return buffer_column_; }

 private:
  [[noreturn]] void refuse(std::int64_t category) const;

  std::uint16_t unit_column_ = 0, instruction_column_ = absent, buffer_column_ = absent, category_ = 0;
  std::uint16_t categories_ = 1;
};

struct RatioOptions {
  double scale = 1;
  bool per_unit = false;
  double peak = 0;
  bool over_time = false;
};

/// A figure derived from counters, which are given by their full names. See log::RatioInfo.
class Ratio {
 public:
  using Terms = std::initializer_list<std::string>;

  Ratio(const MetricGroup& group, std::string_view name, std::string_view unit, std::string_view description,
        Terms numerator, Terms denominator, RatioOptions options = {});
};

}  // namespace warpsight
