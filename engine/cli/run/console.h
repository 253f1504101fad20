#pragma once

#include "engine/cli/run/progress_line.h"

namespace warpsight::cli {

class RemoteControl;

/// The user's side of a run: messages, progress, and the signals that stop it.
class Console final : public device::Supervisor {
 public:
  explicit Console(bool quiet);

  Cycle attend(device::Device& device) override;
  void tell(std::string_view text) override;
  void make_way() override { progress_.clear(); }
  void follow_program(const std::function<bool()>& has_failed) override { has_failed_ = has_failed; }

  bool program_failed() const { return has_failed_ && has_failed_(); }

  /// `control` must outlive the device's last step.
  void steer_by(RemoteControl& control) { control_ = &control; }

  /// Whether SIGINT, SIGTERM or SIGHUP has come.
  static bool interrupted();

 private:
  ProgressLine progress_;
  RemoteControl* control_ = nullptr;
  std::function<bool()> has_failed_;
};

}  // namespace warpsight::cli
