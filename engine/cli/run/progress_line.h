#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "engine/device/device.h"

namespace warpsight::cli {

/// "4 s", "3 min 20 s" or "2 h 5 min".
std::string format_duration(double seconds);

/// One line on the terminal that says how far the run is.
class ProgressLine {
 public:
  /// It shows nothing unless it is wanted and standard error is a terminal.
  explicit ProgressLine(bool wanted);
  ~ProgressLine() { clear(); }

  /// Cheap enough to call at every step.
  void update(const device::Device& device);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  /// The first sight of a kernel's blocks, from which its time left is estimated.
  struct Baseline {
    KernelId kernel{};
    std::uint64_t blocks_done = 0;
    Clock::time_point time;
  };

  std::string describe(const device::Device& device, Clock::time_point now);

  bool enabled_, shown_ = false;
  Clock::time_point next_update_;
  std::optional<Baseline> baseline_;
};

}  // namespace warpsight::cli
