#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

// Cycles are the SMs', whose clock falls while tensor cores work. *Steady* cycles are those of the full clock, and so a
// measure of time.

namespace warpsight::log {

struct ClockChange {
  std::uint64_t cycle = 0;
  double steady_cycle = 0;  ///< The same moment.
  double slowness = 1;      ///< From then on, a cycle lasts so many steady ones.

  double steady_at(double later) const { return steady_cycle + (later - static_cast<double>(cycle)) * slowness; }
};

class Timebase {
 public:
  /// Whether it may follow the changes so far.
  bool accepts(const ClockChange& change) const {
    const ClockChange last = changes_.empty() ? ClockChange{} : changes_.back();
    return change.cycle >= last.cycle && change.steady_cycle >= last.steady_cycle && change.slowness >= 1;
  }
  void add(const ClockChange& change) { changes_.push_back(change); }
  void keep_first(std::size_t count) { changes_.resize(std::min(count, changes_.size())); }
  const std::vector<ClockChange>& changes() const { return changes_; }

  double steady_at(double cycle) const { return in_force(cycle, &ClockChange::cycle).steady_at(cycle); }
  double cycle_at(double steady_cycle) const {
    const ClockChange change = in_force(steady_cycle, &ClockChange::steady_cycle);
    return static_cast<double>(change.cycle) + (steady_cycle - change.steady_cycle) / change.slowness;
  }
  /// The mean over these cycles.
  double slowness(std::uint64_t from, std::uint64_t to) const {
    if (changes_.empty()) return 1;
    const auto first = static_cast<double>(from), last = static_cast<double>(to);
    const ClockChange at_end = in_force(std::max(first, last - 1), &ClockChange::cycle);
    return at_end.cycle <= from ? at_end.slowness : (at_end.steady_at(last) - steady_at(first)) / (last - first);
  }

 private:
  template <class Member>
  ClockChange in_force(double moment, Member member) const {
    const auto later = std::ranges::partition_point(
        changes_, [&](const ClockChange& change) { return static_cast<double>(change.*member) <= moment; });
    return later == changes_.begin() ? ClockChange{} : later[-1];
  }

  std::vector<ClockChange> changes_;
};

}  // namespace warpsight::log
