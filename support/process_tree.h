#pragma once

#include <poll.h>
#include <sys/types.h>

#include <optional>

#include "support/descriptor.h"
#include "support/process.h"

namespace warpsight {

/// 0 for a process that has gone.
unsigned thread_count(pid_t process);

/// A command and every process that descends from it. They stay in our process group, so that they keep the terminal.
/// There may be only one at a time, as it takes all of this process's children for its own.
class ProcessTree {
 public:
  /// Throws InputError if the command cannot be started.
  explicit ProcessTree(Invocation command);
  /// Kills the processes that are left.
  ~ProcessTree();
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  /// For poll(2): it becomes ready when the command itself has ended.
  pollfd interest() const { return {status_ ? -1 : handle_.get(), POLLIN, 0}; }
  /// Collects the processes that have ended, and says whether any are left.
  bool alive();

  /// The exit status of the command itself, once it has ended: as in a shell, 128 + N for signal N.
  std::optional<int> status() const { return status_; }
  /// The signal that ended the command, or 0.
  int signal() const { return signal_; }

 private:
  pid_t first_ = 0;
  Descriptor handle_;
  std::optional<int> status_;
  int signal_ = 0;
};

}  // namespace warpsight
