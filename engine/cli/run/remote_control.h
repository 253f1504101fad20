#pragma once

#include "engine/cli/run/console.h"
#include "logformat/live/steering.h"

namespace warpsight::cli {

/// Lets `ps` see a run, and `ctl` and the viewer steer it.
class RemoteControl final : private log::SteeredRun {
 public:
  /// Make it before the log, and keep it until the log is finished. Throws InputError if a break is wrong, and
  /// std::runtime_error if the channel cannot be made.
  RemoteControl(device::Device& device, Console& console, const std::string& log_path, const std::string& target,
                const std::vector<std::string>& breaks);

  /// Call it once the log is open.
  void start(bool paused);
  /// As Supervisor::attend.
  Cycle attend();

 private:
  Progress progress() override;
  void prepare_pause() override;
  void record_detail(bool on) override;
  bool must_stop() override { return Console::interrupted(); }
  bool program_failed() override { return console_.program_failed(); }
  void tell(std::string_view text) override { console_.tell(text); }
  std::vector<std::string> loaded_kernels() override;

  device::Device& device_;
  sys::System& system_;
  Console& console_;
  log::Steering steering_;
};

}  // namespace warpsight::cli
