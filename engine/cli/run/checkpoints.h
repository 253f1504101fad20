#pragma once

#include <optional>

#include "engine/checkpoint/replayer.h"
#include "support/options/run.h"

namespace warpsight::cli {

/// What --checkpoint-every and --resume add to a run. Its functions are called in this order, for every run.
class Checkpoints {
 public:
  /// For --resume, completes `given` from the checkpoint's command, and may go to that command's folder. False if the
  /// run has finished already. Throws InputError.
  bool prepare(RunArguments& given);
  /// The command that an unbroken run would have had.
  const std::vector<std::string>& command() const { return origin_.command; }

  /// Throws InputError if the run cannot have checkpoints, or is not set up as the one that it resumes.
  void check(const sys::System& system, const std::vector<log::PluginInfo>& plugins);

  /// Opens the log and then calls `opened`: now, or when the program has been brought to the checkpoint. That is told
  /// whether the log begins at cycle 0.
  void open_log(device::Device& device, const std::string& path, const log::RunInfo& run,
                const log::WriterOptions& options, const std::function<void(bool)>& opened);

  /// Throws InputError if the program has ended before the checkpoint.
  void require_arrival() const;
  /// Once the log is closed. Returns a line that says how to go on, if the run can.
  std::string finish(log::Status status) const;

 private:
  void inherit_command(RunArguments& given, log::Status status);
  checkpoint::Checkpointer& begin(device::Device& device, checkpoint::Checkpoint last);

  std::optional<checkpoint::Interval> interval_;
  checkpoint::Origin origin_;
  std::optional<checkpoint::Folder> folder_;
  std::optional<checkpoint::Checkpoint> resumed_;
  std::optional<checkpoint::Replayer> replayer_;
  std::optional<checkpoint::Checkpointer> checkpointer_;
  bool quiet_ = false;
};

}  // namespace warpsight::cli
