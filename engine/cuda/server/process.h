#pragma once

#include <poll.h>
#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/cuda/server/descriptor.h"

namespace warpsight::cuda {

/// Where the shell would find `command`, or else the executable file of that name in the current folder.
std::optional<std::string> find_executable(const std::string& command);

/// Whether the file is an executable that no loader starts, so that nothing can be preloaded into it.
bool is_linked_statically(const std::string& path);

/// 0 for a process that has gone.
unsigned thread_count(pid_t process);

struct Command {
  std::string executable;
  std::vector<std::string> words;                  ///< From the program's own name on.
  std::map<std::string, std::string> environment;  ///< Besides, or in place of, our own variables.
  bool is_tool = false;                            ///< Leaves our standard input and output to the user's program.
  std::string output;  ///< A file for a tool's output, which otherwise goes to standard error.
};

/// Starts a command that outlives this process and is no part of any ProcessTree. Call it while there is none.
void start_detached(const Command& command);

/// A command and every process that descends from it. They stay in our process group, so that they keep the terminal.
/// There may be only one at a time, as it takes all of this process's children for its own.
class ProcessTree {
 public:
  /// Throws InputError if the command cannot be started.
  explicit ProcessTree(const Command& command);
  /// Kills those that are left.
  ~ProcessTree();
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  /// Becomes ready when the command itself has ended.
  pollfd interest() const { return {status_ ? -1 : handle_.get(), POLLIN, 0}; }
  /// Collects those that have ended, and says whether any are left.
  bool alive();

  /// The command's own, once it has ended: as in a shell, 128 + N for signal N.
  std::optional<int> status() const { return status_; }
  /// The signal that ended the command, or 0.
  int signal() const { return signal_; }

 private:
  pid_t first_ = 0;
  Descriptor handle_;
  std::optional<int> status_;
  int signal_ = 0;
};

}  // namespace warpsight::cuda
