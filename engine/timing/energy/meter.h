#pragma once

#include <map>
#include <vector>

#include "engine/timing/energy/prices.h"
#include "engine/timing/energy/time_shares.h"
#include "engine/timing/sm/decoded.h"

namespace warpsight::timing {

/// Turns what the components have counted into energy, once for each sample. So no component knows of energy, and any
/// counter can be given a cost.
class EnergyMeter {
 public:
  /// After every other counter has been declared.
  EnergyMeter(const config::GpuConfig& config, MetricRegistry& metrics);

  // For launches and copies. Times are cycles of the full clock.
  void begin(TimeShares::Payer payer, double now) { time_.begin(payer, static_cast<Cycle>(now)); }
  void end(TimeShares::Payer payer, double now);
  /// Before the launch issues anything.
  void admit(KernelId kernel, const DecodedProgram& program);

  /// Sets aside all that `price` needs of the sample that ends here.
  void end_sample(double end);
  /// Adds energy to that sample. It may run beside all but `end_sample` and `serialize`.
  void price(log::Sample& sample);

  void serialize(Archive& archive) { archive(time_, code_, ended_, priced_); }

 private:
  /// What an instruction uses each time that it issues, and is not counted by instruction.
  struct Uses {
    std::uint8_t unit, reads, writes;
  };
  using Code = std::vector<Uses>;
  /// The first columns of some counters.
  struct Columns {
    std::uint32_t issues, lanes, reads, writes, unit_issues, unit_lanes, register_lanes, joules;
  };

  log::KernelCounts& row_of(log::Sample& sample, TimeShares::Payer payer);
  void price_instructions(log::Sample& sample);

  Prices prices_;
  Columns columns_{};
  TimeShares time_;
  std::map<std::uint32_t, Code> code_;         ///< By launch.
  std::vector<std::uint32_t> ended_, priced_;  ///< Launches that have ended in this sample, and in the last.

  // For `price`.
  std::vector<TimeShares::Share> shares_;
  std::vector<std::pair<std::uint32_t, const Code*>> sampled_code_;
  std::map<TimeShares::Payer, std::size_t> rows_;
  std::vector<log::SparseCount> listed_;
  std::vector<std::uint64_t> by_component_;
};

}  // namespace warpsight::timing
