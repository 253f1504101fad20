#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "logformat/analysis/cost/forecast.h"
#include "logformat/analysis/findings.h"
#include "logformat/tables.h"

namespace warpsight::log {

/// The launches of one program, which is what a rule judges.
struct Workload {
  /// Some of its instructions on one source line.
  struct Line {
    Ideal::Place place;
    std::vector<const Demand*> demands;
    double weight = 0;

    double sum(double Demand::*part) const;
    /// The mean of its active lanes.
    double lanes() const;
  };
  using Lines = std::vector<Line>;

  /// How the traffic of some metrics lay on the L2 slices or DRAM channels.
  struct HotSpot {
    Domain domain;
    std::string metric;
    std::size_t unit = 0;
    double times_mean = 0;
    double cycles = 0;  ///< For which that unit was busy.
  };

  Reader& reader;
  const ProgramInfo* program = nullptr;
  std::vector<const KernelRow*> launches;  ///< The longest first.
  Counts counts;
  std::map<std::uint32_t, Counts> instructions;
  double cycles = 0;
  KernelCost cost;
  HotSpot hot_atomics, hot_traffic;

  /// Fills in `cost` and the hot spots, from the members before them.
  void study(const Hardware& hardware);

  const ChipInfo& chip() const { return reader.catalog().run.chip; }
  const LaunchRecord& kernel(std::size_t launch = 0) const {
    return *reader.catalog().kernel(launches[launch]->kernel);
  }
  /// From its first block on.
  Range busy_range(std::size_t launch = 0) const;
  /// For rules that must read a launch's own records: a few that stand for all, from the longest to the shortest.
  std::vector<std::size_t> sample() const;

  double sum(std::string_view metric) const { return reader.layout().sum(counts, metric); }
  /// The share of all its warps' time that they spent in these states.
  double time_in(std::initializer_list<std::string_view> states) const;
  /// Of the chip's peak, while it had blocks there.
  double dram_share() const;

  /// The lines on which some instruction has a `weight` above 0, with those instructions, the heaviest first.
  Lines lines(const std::function<double(const Demand&)>& weight) const;

  /// A finding about its longest launch, with no words yet. It blames the first of `lines`, and its cure is for them
  /// all.
  Finding finding(std::string rule, std::string metric, Ideal ideal, const Lines& lines = {}) const;
  /// " at spmv.cu:18", or " in spmv" for a finding with no line.
  std::string place_of(const Finding& finding) const;
};

/// Each adds what it finds. A rule whose counters the log lacks finds nothing.
// memory_rules.cpp
void find_uncoalesced(const Workload& work, std::vector<Finding>& found);
void find_bank_conflicts(const Workload& work, std::vector<Finding>& found);
void find_constant_conflicts(const Workload& work, std::vector<Finding>& found);
void find_atomic_contention(const Workload& work, std::vector<Finding>& found);
void find_local_memory(const Workload& work, std::vector<Finding>& found);
void find_page_faults(const Workload& work, std::vector<Finding>& found);
void find_host_memory(const Workload& work, std::vector<Finding>& found);
// code_rules.cpp
void find_divergence(const Workload& work, std::vector<Finding>& found);
void find_serial_section(const Workload& work, std::vector<Finding>& found);
void find_pipe_bound(const Workload& work, std::vector<Finding>& found);
void find_starved_pipeline(const Workload& work, std::vector<Finding>& found);
// occupancy_rules.cpp
void find_low_occupancy(const Workload& work, std::vector<Finding>& found);
// launch_rules.cpp
void find_tail(const Workload& work, std::vector<Finding>& found);
void find_launch_overhead(const Workload& work, std::vector<Finding>& found);
// limit_rules.cpp
void find_hot_partition(const Workload& work, std::vector<Finding>& found);
void find_dram_bound(const Workload& work, std::vector<Finding>& found);
void find_latency_bound(const Workload& work, std::vector<Finding>& found);

/// About the whole run, whose kernels took `kernel_cycles`.
void find_copies(Reader& reader, Range range, double kernel_cycles, std::vector<Finding>& found);

/// Whether a load's address comes from what the same load read before, as in a linked list. It needs the PTX.
bool follows_pointers(const Workload& work, const Demand& load);

}  // namespace warpsight::log
