#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "engine/device/device.h"

namespace warpsight::cli {

/// Prints, after each kernel, the lines of GPGPU-Sim's statistics that scripts read, in its units.
class GpgpusimReport final : public sys::RunObserver {
 public:
  GpgpusimReport(sys::System& system, device::Supervisor& console, bool has_checkpoints);

  void counted(const log::Sample& sample) override;
  void kernel_ended(const sys::StartedLaunch& launch, Moment end) override;
  /// A resumed run prints the earlier kernels' lines again, as the program does its own.
  void serialize(Archive& archive) override;

  /// The lines by which scripts know that a run was not killed, and whether a limit ended it.
  void print_exit(log::Status status) const;

 private:
  /// By metric, with its categories summed.
  using Counts = std::map<std::string, std::uint64_t>;

  std::string speed_lines(const Counts& kernel, Cycle cycles) const;
  std::string cache_lines() const;
  std::string host_lines() const;

  const config::GpuConfig& gpu_;
  device::Supervisor& console_;
  std::vector<std::string> metric_of_column_;
  std::map<KernelId, Counts> running_;
  Counts total_;
  /// GPGPU-Sim's clock stands still between kernels, so these are the stretches in which one ran: start by end.
  std::map<Cycle, Cycle> busy_;
  Cycle busy_cycles_ = 0;
  std::string printed_;  ///< Only if the run has checkpoints.
  bool keeps_lines_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace warpsight::cli
