#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "logformat/analysis/findings.h"
#include "logformat/tables.h"

namespace warpsight::log {

/// The launches of one program, which is what a rule judges.
struct Workload {
  /// Some of its instructions on one source line.
  struct Line {
    std::string file;
    std::uint32_t line = 0;
    Counts counts;
  };

  Reader& reader;
  const ProgramInfo* program = nullptr;
  std::vector<const KernelRow*> launches;  ///< The longest first.
  Counts counts;
  std::map<std::uint32_t, Counts> instructions;
  double cycles = 0;
  double busy_cycles = 0;  ///< Without launch latency.

  const ChipInfo& chip() const { return reader.catalog().run.chip; }
  const LaunchRecord& kernel(std::size_t launch = 0) const {
    return *reader.catalog().kernel(launches[launch]->kernel);
  }
  /// From its first block on.
  Range busy_range(std::size_t launch = 0) const;

  double sum(CountsView of, std::string_view metric) const { return reader.layout().sum(of, metric); }
  double sum(std::string_view metric) const { return sum(counts, metric); }
  /// The share of all its warps' time that `of` spent in these states.
  double time_in(CountsView of, std::initializer_list<std::string_view> states) const;
  double time_in(std::initializer_list<std::string_view> states) const { return time_in(counts, states); }

  /// Shares of the chip's peak while it was busy.
  double issue_share() const;
  double dram_share() const;

  /// The instructions whose counts `chosen` accepts, by line.
  template <class Predicate>
  std::vector<Line> lines(const Predicate& chosen) const {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Line> by_place;
    for (const auto& [index, own] : instructions) {
      if (!chosen(own)) continue;
      const SourcePoint point = program->instructions[index].shown;
      Line& line = by_place[{point.file, point.line}];
      if (line.counts.empty()) line = {program->file_of(point), point.line, Counts(own.size())};
      add_counts(line.counts, own);
    }
    std::vector<Line> found;
    for (auto& entry : by_place) found.push_back(std::move(entry.second));
    return found;
  }

  /// A finding about its longest launch, with no words yet.
  Finding finding(std::string rule, std::string metric, double cost, const Line* line = nullptr) const;
  /// " at spmv.cu:18", or " in spmv" for a finding with no line.
  std::string place_of(const Finding& finding) const;
};

/// Each adds what it finds. A rule whose counters the log lacks finds nothing.
void find_uncoalesced(const Workload& work, std::vector<Finding>& found);
void find_bank_conflicts(const Workload& work, std::vector<Finding>& found);
void find_divergence(const Workload& work, std::vector<Finding>& found);
void find_low_occupancy(const Workload& work, std::vector<Finding>& found);
void find_tail(const Workload& work, std::vector<Finding>& found);
void find_hot_partition(const Workload& work, std::vector<Finding>& found);
void find_launch_overhead(const Workload& work, std::vector<Finding>& found);
/// These two name a limit rather than a cause, so they claim only the cycles that `found` leaves unexplained.
void find_dram_bound(const Workload& work, std::vector<Finding>& found);
void find_latency_bound(const Workload& work, std::vector<Finding>& found);

}  // namespace warpsight::log
